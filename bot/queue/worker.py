"""A remote Writer. It holds one job at a time, in memory alone, and opens no database."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from redis import RedisError

from bot.queue.connection import Client, Trouble, explain
from bot.queue.inbox import Claim, Inbox
from bot.queue.wire import HANDED_BACK, Result, to_job
from memory.errors import SaysoError, WriterCrashedError
from memory.writing.job import Writer

logger = logging.getLogger(__name__)

RETRY_SECONDS = 1.0
PAUSE_WITHOUT_MODEL = 30.0
FAILURES_WITHOUT_PAUSE = 3  # As many as one bad segment causes.


class Worker:
    def __init__(self, client: Client, writer: Writer) -> None:
        self._inbox, self._writer = Inbox(client), writer
        self._outage = Trouble("Redis is back.")
        self._stopped = threading.Event()
        self._failures_in_a_row = 0

    def run(self) -> None:
        """Work until stopped or interrupted. An interrupted job is handed back."""
        try:
            with suppress(RedisError):
                self._inbox.announce()
                logger.info("Connected to Redis. Waiting for jobs.")
            while not self._stopped.is_set():
                try:
                    claim = self._inbox.take()
                except RedisError as error:
                    self._wait_out(error)
                    continue
                self._outage.over()
                if claim:
                    self._work(claim)
        finally:
            with suppress(RedisError):
                self._inbox.leave()

    def stop(self) -> None:
        """Have `run` return once the job in hand is done."""
        self._stopped.set()

    def _work(self, claim: Claim) -> None:
        try:
            with self._kept_alive(claim):
                result = self._write(claim)
        except KeyboardInterrupt:
            with suppress(RedisError):
                self._inbox.answer(claim, HANDED_BACK)
            raise
        while True:
            try:
                self._inbox.answer(claim, result)
                break
            except RedisError as error:
                self._wait_out(error)
                if self._stopped.is_set():
                    return
        self._failures_in_a_row = self._failures_in_a_row + 1 if result.failure else 0
        # A worker that fails on everything would otherwise use up the tries of every segment.
        excess = self._failures_in_a_row - FAILURES_WITHOUT_PAUSE
        if result.handed_back or excess > 0:
            self._stopped.wait(PAUSE_WITHOUT_MODEL * 2 ** min(max(excess - 1, 0), 6))

    def _write(self, claim: Claim) -> Result:
        try:
            return Result.of(self._writer.write(to_job(claim.job)))
        except Exception as error:
            if isinstance(error, SaysoError) and not isinstance(error, WriterCrashedError):
                logger.warning("%s", error)
                return HANDED_BACK
            cause = type(error).__name__  # Its text can quote a message.
            logger.warning("The Writer failed on a job (%s).", cause)
            return Result.failed(cause[:60])

    @contextmanager
    def _kept_alive(self, claim: Claim) -> Iterator[None]:
        done = threading.Event()

        def beat() -> None:
            while not done.wait(claim.beat_seconds):
                with suppress(RedisError):
                    self._inbox.keep(claim)

        thread = threading.Thread(target=beat, name="claim", daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def _wait_out(self, error: RedisError) -> None:
        self._outage.seen(f"{explain(error)} The worker keeps trying.")
        self._stopped.wait(RETRY_SECONDS)
