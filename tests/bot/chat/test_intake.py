import asyncio
import sqlite3
from contextlib import closing

import pytest

from bot.chat.intake import BURST, Intake
from memory.storage.database import Database

KEYS = ["a", "b", "c"]


@pytest.fixture
def db(tmp_path):
    with closing(Database(tmp_path / "data")) as opened:
        opened.execute("CREATE TABLE heard (key TEXT)")
        yield opened


def on_disk(db):
    with closing(sqlite3.connect(db.path)) as other:
        return [key for (key,) in other.execute("SELECT key FROM heard ORDER BY rowid")]


def intake_of(db, during=lambda key: None):
    def store(key):
        db.execute("INSERT INTO heard VALUES (?)", key)
        during(key)
        return key.upper()

    return Intake(db, store)


async def test_a_burst_shares_commits_in_order_and_each_returns_only_once_on_disk(db, monkeypatch):
    async def commit(key):
        return await intake.commit(key), key in on_disk(db)

    monkeypatch.setattr("bot.chat.intake.MOST_TOGETHER", 2)
    seen = []
    intake = intake_of(db, lambda key: seen.append(on_disk(db)))
    assert await asyncio.gather(*map(commit, KEYS)) == [("A", True), ("B", True), ("C", True)]
    assert seen == [[], [], ["a", "b"]]
    assert await commit("d") == ("D", True)


@pytest.mark.parametrize(("error", "kept"), [(ValueError(), ["a", "c"]), (sqlite3.OperationalError(), [])])
async def test_exactly_those_that_were_not_stored_fail(db, error, kept):
    def fail(key):
        if key == "b":
            raise error

    results = await asyncio.gather(*map(intake_of(db, fail).commit, KEYS), return_exceptions=True)
    assert results == [key.upper() if key in kept else error for key in KEYS]
    assert on_disk(db) == kept


async def test_a_caller_that_gives_up_strands_no_other(db):
    intake = intake_of(db)
    first, second = (asyncio.create_task(intake.commit(key)) for key in "ab")
    asyncio.get_running_loop().call_soon(first.cancel)
    assert await asyncio.wait_for(second, 30) == "B"
    assert first.cancelled()


async def test_only_a_crowded_commit_counts_as_a_burst(db, monkeypatch):
    monkeypatch.setattr("bot.chat.intake.BURST_SECONDS", 3600)
    intake = intake_of(db)
    await asyncio.gather(*map(intake.commit, KEYS))
    assert not intake.in_burst
    await asyncio.gather(*map(intake.commit, KEYS * BURST))
    assert intake.in_burst
