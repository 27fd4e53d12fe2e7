"""What `serve` writes and in what order, and what `status` says of it."""

import time
from contextlib import closing
from types import SimpleNamespace

import pytest
import sqlite_utils

from bot.config import Settings
from bot.service.status import status, status_lines
from bot.service.writing import Writing
from memory.audience import Audience
from memory.errors import WriterCrashedError
from memory.storage.folder import DATABASE
from memory.storage.migrations import migrate
from memory.store import Memory
from memory.writing.lanes import LIVE_IN_A_ROW
from memory.writing.loop import write_all
from memory.writing.segments import MOST_FAILURES, SEGMENT_SIZE
from tests.memory.team import ANA, BOB, DESIGN, GENERAL, LEADS, HashEmbedder, Team, Writes


def ago(days):
    return time.time() - days * 86_400


@pytest.fixture
def team(tmp_path):
    with Memory(tmp_path / "data", HashEmbedder()) as memory:
        team = Team(memory)
        models = SimpleNamespace(writer=team.writer)
        team.engine = SimpleNamespace(
            settings=Settings(data=tmp_path / "data"), memory=memory, models=models, annotator=None
        )
        team.writing = Writing(team.engine)
        yield team


def serve(team):
    """Step until there is no more, and give the first message of each job."""
    team.writer.jobs.clear()
    while team.writing.step():
        pass
    return [job.items[0].message.text for job in team.writer.jobs]


def test_live_goes_first_then_the_backlog_in_time_order_and_only_write_goes_further(team):
    for days, channel in (
        (400, GENERAL),
        (91, DESIGN),
        (10, GENERAL),
        (50, DESIGN),
        (89, GENERAL),
        (0.1, GENERAL),
    ):
        team.say(ANA, f"{days} days", channel, ago(days))
    team.say(ANA, "not quiet yet", DESIGN, ago(0))
    assert serve(team) == ["0.1 days", "89 days", "50 days", "10 days"]
    assert (team.waiting(), team.memory.segments.due_since()) == (3, None)
    team.write()
    assert team.waiting() == 0


@pytest.mark.parametrize(("days", "written"), [(0, 1), (30, 2), (10**400, 3)], ids=["none", "some", "all"])
def test_the_backlog_is_as_long_as_configured(team, days, written):
    team.engine.settings.writer.backlog_days = days
    for age in (0.1, 20, 4000):
        team.say(ANA, "hello", ts=ago(age))
    assert len(serve(team)) == written
    assert status(team.engine, team.everything)["verbatim_only_messages"] == 3 - written


def test_a_flood_of_live_messages_does_not_starve_the_backlog(team):
    with team.memory.db.transaction():
        for _ in range(SEGMENT_SIZE * (LIVE_IN_A_ROW + 1)):
            team.say(ANA, "live", ts=ago(0.1))
    team.say(ANA, "old", ts=ago(30))
    team.say(ANA, "old", ts=ago(20))
    assert serve(team) == ["live"] * LIVE_IN_A_ROW + ["old", "live", "old"]


def test_an_interrupted_write_does_not_hand_all_of_history_to_the_bot(team):
    for days in range(1000, 900, -10):
        team.say(ANA, "old", ts=ago(days))
    next(write_all(team.memory, team.writer))
    assert (serve(team), team.waiting()) == ([], 9)


def test_an_old_message_that_loses_its_record_is_written_again(team):
    team.writer.on("same here", "Also prefers Mongo").on("I like tea").on("I like jazz")
    context = team.say(ANA, "I prefer Mongo")
    team.say(BOB, "same here")
    edited = team.say(ANA, "I like tea", DESIGN)
    team.write()
    team.say(ANA, "never written")
    team.memory.erasure.messages([context.id])
    team.edit(edited, "I like jazz", revision=time.time())
    assert (
        status(team.engine, team.everything).items()
        >= {"backlog_messages": 2, "verbatim_only_messages": 1}.items()
    )
    assert serve(team) == ["same here", "I like jazz"]
    assert team.memory.db.column("SELECT * FROM rewrites") == []


def test_a_segment_that_crashes_the_model_is_set_aside(team):
    def crash(job):
        raise WriterCrashedError("It crashed.")

    team.say(ANA, "poison", ts=ago(3))
    assert len(team.write(Writes(crash))) == MOST_FAILURES
    figures = status(team.engine, team.everything)
    assert [
        figures[key] for key in ("failed_segments", "waiting", "backlog_messages", "verbatim_only_messages")
    ] == [
        1,
        1,
        0,
        0,
    ]
    assert (team.memory.segments.due_since(), team.memory.segments.last_finished()) == (None, None)


def test_closing_and_finishing_are_dated_by_the_clock(team):
    segments, began = team.memory.segments, time.time()
    team.say(ANA, "old")
    segments.close_ready()
    assert segments.due_since() >= began and segments.due_since(live_only=True) is None
    team.say(ANA, "new", ts=ago(0.1))
    segments.close_ready(live_since=ago(1))
    assert segments.due_since(live_only=True) >= segments.due_since()
    team.write()
    assert segments.last_finished() >= began and segments.due_since() is None


def test_status_estimates_from_the_writers_pace_and_ignores_a_pause(team, monkeypatch):
    clock = [time.time()]
    monkeypatch.setattr(time, "time", lambda: clock[0])
    team.engine.models.writer = Writes(lambda job: clock.__setitem__(0, clock[0] + 1200) or [])
    for days in (400, *range(80, 0, -10)):
        team.say(ANA, "hello", ts=ago(days))
    team.say(ANA, "private", LEADS, ago(500))

    def lines(audience=team.everything):
        return status_lines(team.engine, audience)

    assert lines()["Backlog"] == "8 to write; no estimate until the Writer has begun"
    assert lines()["Writer covers"].endswith("; 2 older, searched verbatim")
    assert lines(Audience(frozenset({GENERAL})))["Writer covers"].endswith("; 1 older, searched verbatim")
    assert lines(Audience()).items() >= {"Writer covers": "all stored messages", "Backlog": "done"}.items()
    team.writing.step()
    clock[0] += 86_400
    assert lines()["Backlog"] == "7 to write; done in about 2 hours once the Writer runs again"
    team.writing.step()
    assert lines()["Backlog"] == "6 to write; done in about 2 hours"
    assert status(team.engine, team.everything)["backlog_seconds"] == 7200


def test_old_history_adds_no_work_to_a_step_or_to_the_backlogs_figures(team, monkeypatch):
    monkeypatch.setattr(team.memory.messages, "count_stored", lambda audience: 0)

    def instructions():
        counted = []
        team.memory.db.execute("SELECT 1").connection.set_progress_handler(lambda: counted.append(1), 1)
        assert not team.writing.step() and status(team.engine, team.everything)["verbatim_only_messages"]
        team.memory.db.execute("SELECT 1").connection.set_progress_handler(None, 1)
        return len(counted)

    team.say(ANA, "old")
    few = instructions()
    with team.memory.db.transaction():
        for _ in range(500):
            team.say(ANA, "old")
    assert instructions() < few + 100


def test_a_store_from_before_the_lanes_is_migrated(tmp_path):
    with closing(sqlite_utils.Database(tmp_path / DATABASE)) as db:
        migrate(db.conn, stop_before="m002_lanes")
        db.executescript(
            """INSERT INTO people (id, name) VALUES (1, 'Ana');
            INSERT INTO accounts (id, person, name) VALUES ('a', 1, 'Ana');
            INSERT INTO channels (id, name, space, access, readers, outsiders)
            VALUES ('c', 'c', 's', 'public', '[]', 0);
            INSERT INTO segments (id, channel, starts, failures) VALUES (1, 'c', 1, 0), (2, 'c', 2, 3);
            INSERT INTO messages (id, channel, account, ts, text, revision, purpose, waiting, segment)
            SELECT column1, 'c', 'a', column1, 'hello', 0, 'chat', column2, column3
            FROM (VALUES (1, 1, 1), (2, 1, 2), (3, 1, NULL), (4, 0, NULL));"""
        )
    with Memory(tmp_path, HashEmbedder()) as memory:
        segments, audience = memory.segments, memory.operator_audience()
        assert (segments.count_waiting(audience), segments.count_failed(audience)) == (3, 1)
        assert memory.annotations.count_waiting(audience) == 4
        assert segments.next() is None and segments.retry_failed() == 1
        assert sum(tally.messages for tally in write_all(memory, Writes(lambda job: []))) == 3
        assert segments.count_waiting(audience) == 0
