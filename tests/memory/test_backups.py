import os
import sqlite3
import stat
import threading
from contextlib import closing

import pytest

from memory.backup.backups import back_up
from memory.backup.copies import describe
from memory.errors import SaysoError
from memory.storage.database import Database
from memory.store import Memory
from tests.memory.team import ANA, BOB, HashEmbedder, Team, files_holding


@pytest.fixture
def team(tmp_path):
    (tmp_path / "out").mkdir()
    with Memory(tmp_path / "data", HashEmbedder()) as memory:
        yield Team(memory)


def open_to_others(folder):
    return [path.name for path in (folder, *folder.rglob("*")) if stat.S_IMODE(path.stat().st_mode) & 0o077]


def test_a_backup_taken_during_writes_is_one_state(team, tmp_path):
    begun, done = threading.Event(), threading.Event()

    def talk_in_pairs():
        while not done.is_set():
            with team.memory.db.transaction():
                team.say(ANA, "ping")
                team.say(BOB, "pong")
            begun.set()

    talking = threading.Thread(target=talk_in_pairs)
    talking.start()
    try:
        assert begun.wait(60)
        back_up(team.memory, target := tmp_path / "out" / "one.db")
    finally:
        done.set()
        talking.join()
    with closing(sqlite3.connect(target)) as copy:
        counts = [
            copy.execute(f"SELECT count(*) FROM message_words('{word}')").fetchone()[0]
            for word in ("ping", "pong")
        ]
        assert counts[0] == counts[1] == copy.execute("SELECT count(*) / 2 FROM messages").fetchone()[0] > 0
    assert list(target.parent.iterdir()) == [target] and not open_to_others(target)


def test_a_backup_holds_no_erased_word_even_before_the_scrub(team, tmp_path):
    team.note(ANA, "the quokka stays")
    team.memory.erasure.messages([team.note(BOB, "zebrawood goes").id])
    team.edit(team.say(ANA, "xylograph at first"), "something else")
    back_up(team.memory, tmp_path / "out" / "one.db")
    assert files_holding(tmp_path / "data", "zebrawood") and files_holding(tmp_path / "out", "quokka")
    assert not files_holding(tmp_path / "out", "zebrawood") + files_holding(tmp_path / "out", "xylograph")


def test_a_failed_backup_leaves_nothing(team, tmp_path, monkeypatch):
    def disk_fills(connection, path, copied_at):
        assert path.stat().st_size and not (tmp_path / "out" / "one.db").exists()
        connection.executescript(
            "PRAGMA max_page_count = 1; INSERT INTO settings VALUES (1, zeroblob(99999))"
        )

    monkeypatch.setattr("memory.backup.backups.seal", disk_fills)
    with pytest.raises(SaysoError, match=r"one\.db.*Free some disk space"):
        back_up(team.memory, tmp_path / "out" / "one.db")
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize(
    ("target", "reason"),
    [("data/copy.db", "in the data folder"), ("out", "exists"), ("no/one.db", "no folder")],
)
def test_a_bad_destination_is_refused(team, tmp_path, target, reason):
    with pytest.raises(SaysoError, match=reason):
        back_up(team.memory, tmp_path / target)


def test_the_ledger_follows_erasures_and_holds_no_text(team, tmp_path):
    team.note(ANA, "the quokka stays")
    said = team.say(BOB, "zebrawood goes")
    team.memory.erasure.opt_out(team.person(BOB), BOB)
    team.memory.erasure.scrub()
    ledger = tmp_path / "data" / "ledger.db"
    assert describe(ledger).text_free and said.id.encode() in ledger.read_bytes()
    assert b"quokka" not in ledger.read_bytes() and b"zebrawood" not in ledger.read_bytes()


def test_a_ledger_that_cannot_be_saved_holds_up_no_erasure(team, tmp_path, caplog):
    (tmp_path / "data" / "ledger.db").mkdir()
    team.memory.erasure.messages([team.say(BOB, "zebrawood goes").id])
    assert team.memory.erasure.scrub() and not files_holding(tmp_path / "data", "zebrawood")
    assert "ledger.db up to date" in caplog.text


def test_every_file_is_private_whatever_the_umask_and_the_folder_were(tmp_path):
    folder, before = tmp_path / "data", os.umask(0)
    try:
        (folder / "chroma").mkdir(parents=True)
        (folder / "sayso.db").touch()
        (folder / "chroma" / "old").touch()
        with Memory(folder, HashEmbedder()) as memory:
            assert not open_to_others(folder)
            Team(memory).note(ANA, "the quokka stays")
            memory.indexing.catch_up()
            memory.erasure.scrub()
            assert (folder / "chroma" / "chroma.sqlite3").exists() and not open_to_others(folder)
    finally:
        os.umask(before)


def test_a_folder_that_all_users_share_is_left_alone(tmp_path):
    (shared := tmp_path / "shared").mkdir()
    shared.chmod(0o1777)
    with pytest.raises(SaysoError, match="shared by all users"):
        Database(shared)
    assert stat.S_IMODE(shared.stat().st_mode) == 0o1777
