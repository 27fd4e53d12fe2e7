"""Discord's rate limits, on a clock that tests run faster than the real one."""

import time
from collections import defaultdict, deque

from .errors import ApiError

SPEED = 100

# (so many, in so many seconds)
REQUESTS = 50, 1  # Of one bot, apart from its answers to interactions.
MEMBER_LISTS = 1, 30  # Of one server, whatever the session.
GATEWAY_FRAMES = 120, 60  # On one connection.
# The docs give no figures for single routes, only the headers that announce them.
BUCKETS = dict.fromkeys(
    (
        "POST /channels/{channel}/messages",
        "PATCH /channels/{channel}/messages/{message}",
        "DELETE /channels/{channel}/messages/{message}",
    ),
    (5, 5),
)


class Rates:
    """`refused` names each thing that was over a limit. Set `speed` to 1 for Discord's own time."""

    def __init__(self):
        self.speed, self.refused = SPEED, []
        self._admitted = defaultdict(deque)

    def wait(self, key, limit):
        """Count one use and return 0, or refuse it and return the real seconds until it would pass."""
        (most, seconds), now, recent = limit, time.monotonic(), self._admitted[key]
        while recent and recent[0] <= now - seconds / self.speed:
            recent.popleft()
        if len(recent) >= most:
            self.refused.append(key)
            return recent[0] + seconds / self.speed - now
        recent.append(now)
        return 0

    def admit(self, call, headers):
        """Refuse a REST call that is over a limit, and put its bucket's state in `headers`."""
        if "token" not in call.params and (wait := self.wait("global", REQUESTS)):
            headers |= {"X-RateLimit-Global": "true", "X-RateLimit-Scope": "global"}
            raise too_many(wait, everywhere=True)
        if limit := BUCKETS.get(call.route):
            key = call.route, call.params["channel"]
            wait = self.wait(key, limit)
            headers |= {
                "X-RateLimit-Bucket": call.route.split()[0],
                "X-RateLimit-Limit": str(limit[0]),
                "X-RateLimit-Remaining": str(limit[0] - len(self._admitted[key])),
                "X-RateLimit-Reset-After": str(limit[1] / self.speed),
            }
            if wait:
                raise too_many(wait)


def too_many(retry_after, *, everywhere=False):
    return ApiError(429, 0, "You are being rate limited.", retry_after=retry_after, **{"global": everywhere})
