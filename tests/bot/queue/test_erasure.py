"""Erased text leaves Redis, and a result cannot bring it back."""

import pytest

from bot.queue.dispatcher import clear_abandoned_jobs
from bot.queue.outbox import LEASE_SECONDS
from bot.queue.wire import to_job
from memory.store import Memory
from tests.memory.team import ANA, BOB, CAI, DESIGN, GENERAL, HashEmbedder

SECRET = "tarragon"
ERASURES = {
    "deleted": lambda site, terminal, message: terminal.erasure.messages([message.id]),
    "edited": lambda site, terminal, message: site.edit(message, "I like nothing"),
    "opted out": lambda site, terminal, message: terminal.erasure.opt_out(site.person(ANA), ANA),
    "purged": lambda site, terminal, message: terminal.erasure.channel(GENERAL),
}


@pytest.mark.parametrize("answered", [False, True])
@pytest.mark.parametrize("how", ERASURES)
def test_one_step_after_an_erasure_its_text_is_gone(site, redis_server, how, answered):
    site.writer.on(f"I like {SECRET}")
    message, inbox = site.say(ANA, f"I like {SECRET}"), site.inbox()
    claim = site.until(inbox.take)
    if answered:
        site.answer(inbox, claim)
    assert redis_server.holds(SECRET)
    with Memory(site.settings.data, HashEmbedder()) as terminal:
        ERASURES[how](site, terminal, message)
    site.writing.step()
    assert not redis_server.holds(SECRET)
    site.answer(inbox, claim)
    assert not redis_server.holds(SECRET)
    site.steps()
    assert (site.chains(), site.failures()) == ([], [])


@pytest.mark.parametrize("role", ["context", "head's message", "head"])
def test_what_a_job_only_shows_is_erased_from_it_too(site, redis_server, role):
    erasure = site.memory.erasure
    site.writer.on(f"I like {SECRET}")
    earlier = site.say(BOB, SECRET) if role == "context" else site.say(ANA, f"I like {SECRET}", DESIGN)
    site.write()
    site.writer.on("I like what Cai cooks")
    site.say(ANA, "I like what Cai cooks")
    inbox = site.inbox()
    site.until(inbox.take)
    assert redis_server.holds(SECRET)
    if role == "head":
        erasure.records([site.chain(f"I like {SECRET}")[0].id])
    else:
        erasure.messages([earlier.id])
    site.writing.step()
    assert not redis_server.holds(SECRET)
    site.answer(inbox, site.until(inbox.take))
    site.until(lambda: site.chains() == [["I like what Cai cooks"]])


def test_a_job_that_names_someone_is_made_anew_when_they_opt_out(site, redis_server):
    site.say(ANA, "I like what Cai cooks")
    inbox = site.inbox()
    before = site.until(inbox.take)
    site.memory.erasure.opt_out(site.person(CAI), CAI)
    site.writing.step()
    assert not redis_server.client.exists(before.key)
    assert all(person.opted_out for person in to_job(inbox.take().job).items[0].named)


@pytest.mark.parametrize("then", ["restart", "terminal"])
def test_what_a_killed_bot_left_expires_or_is_removed_sooner(site, redis_server, then):
    message, inbox = site.say(ANA, SECRET), site.inbox()
    claim = site.until(inbox.take)
    assert clear_abandoned_jobs(site.memory, site.settings) and redis_server.holds(SECRET)
    site.kill()
    assert 0 < redis_server.client.ttl(claim.key) <= LEASE_SECONDS
    site.memory.erasure.messages([message.id])
    if then == "restart":
        site.start()
        site.writing.step()
    else:
        assert clear_abandoned_jobs(site.memory, site.settings)
    assert not redis_server.holds(SECRET)
    assert redis_server.client.xlen(claim.stream) == 0


def test_a_bot_that_stops_takes_its_jobs_with_it(site, redis_server):
    site.say(ANA, SECRET)
    site.inbox()
    site.until(lambda: redis_server.holds(SECRET))
    site.writing.close()
    assert not redis_server.holds(SECRET) and site.waiting() == 1


def test_a_restored_database_takes_no_result_from_before(site):
    site.writer.on("I like tea")
    site.say(ANA, "I like tea")
    inbox = site.inbox()
    before = site.until(inbox.take)
    site.kill()
    site.start()  # The team's name and the segment's id are as they were.
    site.steps()
    site.answer(inbox, before)
    site.steps()
    assert (site.chains(), site.waiting()) == ([], 1)
