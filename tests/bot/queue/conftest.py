"""A bot's Writer on a real Redis. Workers are driven by hand, or run on threads."""

import threading
import time
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from bot.config import Settings
from bot.queue.connection import GROUP, connect
from bot.queue.inbox import Inbox
from bot.queue.wire import Result, to_job
from bot.queue.worker import Worker
from bot.service.writing import Writing
from memory.store import Memory
from tests.memory.team import HashEmbedder, Team
from tests.redis_server import PATIENCE, redis_server

__all__ = ["redis_server"]


class Site(Team):
    def __init__(self, folder, server, stack):
        super().__init__(stack.enter_context(Memory(folder, HashEmbedder())))
        self.settings = Settings(
            data=folder, queue={"redis_url": server.url}, writer={"quiet_seconds": 1, "backlog_days": 36_500}
        )
        self.engine = SimpleNamespace(
            settings=self.settings, memory=self.memory, models=SimpleNamespace(writer=None), annotator=None
        )
        self._server, self._stack = server, stack
        self.start()

    def start(self):
        self.writing = self._stack.enter_context(closing(Writing(self.engine)))

    def kill(self):
        """As the system does for a killed process: its lock is freed, and nothing else."""
        self.writing._dispatcher._lock.release()

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (value := condition()):
            assert time.monotonic() < deadline, "It never came true."
            self.writing.step()
        return value

    def steps(self, count=6):
        for _ in range(count):
            self.writing.step()

    def inbox(self):
        """A worker that is connected, and does nothing unless told to."""
        inbox = Inbox(self._stack.enter_context(connect(self.settings)))
        inbox.announce()
        return inbox

    def answer(self, inbox, claim):
        inbox.answer(claim, Result.of(self.writer.write(to_job(claim.job))))

    def fall_silent(self, claim):
        self._server.client.xclaim(claim.stream, GROUP, "silent", 0, [claim.entry], idle=61_000)

    def run_worker(self, writer=None):
        worker = Worker(self._stack.enter_context(connect(self.settings)), writer or self.writer)
        thread = threading.Thread(target=worker.run)
        thread.start()
        self._stack.callback(thread.join)
        self._stack.callback(worker.stop)

    def failures(self):
        return self.memory.db.rows("SELECT failures, error FROM segments WHERE failures")


@pytest.fixture
def new_site(tmp_path, redis_server, monkeypatch):
    for name, value in (
        ("inbox.WAIT_MS", 5),
        ("dispatcher.WAIT_SECONDS", 0.01),
        ("worker.RETRY_SECONDS", 0.01),
    ):
        monkeypatch.setattr(f"bot.queue.{name}", value)
    redis_server.client.config_set("hz", 200)  # Redis ends a wait only this often.
    with ExitStack() as stack:
        yield lambda name: Site(tmp_path / name, redis_server, stack)


@pytest.fixture
def site(new_site):
    return new_site("data")
