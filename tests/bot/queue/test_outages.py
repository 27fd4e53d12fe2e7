import logging

import pytest

from bot.config import Settings
from bot.queue.connection import NO_WORKER, redis_finding
from tests.memory.team import ANA

MISHAPS = {
    "flushed": lambda server, claim: server.client.flushall(),
    "evicted": lambda server, claim: server.client.delete(claim.key),
    "trimmed": lambda server, claim: server.client.xtrim(claim.stream, 0, approximate=False),
    "restarted": lambda server, claim: (server.kill(), server.start()),
}


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_job_that_redis_loses_is_posted_again_unblamed(site, redis_server, caplog, mishap):
    site.writer.on("I like tea")
    site.say(ANA, "I like tea")
    MISHAPS[mishap](redis_server, site.until(site.inbox().take))
    site.run_worker()
    site.until(lambda: not site.waiting())
    assert site.chains() == [["I like tea"]] and "failed" not in caplog.text


def test_an_outage_is_logged_once_and_what_was_erased_meanwhile_does_not_return(site, redis_server, caplog):
    caplog.set_level(logging.INFO)
    site.writer.on("I like tea")
    message = site.say(ANA, "tarragon")
    site.until(site.inbox().take)
    redis_server.save()
    redis_server.kill()
    site.memory.erasure.messages([message.id])
    site.say(ANA, "I like tea")
    assert not any(site.writing.step() for _ in range(30))
    assert len(caplog.records) == 1 and "Cannot reach Redis" in caplog.text
    redis_server.start()
    assert redis_server.holds("tarragon")
    site.writing.step()
    assert not redis_server.holds("tarragon") and caplog.messages[1:] == ["Redis is back."]
    site.run_worker()
    site.until(site.chains)


def test_a_worker_outlasts_an_outage(site, redis_server, caplog):
    redis_server.kill()
    site.run_worker()
    site.say(ANA, "hello")
    site.until(lambda: "The worker keeps trying" in caplog.text)
    redis_server.start()
    site.until(lambda: not site.waiting())
    assert caplog.text.count("The worker keeps trying") == 1


def test_a_full_redis_is_named_without_quoting_the_job(site, redis_server, caplog):
    site.say(ANA, "tarragon")
    site.inbox()
    site.writing.close()
    redis_server.client.config_set("maxmemory", 1)
    site.start()
    site.steps()
    assert "out of memory" in caplog.text and "tarragon" not in caplog.text and len(caplog.records) == 1


def test_without_a_worker_no_text_is_posted_and_that_is_said_once(site, redis_server, caplog):
    site.say(ANA, "tarragon")
    site.steps()
    assert caplog.messages == [NO_WORKER] and not redis_server.holds("tarragon")
    assert site.memory.segments.due_since() is not None


def test_doctor_finds_workers_and_a_wrong_password(site, redis_server, monkeypatch, caplog):
    assert redis_finding(Settings()).ok
    assert redis_finding(site.settings).detail == NO_WORKER
    site.inbox()
    redis_server.client.config_set("requirepass", "right-horse")
    monkeypatch.setenv("SAYSO_REDIS_PASSWORD", "wrong-horse")
    site.start()
    site.steps()
    refused = redis_finding(site.settings)
    assert not refused.ok and "SAYSO_REDIS_PASSWORD" in refused.detail and refused.detail in caplog.text
    assert "horse" not in caplog.text
    monkeypatch.setenv("SAYSO_REDIS_PASSWORD", "right-horse")
    assert redis_finding(site.settings).ok


@pytest.mark.parametrize(
    "url", ["redis://:horse/battery@{}", "redis://:horse@{}?colour=red", "redis://{}?db=horse"]
)
def test_a_bad_url_is_not_quoted(redis_server, url):
    finding = redis_finding(Settings(queue={"redis_url": url.format(f"127.0.0.1:{redis_server.port}")}))
    assert not finding.ok and "is not valid" in finding.detail and "horse" not in finding.detail
