"""Keeping within Slack's rate limits: spacing calls out, and sharing one reading among those who wait."""

import asyncio
import itertools
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import Generic, Protocol, TypeVar

T = TypeVar("T")

MINUTE = 61  # With a second to spare, since Slack counts a call when it arrives.
BURST = 0.2  # The share of a minute's calls that may go out at once.


class Clock(Protocol):
    def now(self) -> float: ...

    async def sleep(self, seconds: float) -> None: ...


class RealClock:
    def now(self) -> float:
        return time.monotonic()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


class Pace:
    """One method's calls. The burst and a minute's refill add up to the limit, so no wait is ever long."""

    def __init__(self, clock: Clock, calls_a_minute: int) -> None:
        self._clock, self._burst = clock, calls_a_minute * BURST
        self._interval = MINUTE / (calls_a_minute - self._burst)
        self._full_at = clock.now()  # When the whole burst will be free again.

    def delay(self, calls: float) -> float:
        """How long the last of so many calls would wait."""
        now = self._clock.now()
        return max(0.0, max(self._full_at - now, 0) + (calls - self._burst) * self._interval)

    async def take(self) -> None:
        wait = self.delay(1)
        self._full_at = max(self._full_at, self._clock.now()) + self._interval
        if wait:
            await self._clock.sleep(wait)

    async def until_idle(self) -> None:
        """For work that can wait, so that it leaves half of the burst to questions."""
        while wait := self.delay(self._burst / 2):
            await self._clock.sleep(wait)


class Shared(Generic[T]):
    """Those who wait for a reading share the next one. Nobody gets one that began before they asked."""

    def __init__(self) -> None:
        self._turns = itertools.count()
        self._last: dict[str, tuple[int, T]] = {}
        self.locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def get(self, key: str, read: Callable[[], Awaitable[T]]) -> T:
        asked = next(self._turns)
        async with self.locks[key]:
            if key not in self._last or self._last[key][0] < asked:
                self._last[key] = next(self._turns), await read()
            return self._last[key][1]
