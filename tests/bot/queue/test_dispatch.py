import json
import threading
import time
from dataclasses import replace

import pytest

from bot.queue.connection import GROUP, STREAMS
from bot.queue.wire import LARGEST_RESULT, MOST_ACTIONS, Result, to_job, to_json
from bot.service.writing import write_on_workers
from memory.errors import SaysoError, WriterCrashedError
from memory.types import Kind
from memory.writing.job import Action, Operation, Written
from memory.writing.prepare import prepare
from memory.writing.segments import LONGEST_SPAN, MOST_FAILURES
from tests.memory.team import ANA, BOB, DESIGN, START, Writes


def said(claim):
    return to_job(claim.job).items[0].message.text


def test_a_job_crosses_as_json_unchanged(site):
    first = site.note(ANA, "I prefer Mongo")
    site.say(ANA, "Bob says 🙂 \0 no", reply_to=first.id)
    site.memory.segments.close_ready()
    job = prepare(site.memory, site.memory.segments.next())
    assert job.heads and job.items[0].named and job.items[0].parents and job.language
    assert to_job(to_json(job)) == job


def test_a_worker_writes_records_and_updates_and_leaves_no_text(site, redis_server):
    site.writer.on("I prefer Mongo").on("I prefer Postgres", updates="Mongo")
    site.say(ANA, "I prefer Mongo")
    site.say(ANA, "I prefer Postgres", ts=START + 2 * LONGEST_SPAN)
    site.run_worker()
    site.until(lambda: not site.waiting())
    assert site.chains() == [["I prefer Mongo", "I prefer Postgres"]]
    assert not redis_server.holds("prefer")
    assert [redis_server.client.xlen(stream) for stream in STREAMS.values()] == [0, 0]


def test_a_channels_segments_apply_in_order_and_a_live_one_waits_for_none_of_them(site):
    site.writer.on("I prefer Mongo").on("I like tea").on("I like jazz")
    site.say(ANA, "I prefer Mongo")
    site.say(ANA, "I like tea", ts=START + 2 * LONGEST_SPAN)
    one, other = site.inbox(), site.inbox()
    earlier, later = site.until(one.take), site.until(other.take)
    site.answer(other, later)
    site.say(BOB, "I like jazz", ts=time.time() - 60)
    site.answer(other, site.until(other.take))
    site.steps()
    assert site.chains() == [["I like jazz"]]
    site.answer(one, earlier)
    site.until(lambda: not site.waiting())
    stored = site.memory.db.column("SELECT content FROM records ORDER BY seq")
    assert stored == ["I like jazz", "I prefer Mongo", "I like tea"]


def test_a_worker_takes_a_live_job_before_a_backlog_one_that_was_posted_earlier(site):
    inbox = site.inbox()
    site.say(ANA, "old")
    site.steps()
    site.say(ANA, "new", ts=time.time() - 60)
    site.steps()
    assert [said(inbox.take()), said(inbox.take())] == ["new", "old"]


def test_a_silent_workers_job_is_reclaimed_and_its_late_result_is_dropped(site, redis_server):
    site.writer.on("I prefer Mongo")
    message = site.say(ANA, "I prefer Mongo")
    slow, other = site.inbox(), site.inbox()
    late = site.until(slow.take)
    site.fall_silent(late)
    again = site.until(other.take)
    action = Action(Operation.ADD, message.id, None, Kind.FACT, "Mongo, said late")
    slow.answer(late, Result.of(Written("slow", [action])))
    assert not redis_server.holds("said late")
    site.answer(other, again)
    site.until(lambda: not site.waiting())
    assert site.chains() == [["I prefer Mongo"]]


def test_a_busy_worker_keeps_its_claim_alive(site, redis_server, monkeypatch):
    monkeypatch.setattr("bot.queue.outbox.BEATS_BEFORE_RECLAIM", 6000)
    client, stream, free = redis_server.client, STREAMS[False], threading.Event()
    site.say(ANA, "hello")
    site.run_worker(Writes(lambda job: free.wait(60) and []))
    [claim] = site.until(lambda: site.writing.step() and client.xpending_range(stream, GROUP, "-", "+", 1))
    client.xclaim(stream, GROUP, claim["consumer"], 0, [claim["message_id"]], idle=30_000)
    site.until(lambda: client.xpending_range(stream, GROUP, "-", "+", 1)[0]["time_since_delivered"] < 30_000)
    free.set()
    site.until(lambda: not site.waiting())


def test_a_job_that_kills_every_worker_is_set_aside_and_the_next_goes_on(site, redis_server):
    site.say(ANA, "poison")
    site.say(ANA, "later", ts=START + 2 * LONGEST_SPAN)
    inbox = site.inbox()
    for _ in range(MOST_FAILURES):
        site.fall_silent(site.until(inbox.take))
    site.answer(inbox, site.until(inbox.take))
    site.until(lambda: site.waiting() == 1)
    assert site.failures() == [(MOST_FAILURES, "WorkerDied")]
    assert not redis_server.holds("poison")


@pytest.mark.parametrize("error", [ValueError("poison"), WriterCrashedError("It crashed.")])
def test_a_job_that_fails_or_crashes_the_model_is_set_aside(site, caplog, error):
    def act(job):
        raise error

    site.say(ANA, "poison")
    site.run_worker(Writes(act))
    site.until(lambda: site.failures() == [(MOST_FAILURES, type(error).__name__)])
    assert "poison" not in caplog.text


def test_a_worker_without_its_model_hands_the_job_back_unblamed(site, monkeypatch):
    monkeypatch.setattr("bot.queue.worker.PAUSE_WITHOUT_MODEL", 0)
    outages = [SaysoError("No model.")] * (MOST_FAILURES + 1)

    def act(job):
        if outages:
            raise outages.pop()
        return []

    site.say(ANA, "hello")
    site.run_worker(Writes(act))
    site.until(lambda: not site.waiting() or site.failures())
    assert (outages, site.failures()) == ([], [])


MALFORMED = {
    "not JSON": b"\x80\x04poison",
    "empty": b"",
    "no actions": b"{}",
    "an unknown operation": b'{"actions": [{"operation": "poison", "message": "m"}]}',
    "a person's correction": b'{"model": " correction", "actions": []}',
    "text for the log": b'{"actions": [], "failure": "poison in the log"}',
    "too large": b'{"actions": []}' + b" " * LARGEST_RESULT,
    "too deep": b"[" * 9999,
    "too many actions": json.dumps({"actions": [{"operation": "NOOP", "message": "m"}] * (MOST_ACTIONS + 1)}),
}


@pytest.mark.parametrize("reason", MALFORMED)
def test_a_malformed_result_costs_only_that_attempt(site, redis_server, caplog, reason):
    site.writer.on("I like tea")
    site.say(ANA, "I like tea")
    inbox = site.inbox()
    redis_server.client.hset(site.until(inbox.take).key, "result", MALFORMED[reason])
    again = site.until(inbox.take)
    assert site.failures() == [(1, "MalformedResult")]
    site.answer(inbox, again)
    site.until(site.chains)
    assert "poison" not in caplog.text


def test_a_result_is_checked_against_the_bots_own_job(site):
    elsewhere = site.note(BOB, "hello", DESIGN)
    message, inbox = site.say(ANA, "I like tea"), site.inbox()
    sound = Action(Operation.ADD, message.id, site.person(ANA).id, Kind.STANCE, "Likes tea")
    forged = [
        replace(sound, content="Likes tea from Zanzibar"),
        replace(sound, owner=site.person(BOB).id),
        replace(sound, owner=10**30),
        replace(sound, message=elsewhere.id, content="hello"),
    ]
    inbox.answer(site.until(inbox.take), Result.of(Written("m", [*forged, sound])))
    site.until(lambda: not site.waiting())
    assert site.chains() == [["hello"], ["Likes tea"]]


def test_teams_on_one_redis_get_only_their_own_results(site, new_site):
    other, inbox = new_site("other"), site.inbox()
    site.writer.on("I like tea")
    site.say(ANA, "I like tea")
    other.say(ANA, "I like tea")  # With the same ids throughout.
    ours = site.until(inbox.take)
    other.steps()
    site.answer(inbox, ours)
    other.steps()
    site.steps()
    assert (site.chains(), other.chains(), other.waiting()) == ([["I like tea"]], [], 1)


@pytest.mark.parametrize("serving", [True, False])
def test_write_covers_all_history_whether_or_not_the_bot_serves(site, serving):
    site.settings.writer.backlog_days = 90
    site.writer.on("I like tea")
    site.say(ANA, "I like tea")
    site.run_worker()
    site.steps(6 * serving)
    assert site.waiting() == 1
    for _ in write_on_workers(site.engine):
        site.steps(serving)
    assert (site.chains(), len(site.writer.jobs)) == ([["I like tea"]], 1)
    site.say(ANA, "old too")
    site.steps()
    assert site.memory.segments.next() is None and site.waiting() == 1
