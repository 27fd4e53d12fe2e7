"""Catching up with a channel's history: new messages, and edits and deletions that were missed."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable

from bot.chat.platform import Heard, HistoryPage, Platform, PlatformError
from memory.store import Memory

logger = logging.getLogger(__name__)


class Backfill:
    def __init__(
        self, memory: Memory, store: Callable[[Heard], object], listens: Callable[[str], bool]
    ) -> None:
        self._memory, self._store, self._listens = memory, store, listens
        self._one_at_a_time = asyncio.Lock()  # Scans share the platform's rate limit.
        self._queued: set[str] = set()
        self.failed: set[str] = set()

    async def scan(self, platform: Platform, channel: str) -> None:
        if channel in self._queued:
            return
        self._queued.add(channel)
        async with self._one_at_a_time:
            self._queued.discard(channel)
            self.failed.discard(channel)
            try:
                # A resumed scan began earlier, so another must cover what has happened since.
                resumed = bool(self._memory.channels.scan_progress(channel)[1])
                for _ in range(1 + resumed):
                    await self._scan(platform, channel)
            except PlatformError as error:
                logger.warning("Could not finish reading the history of %s. %s", channel, error)
                if not error.lasting:
                    self.failed.add(channel)
            except Exception:  # Such as a full disk. The gap must still be filled later.
                self.failed.add(channel)
                raise

    async def skim(self, channel: str, pages: AsyncIterator[HistoryPage]) -> None:
        """Store part of a history. It waits for no scan, and counts as none."""
        last_stored = self._memory.capture.last_seq()
        async for page in pages:
            await asyncio.to_thread(self._apply, channel, page, None, last_stored)

    async def _scan(self, platform: Platform, channel: str) -> None:
        scanned_until, saved = self._memory.channels.scan_progress(channel)
        began = saved.get("began", time.time())
        last_stored = self._memory.capture.last_seq()
        if not self._listens(channel):
            return
        async for page in platform.history(channel, saved.get("state", {}), scanned_until):
            if not self._listens(channel):
                return
            await asyncio.to_thread(self._apply, channel, page, began, last_stored)
        await asyncio.to_thread(self._memory.channels.finish_scan, channel, began)

    def _apply(self, channel: str, page: HistoryPage, began: float | None, last_stored: int) -> None:
        memory = self._memory
        with memory.db.transaction():
            for heard in sorted(page.heard, key=lambda one: one.message.ts):
                self._store(heard)
            # What arrived live since the scan began may be newer than the page.
            stored = memory.capture.stored_between(channel, page.start, page.end, last_stored)
            gone = [
                id_ for id_, thread in stored.items() if page.covers(id_, thread) and id_ not in page.present
            ]
            memory.erasure.messages(gone)
            if began is not None:
                memory.channels.save_scan_state(channel, {"began": began, "state": page.state})
