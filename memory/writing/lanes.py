"""The two lanes of a running bot: live messages, and the backlog of recent history."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from memory.chat.capture import SECONDS_A_DAY
from memory.writing.segments import Segments

LIVE_SECONDS = SECONDS_A_DAY
LIVE_IN_A_ROW = 4  # After so many, the backlog gets its turn.


@dataclass(frozen=True)
class Coverage:
    """Which messages are written, and in which lane, by the time at which they were sent."""

    quiet_since: float
    live_since: float
    since: float  # Older messages are searched verbatim.

    @classmethod
    def now(cls, quiet_seconds: float, backlog_days: int) -> Self:
        now = time.time()
        live_since = now - quiet_seconds - LIVE_SECONDS
        return cls(
            now - quiet_seconds, live_since, min(live_since, now - min(backlog_days * SECONDS_A_DAY, now))
        )

    def close_segments(self, segments: Segments, taken: Collection[int] = ()) -> None:
        segments.close_ready(self.quiet_since, self.live_since)
        segments.close_backlog(self.since, self.live_since, taken)


class Turns:
    """Live segments go first, but cannot starve the backlog. A lane is True if it is the live one."""

    def __init__(self) -> None:
        self._live_in_a_row = 0

    def order(self) -> tuple[bool, bool]:
        return (True, False) if self._live_in_a_row < LIVE_IN_A_ROW else (False, True)

    def took(self, live: bool) -> None:
        self._live_in_a_row = self._live_in_a_row + 1 if live else 0
