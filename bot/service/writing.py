"""Keeping the Writer at work, here or on workers."""

import logging
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from math import inf

from filelock import FileLock, Timeout

from bot.engine import Engine
from bot.queue.dispatcher import Dispatcher
from bot.service.consolidating import judge_of
from bot.service.status import coverage_of
from memory.consolidation.joins import Judge
from memory.consolidation.loop import consolidate_next
from memory.errors import SaysoError
from memory.writing.lanes import Turns
from memory.writing.loop import write_segment

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.25
REST_AFTER_FAILURE = 600


class Writing:
    """The Writer's work while the bot serves."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._memory, self._turns = engine, engine.memory, Turns()
        settings = engine.settings
        self._dispatcher = (
            Dispatcher(engine.memory, settings, engine.annotator) if settings.queue.redis_url else None
        )
        self._consolidates_from = 0.0

    def step(self) -> bool:
        """Do the next piece of work, and say whether there may be more."""
        return self._write() or self._consolidate()

    def close(self) -> None:
        """Called once no step is running."""
        if self._dispatcher:
            self._dispatcher.close()

    def _write(self) -> bool:
        coverage, segments = coverage_of(self._engine.settings), self._memory.segments
        if self._dispatcher:
            return self._dispatcher.step(replace(coverage, since=-inf) if self._write_runs() else coverage)
        coverage.close_segments(segments)
        for live in self._turns.order():
            if segment := segments.next(live):
                self._turns.took(live)
                write_segment(self._memory, self._engine.models.writer, segment, self._engine.annotator)
                return True
        return False

    def _consolidate(self) -> bool:
        if not self._engine.settings.writer.consolidate or time.monotonic() < self._consolidates_from:
            return False
        if self._memory.segments.next():  # It is waiting for a worker.
            return False
        try:
            return consolidate_next(self._memory, self._judge) is not None
        except SaysoError as error:
            # Raised, it would pause the Writer too.
            logger.warning("Consolidation will try again later. %s", error)
            self._consolidates_from = time.monotonic() + REST_AFTER_FAILURE
            return False

    @cached_property
    def _judge(self) -> Judge:
        return judge_of(self._engine)

    def _write_runs(self) -> bool:
        try:
            with _write_lock(self._engine).acquire(blocking=False):
                return False
        except Timeout:
            return True


def write_on_workers(engine: Engine) -> Iterator[None]:
    """Have the workers write everything, yielding now and then. If the bot is serving, it posts the jobs."""
    segments, lock = engine.memory.segments, _write_lock(engine)
    try:
        held = lock.acquire(timeout=2)  # The bot takes it for a moment, to see whether it is free.
    except Timeout:
        raise SaysoError(f"Another `sayso write` is using {engine.settings.data}. Let it finish.") from None
    with held, closing(Dispatcher(engine.memory, engine.settings, engine.annotator)) as dispatcher:
        while True:
            everything = replace(coverage_of(engine.settings), quiet_since=inf, since=-inf)
            everything.close_segments(segments)
            if segments.next() is None:
                return
            if not dispatcher.step(everything):
                time.sleep(POLL_SECONDS)
            engine.memory.indexing.update_index()
            yield


def _write_lock(engine: Engine) -> FileLock:
    """While `write` holds this, the bot's backlog covers all of history."""
    return FileLock(engine.settings.data / "write.lock", mode=0o600)
