"""A worker's end of Redis: claiming a job, keeping the claim alive, and answering."""

import secrets
from dataclasses import dataclass

from redis import RedisError

from bot.queue.connection import (
    GROUP,
    JOBS,
    STREAMS,
    WORKERS,
    Client,
    bell_of,
    create_groups,
    redis_time,
    was_emptied,
)
from bot.queue.wire import Result
from memory.writing.lanes import Turns

PRESENT_SECONDS = 20
WAIT_MS = 500
# Only a job that is still wanted takes a result, so an erased one's text cannot come back.
_ANSWER = """
if redis.call('HDEL', KEYS[1], 'job') == 1 then
    redis.call('HSET', KEYS[1], 'result', ARGV[3])
    redis.call('LPUSH', KEYS[3], 1)
    redis.call('LTRIM', KEYS[3], 0, 0)
    redis.call('EXPIRE', KEYS[3], 60)
end
redis.call('XACK', KEYS[2], ARGV[1], ARGV[2])
redis.call('XDEL', KEYS[2], ARGV[2])
"""


@dataclass(frozen=True)
class Claim:
    key: str
    stream: str
    entry: bytes
    job: bytes
    beat_seconds: float


class Inbox:
    def __init__(self, client: Client) -> None:
        self._client, self._name, self._turns = client, secrets.token_hex(8), Turns()

    def take(self) -> Claim | None:
        """Claim a job. If there is none, wait a moment for one to be posted."""
        now = self.announce()
        try:
            for live in self._turns.order():
                if claim := self._take_from(STREAMS[live]):
                    self._turns.took(live)
                    return claim
        except RedisError as error:
            if not was_emptied(error):
                raise
            create_groups(self._client)
            return None
        # A plain read only wakes it: a group's read of both streams could claim two jobs at once.
        self._client.xread(dict.fromkeys(STREAMS.values(), f"{int(now * 1000) - 1}-0"), 1, WAIT_MS)
        return None

    def keep(self, claim: Claim) -> None:
        self._client.xclaim(claim.stream, GROUP, self._name, 0, [claim.entry], justid=True)
        self.announce()

    def answer(self, claim: Claim, result: Result) -> None:
        keys = (claim.key, claim.stream, bell_of(claim.key))
        self._client.eval(_ANSWER, len(keys), *keys, GROUP, claim.entry, result.model_dump_json())

    def leave(self) -> None:
        self._client.zrem(WORKERS, self._name)
        for stream in STREAMS.values():
            if not self._client.xpending_range(stream, GROUP, "-", "+", 1, self._name):
                self._client.xgroup_delconsumer(stream, GROUP, self._name)

    def announce(self) -> float:
        """Count as a connected worker for a while, and give Redis's time."""
        now, pipe = redis_time(self._client), self._client.pipeline()
        pipe.zadd(WORKERS, {self._name: now + PRESENT_SECONDS}).zremrangebyscore(WORKERS, 0, now).execute()
        return now

    def _take_from(self, stream: str) -> Claim | None:
        while reply := self._client.xreadgroup(GROUP, self._name, {stream: ">"}, count=1):
            [(entry, fields)] = reply[0][1]
            key = fields.get(b"job", b"").decode(errors="replace")
            job, beat = self._client.hmget(key, "job", "beat") if key.startswith(JOBS) else (None, None)
            if job and beat:
                return Claim(key, stream, entry, job, min(float(beat), PRESENT_SECONDS / 4))
            self._client.pipeline().xack(stream, GROUP, entry).xdel(stream, entry).execute()
        return None
