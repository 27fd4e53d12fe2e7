"""What `doctor`, `forget` and `purge` do about Redis."""

from contextlib import closing

import pytest

from bot.config_file import load_settings
from bot.engine import Engine
from bot.queue.connection import connect
from bot.queue.inbox import Inbox
from bot.service.writing import Writing
from tests.bot.cli.chat import SECRET, configure
from tests.redis_server import redis_server

__all__ = ["redis_server"]


def use_redis(url):
    writer = "[writer]\nfilter = false\nbacklog_days = 36500\nquiet_seconds = 0.001\n"
    configure(f"[queue]\nredis_url = '{url}'\n{writer}", order=["absent.gguf"])


def test_doctor_counts_the_workers(sayso, redis_server):
    use_redis(redis_server.url)
    assert "FAIL  Redis: No worker" in sayso("doctor").out
    with connect(load_settings()) as client:
        Inbox(client).announce()
        assert "ok    Redis: Workers connected: 1." in sayso("doctor").out


@pytest.mark.parametrize("command", [("forget", "Kofi"), ("purge", "committee")])
def test_an_erasure_clears_what_a_killed_bot_left(sayso, imported, redis_server, command):
    use_redis(redis_server.url)
    with Engine(load_settings()) as engine, connect(engine.settings) as client:
        Inbox(client).announce()
        with closing(Writing(engine)) as killed:
            assert any(killed.step() and redis_server.holds(SECRET) for _ in range(20))
            killed._dispatcher._lock.release()
            result = sayso(*command, "--yes")
            assert (result.status, result.err) == (0, "") and not redis_server.holds(SECRET)


@pytest.mark.parametrize("option", ["", "?mistyped=1"])
def test_an_erasure_stands_and_says_so_when_redis_cannot_be_cleared(sayso, imported, redis_server, option):
    use_redis(redis_server.url + option)
    redis_server.client.config_set("requirepass", "changed")
    result = sayso("forget", "Kofi", "--yes")
    assert result.status == 0 and result.out.startswith("Erased 2 messages")
    assert "Could not clear Redis" in result.err
