"""Slack's rate limits, and a clock that spares tests the wait."""

import asyncio
import math
import time
from collections import defaultdict, deque

from .model import Json

# Calls a minute, which each method of a tier has to itself. Slack may allow more, but promises these.
_TIERS = {
    20: ("users.list", "usergroups.list", "conversations.list"),
    50: (
        *("conversations.history", "conversations.replies", "conversations.info", "conversations.join"),
        *("conversations.open", "users.conversations", "reactions.get", "chat.update", "chat.delete"),
        "assistant.threads.setSuggestedPrompts",
    ),
    100: (
        *("conversations.members", "users.info", "chat.postEphemeral"),
        *("views.open", "views.push", "views.update", "views.publish"),
    ),
    # For these the docs say "hundreds".
    300: (
        "auth.test",
        "chat.getPermalink",
        "chat.postMessage",
        "agents.sessions.setStatus",
    ),
}
# (calls, in so many seconds). Sockets may be opened once a minute, in bursts of an unstated size.
LIMITS = {method: (calls, 60) for calls, methods in _TIERS.items() for method in methods} | {
    "apps.connections.open": (10, 600)
}
_POSTS_IN_A_CHANNEL = (60, 60)  # One a second, with bursts.


class Clock:
    """Real time, plus what has been skipped. An app that is given it skips its own waits."""

    def __init__(self):
        self._skipped = 0.0

    def now(self) -> float:
        return time.monotonic() + self._skipped

    def advance(self, seconds: float) -> None:
        self._skipped += seconds

    async def sleep(self, seconds: float) -> None:
        self.advance(seconds)
        await asyncio.sleep(0)


class Rates:
    def __init__(self, clock: Clock):
        self._clock = clock
        self._admitted: dict[tuple[str, ...], deque[float]] = defaultdict(deque)

    def admit(self, method: str, params: Json) -> int:
        """Count a call and return 0, or refuse it and return its Retry-After."""
        now, limits = self._clock.now(), {(method,): LIMITS[method]}
        if method == "chat.postMessage":
            limits[method, str(params.get("channel"))] = _POSTS_IN_A_CHANNEL
        for key, (calls, seconds) in limits.items():
            recent = self._admitted[key]
            while recent and recent[0] <= now - seconds:
                recent.popleft()
            if len(recent) >= calls:
                return math.ceil(recent[0] + seconds - now)
        for key in limits:
            self._admitted[key].append(now)
        return 0
