import json
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest

from bot.config_file import load_settings
from bot.engine import Engine
from memory.audience import Access, Channel
from memory.records import corrections
from memory.types import Purpose
from tests.memory.team import ANA, BOB, CAI, LEADS, Team


@pytest.fixture
def chat(sayso):
    with Engine(load_settings()) as engine:
        team = Team(engine.memory)
        said = team.say(BOB, "I prefer cedar\nand “larch” 🌲")
        team.writer.on("I prefer cedar").on("Bob owns billing", owner="Bob")
        team.say(ANA, "Bob owns billing, and the budget is 48,213", LEADS)
        team.note(CAI, "I prefer oak")
        team.say(BOB, "who prefers oak?", purpose=Purpose.QUESTION)
        corrections.correct(team.memory, team.chain("I prefer oak"), CAI, "I prefer ash")
        team.memory.capture.react(said.id, CAI, "+1")
        # Namesakes of a channel and of a person.
        team.join("discord:ana", "Ana")
        team.memory.channels.save(
            Channel("discord:leads", "leads", "discord:1", Access.ROLES, {"discord:ana"})
        )
        team.say("discord:ana", "the raid is on Friday", "discord:leads")


def rows(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def test_a_restore_asks_first_and_keeps_a_later_forget(sayso, chat):
    Path("backups").mkdir()
    backup = sayso("backup", "backups").out.strip()
    assert sayso("forget", "Cai", "--yes").status == 0
    assert "--yes" in sayso("restore", backup).error
    assert "Cancelled" in sayso("restore", backup, typed="n\n").err
    said = sayso("restore", backup, "--yes").out
    assert "4 messages and 2 records" in said and "still holds" in said
    assert {one["owner"] for one in sayso("records", "--json").json} == {"Bob"}

    assert "--no-ledger" in sayso("restore", backup, "--data", "new").error
    ledger = load_settings().data / "ledger.db"
    assert "Repeat any later ones" in sayso("restore", backup, "--data", "new", "--ledger", ledger).out
    assert sayso("status", "--json", "--data", "new").json["messages"] == 4


def test_a_command_leaves_the_ledger_up_to_date(sayso, chat):
    sayso("roster", "advice", "Bob", "off")
    sayso("forget", "Cai", "--yes")
    with closing(sqlite3.connect(load_settings().data / "ledger.db")) as ledger:
        assert ledger.execute("SELECT id FROM accounts WHERE erased_until").fetchall() == [(CAI,)]


def test_an_export_is_read_back_with_private_channels_still_private(sayso, chat):
    assert "4 messages and 4 records" in sayso("export", "--out", "all").out
    assert {stat.S_IMODE(path.stat().st_mode) for path in Path("all").iterdir()} == {0o600}
    shown = {one["id"]: one for one in sayso("records", "--history", "--json").json}
    for record in rows("all/records.jsonl"):
        same = shown[record["id"]].keys() - {"channel"}
        assert [record[key] for key in same] == [shown[record["id"]][key] for key in same]
    assert [one["text"] for one in rows("all/corrections.jsonl")] == ["I prefer ash"]

    assert sayso("import", "all/messages.jsonl", "--data", "copy").status == 0
    with Engine(load_settings(data=Path("copy"))) as engine:
        memory = engine.memory

        def read_by(speaker):
            audience = memory.private_audience([f"import:{speaker}"])
            return {one.text for one in memory.messages.numbered(audience, range(99))}

        public = {"I prefer cedar\nand “larch” 🌲", "I prefer oak"}
        assert read_by("Bob") == public
        assert read_by("Ana (slack:ana)") - public == {"Bob owns billing, and the budget is 48,213"}
        assert read_by("Ana (discord:ana)") - public == {"the raid is on Friday"}
    assert "already exists" in sayso("export", "--out", "all").error


def test_an_export_gives_plain_names_beside_accounts(sayso, chat):
    assert sayso("roster", "link", "Cai", "discord:ana", "--yes").status == 0
    Path("sayso.toml").write_text("privacy.person_records = false")
    sayso("export", "Cai", "--out", "cai")
    old, new = rows("cai/records.jsonl")
    assert (new["owner"], new["owner_account"], new["source"], new["source_account"]) == ("Cai", CAI) * 2
    assert (old["supersedes"], new["supersedes"]) == (None, old["id"])
    [person] = rows("cai/people.jsonl")
    assert "Cai" in sayso("forget", f"#{person['id']}").error


def test_one_persons_export_holds_nobody_elses_messages(sayso, chat):
    assert "Bob cannot read: 1. They are left out" in sayso("export", "Bob", "--out", "own").err
    assert [one["content"] for one in rows("own/records.jsonl")] == ["I prefer cedar"]
    assert "Bob cannot read: 1" in sayso("export", "Bob", "--all-channels", "--out", "bob").err
    assert [one["account"] for one in rows("bob/messages.jsonl") + rows("bob/bot_questions.jsonl")] == [
        BOB
    ] * 2
    records = [(one["content"][:11], one["private"]) for one in rows("bob/records.jsonl")]
    assert records == [("I prefer ce", False), ("Bob owns bi", True)]
    everything = "".join(path.read_text(encoding="utf-8") for path in Path("bob").iterdir())
    assert [word for word in ("48,213", "prefer ash", "prefer oak", "raid", CAI) if word in everything] == []
    assert "Nobody" in sayso("export", "Nobody", "--out", "none").error and not Path("none").exists()
