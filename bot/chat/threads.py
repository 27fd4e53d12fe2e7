"""Threads for slow work. The loop's own pool is left to capture, which must not queue behind a model."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")

SEARCHES = 4
MODEL_CALLERS = 16  # More than a model lets wait, so that a caller too many is refused rather than queued.


class Threads:
    def __init__(self) -> None:
        self._searches = ThreadPoolExecutor(SEARCHES, "search")
        self._model_callers = ThreadPoolExecutor(MODEL_CALLERS, "model-caller")
        self._running: set[Future[Any]] = set()

    async def search(self, work: Callable[..., T], *arguments: object) -> T:
        """Run work that someone is waiting for, and that needs the embedder at most."""
        return await self._finish(self._searches.submit(work, *arguments))

    async def slow(self, work: Callable[..., T], *arguments: object) -> T:
        """Run work that may take minutes, such as waiting for a language model."""
        return await self._finish(self._model_callers.submit(work, *arguments))

    async def drain(self) -> None:
        """Cancelling a caller does not stop its thread, and the database must outlive that."""
        await asyncio.gather(*map(asyncio.wrap_future, self._running.copy()), return_exceptions=True)

    async def _finish(self, future: Future[T]) -> T:
        self._running.add(future)
        future.add_done_callback(self._running.discard)
        return await asyncio.wrap_future(future)
