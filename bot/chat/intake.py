"""Committing live messages together. A commit waits for the disk, so one each would hold back a busy team."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from memory.storage.database import Database

T = TypeVar("T")

MOST_TOGETHER = 200
BURST = 20  # So many in one commit show that capture is falling behind.
BURST_SECONDS = 2


class Intake(Generic[T]):
    """Stores in order of arrival. What comes during one commit shares the next, so none waits for company."""

    def __init__(self, db: Database, store: Callable[[T], T]) -> None:
        self._db, self._store = db, store
        self._waiting: list[tuple[T, asyncio.Future[T]]] = []
        self._draining: asyncio.Task[None] | None = None
        self._burst_until = 0.0

    @property
    def in_burst(self) -> bool:
        """While this holds, work that can wait should leave the cores to capture."""
        return time.monotonic() < self._burst_until

    async def commit(self, item: T) -> T:
        """Return what `store` does, once that is on disk."""
        committed: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, committed))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return await committed

    async def _drain(self) -> None:
        while batch := self._waiting[:MOST_TOGETHER]:
            del self._waiting[:MOST_TOGETHER]
            if len(batch) >= BURST:
                self._burst_until = time.monotonic() + BURST_SECONDS
            results = await asyncio.to_thread(self._store_together, [item for item, _ in batch])
            for (_, committed), result in zip(batch, results, strict=True):
                if committed.cancelled():
                    continue
                if isinstance(result, Exception):
                    committed.set_exception(result)
                else:
                    committed.set_result(result)

    def _store_together(self, items: Sequence[T]) -> list[T | Exception]:
        try:
            with self._db.transaction():
                return [self._store(item) for item in items]
        except Exception as error:
            # A full disk or a held lock is the same for all. Any other fault must fail its own item alone.
            if len(items) == 1 or isinstance(error, sqlite3.OperationalError):
                return [error] * len(items)
        return [result for item in items for result in self._store_together([item])]
