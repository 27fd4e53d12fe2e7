"""Keeping the workers supplied with jobs, and applying what comes back in order."""

import secrets
from contextlib import suppress
from dataclasses import dataclass

from filelock import FileLock, Timeout
from redis import RedisError

from bot.config import Settings
from bot.queue.connection import NO_WORKER, Trouble, connect, explain
from bot.queue.outbox import Outbox, Ticket
from memory.discussions.labels import Annotator
from memory.store import Memory
from memory.writing.apply import apply
from memory.writing.job import Job, Written
from memory.writing.lanes import Coverage
from memory.writing.loop import NOTHING_WRITTEN, count_failure, failures_counted
from memory.writing.prepare import prepare
from memory.writing.segments import LONGEST_SPAN, Segment
from memory.writing.staleness import erased_people, is_stale

SPARE_JOBS = 2  # In each lane, so that a worker who finishes finds the next job ready.
WAIT_SECONDS = 0.25


@dataclass
class Attempt:
    segment: Segment
    job: Job  # Results are checked against this copy.
    ticket: Ticket
    written: Written | None = None  # Back already, and waiting for the segments before it.


class Dispatcher:
    """One process at a time dispatches for a data folder. In any other, a step does nothing."""

    def __init__(self, memory: Memory, settings: Settings, annotator: Annotator | None = None) -> None:
        self._memory, self._annotator = memory, annotator
        memory.db.execute("INSERT OR IGNORE INTO settings VALUES ('queue', ?)", secrets.token_hex(8))
        team = memory.db.setting("queue") or ""
        self._outbox = Outbox(connect(settings), team, settings.queue.reclaim_seconds)
        self._lock = FileLock(memory.db.folder / "queue.lock", mode=0o600, thread_local=False)
        self._attempts: dict[int, Attempt] = {}
        self._cleared = False
        self._erased_people: object = None
        self._outage, self._no_worker = Trouble("Redis is back."), Trouble("A worker is connected.")

    def step(self, coverage: Coverage) -> bool:
        """Do what can be done now, and say whether more is on its way."""
        if not self._hold_lock():
            return False
        coverage.close_segments(self._memory.segments, self._attempts)
        try:
            if not self._cleared:
                self._outbox.clear()
                self._cleared = True
            self._withdraw_stale()
            moved = self._collect() + self._apply()
            workers = self._outbox.count_workers()
            moved += self._post(True, workers) + self._post(False, workers)
            if self._attempts and not moved:
                self._outbox.wait_for_result(WAIT_SECONDS)
        except RedisError as error:
            # Starting afresh blames no job for a silence that was the network's.
            self._attempts.clear()
            self._cleared = False
            self._outage.seen(f"{explain(error)} Nothing is lost: segments wait in the database.")
            return False
        self._outage.over()
        if workers:
            self._no_worker.over()
        elif self._memory.segments.next():
            self._no_worker.seen(NO_WORKER)
        return bool(moved or self._attempts)

    def close(self) -> bool:
        """Take this team's jobs out of Redis, unless another process tends them. False if Redis is away."""
        try:
            if self._hold_lock():
                self._outbox.clear()
        except RedisError:
            return False
        finally:
            self._attempts.clear()
            self._lock.release()
            self._outbox.close()
        return True

    def _hold_lock(self) -> bool:
        if not self._lock.is_locked:
            with suppress(Timeout):
                self._lock.acquire(blocking=False)
        return self._lock.is_locked

    def _withdraw_stale(self) -> None:
        memory, erased = self._memory, erased_people(self._memory)
        stale = [
            one
            for one in self._attempts.values()
            if erased != self._erased_people or is_stale(memory, one.segment, one.job)
        ]
        self._outbox.withdraw([one.ticket for one in stale])
        self._erased_people = erased
        for one in stale:
            del self._attempts[one.segment.id]

    def _collect(self) -> int:
        away = {one.ticket: one for one in self._attempts.values() if one.written is None}
        results = self._outbox.collect(list(away))
        for ticket, result in results.items():
            attempt = away[ticket]
            if result.failure or result.handed_back:
                del self._attempts[attempt.segment.id]
            else:
                attempt.written = result.written
            if result.failure:
                count_failure(self._memory, attempt.segment, result.failure)
        return len(results)

    def _apply(self) -> int:
        memory, applied = self._memory, 0
        for one in sorted(self._attempts.values(), key=lambda one: one.segment.order):
            if one.written is not None and not memory.segments.is_behind_another(one.segment):
                with failures_counted(memory, one.segment):
                    apply(memory, one.segment, one.job, one.written)
                del self._attempts[one.segment.id]
                applied += 1
        return applied

    def _post(self, live: bool, workers: int) -> int:
        """One job at most: preparing it takes a while, and erasures are noticed between steps."""
        memory, segment, job = self._memory, self._choose(live, workers), None
        if segment is None:
            return 0
        with failures_counted(memory, segment):
            job = prepare(memory, segment, self._annotator)
            if not job.items:
                apply(memory, segment, job, NOTHING_WRITTEN)
        if job and job.items:
            self._attempts[segment.id] = Attempt(segment, job, self._outbox.post(job, live))
        return 1

    def _choose(self, live: bool, workers: int) -> Segment | None:
        """The oldest segment, with a leaning to channels that have none away.

        A job does not see the records of one that is still away, so it could miss an update. A channel
        therefore gets a second job only when a worker would otherwise be idle.
        """
        lane = [one for one in self._attempts.values() if one.segment.live == live]
        away = sum(one.written is None for one in lane)
        if not workers or away >= workers + SPARE_JOBS:
            return None
        ahead = {
            segment: sum(
                one.segment.channel == segment.channel and one.segment.order < segment.order for one in lane
            )
            for segment in self._memory.segments.upcoming(live, self._attempts)
        }
        # Behind one slow job, results must not pile up without end.
        choices = [segment for segment, count in ahead.items() if count < 2 * workers]
        best = min(choices, key=lambda one: one.starts + LONGEST_SPAN * ahead[one], default=None)
        return best if best and (away < workers or not ahead[best]) else None


def clear_abandoned_jobs(memory: Memory, settings: Settings) -> bool:
    """After an erasure, remove what a killed bot left in Redis. A running bot does so itself."""
    return not settings.queue.redis_url or Dispatcher(memory, settings).close()
