"""A real `redis-server` on a free loopback port."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.ports import free_port

PATIENCE = 60


class RedisServer:
    """It saves nothing by itself. `save` writes an uncompressed snapshot, which the next start loads."""

    def __init__(self, folder):
        self.port = free_port()
        self.folder, self.url, self._process = folder, f"redis://127.0.0.1:{self.port}/0", None
        self.client = redis.Redis("127.0.0.1", self.port, protocol=2, retry=Retry(NoBackoff(), 0))

    def start(self):
        options = {
            "bind": "127.0.0.1",
            "port": self.port,
            "dir": self.folder,
            "save": "",
            "rdbcompression": "no",
        }
        arguments = [part for name, value in options.items() for part in (f"--{name}", str(value))]
        self._process = subprocess.Popen(["redis-server", *arguments], stdout=subprocess.DEVNULL)
        deadline = time.monotonic() + PATIENCE
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(redis.ConnectionError):
                return self.client.ping()
            time.sleep(0.005)
        raise RuntimeError("redis-server did not start.")

    def kill(self):
        self.client.close()
        self._process.kill()
        self._process.wait()

    def save(self):
        self.client.save()
        return (self.folder / "dump.rdb").read_bytes()

    def holds(self, word):
        """Whether a word is anywhere in a snapshot, deleted stream entries included."""
        found = word.encode() in self.save()
        (self.folder / "dump.rdb").unlink()
        return found


@contextmanager
def running_redis(folder):
    server = RedisServer(folder)
    try:
        server.start()
        yield server
    finally:
        server.kill()


@pytest.fixture
def redis_server(tmp_path_factory, monkeypatch):
    if not shutil.which("redis-server"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("redis-server is not on PATH.")
    # A worker that a test drives by hand announces itself only once.
    monkeypatch.setattr("bot.queue.inbox.PRESENT_SECONDS", 3600)
    monkeypatch.setattr("bot.queue.connection.TIMEOUT_SECONDS", PATIENCE)
    with running_redis(tmp_path_factory.mktemp("redis")) as server:
        yield server
