import pytest

from bot.config_file import load_settings
from bot.engine import Engine
from memory.audience import Channel
from memory.types import Account, Incoming
from tests.bot.cli.chat import SECRET

CHANNELS = (
    Channel("slack:C1", "general", "slack:T1"),
    Channel("discord:11", "general", "discord:1"),
    Channel("discord:12", "slack", "discord:1"),
    Channel("discord:21", "news:daily", "discord:2"),
    Channel("notes:slack:U1", "my-notes", "notes"),
)


@pytest.fixture
def sealed(sayso):
    with Engine(load_settings()) as engine:
        engine.memory.roster.see(Account("slack:U1", "Ines"))
        for one in CHANNELS:
            engine.memory.channels.save(one)
            engine.memory.channels.seal(one.id)
            engine.memory.capture.store(Incoming(f"{one.id}:1", one.id, "slack:U1", 1, "Hello"))


@pytest.mark.parametrize(
    ("place", "gone"),
    [
        ("slack", {"slack:C1", "notes:slack:U1"}),
        ("notes", {"notes:slack:U1"}),
        ("#slack", {"discord:12"}),
        ("#news:daily", {"discord:21"}),
        ("discord:11", {"discord:11"}),
        ("discord:1", {"discord:11", "discord:12"}),
        ("discord", {"discord:11", "discord:12", "discord:21"}),
    ],
)
def test_just_that_place_is_erased(sayso, sealed, place, gone):
    assert sayso("purge", place, "--yes").out.startswith(f"Erased {len(gone)} messages")
    with Engine(load_settings()) as engine:
        left = set(engine.memory.db.column("SELECT channel FROM messages"))
    assert left == {one.id for one in CHANNELS} - gone


def test_a_doubtful_or_unconfirmed_purge_erases_nothing(sayso, sealed):
    assert "slack:C1" in sayso("purge", "general", "--yes").error
    assert "discord:1, discord:2, notes, slack:T1" in sayso("purge", "discord:3", "--yes").error
    assert "--yes" in sayso("purge", "discord").error
    assert sayso("status", "--json").json["messages"] == len(CHANNELS)


def test_what_is_purged_leaves_the_disk_for_good_and_is_logged(sayso, imported):
    assert sayso("purge", "committee", "--yes").out == "Erased 2 messages and 0 records from #committee.\n"
    files = [one for one in load_settings().data.rglob("*") if one.is_file()]
    assert files and not any(SECRET.encode() in one.read_bytes() for one in files)
    assert "Skipped 2: erased earlier." in sayso("import", "chat.jsonl").out
    assert "purge" in sayso("roster", "log").out
