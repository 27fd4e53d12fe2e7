"""The bot's end of Redis: posting jobs, watching them, and taking them back."""

import secrets
from dataclasses import dataclass

from bot.queue.connection import GROUP, JOBS, STREAMS, Client, bell_of, count_workers, create_groups
from bot.queue.wire import HANDED_BACK, LARGEST_RESULT, MALFORMED, Result, to_json, to_result
from memory.writing.job import Job

LEASE_SECONDS = 60  # The bot keeps renewing it, so text outlives a killed bot by this long at most.
BEATS_BEFORE_RECLAIM = 4
WORKER_DIED = Result.failed("WorkerDied")


@dataclass(frozen=True)
class Ticket:
    key: str  # New for each attempt, so a late or foreign result has nowhere to go.
    stream: str
    entry: bytes


class Outbox:
    def __init__(self, client: Client, team: str, reclaim_seconds: float) -> None:
        self._client, self._prefix, self._reclaim_seconds = client, f"{JOBS}:{team}:", reclaim_seconds

    def count_workers(self) -> int:
        return count_workers(self._client)

    def post(self, job: Job, live: bool) -> Ticket:
        key, beat = self._prefix + secrets.token_hex(16), self._reclaim_seconds / BEATS_BEFORE_RECLAIM
        pipe = self._client.pipeline()
        pipe.hset(key, mapping={"job": to_json(job), "beat": beat}).expire(key, LEASE_SECONDS)
        return Ticket(key, STREAMS[live], pipe.xadd(STREAMS[live], {"job": key}).execute()[-1])

    def collect(self, tickets: list[Ticket]) -> dict[Ticket, Result]:
        """Take the attempts that are over, for whatever reason, out of Redis. Renew the others."""
        pipe = self._client.pipeline()
        for one in tickets:
            pipe.expire(one.key, LEASE_SECONDS).hexists(one.key, "result").hstrlen(one.key, "result")
            pipe.xrange(one.stream, one.entry, one.entry)
            pipe.xpending_range(one.stream, GROUP, one.entry, one.entry, 1)
        replies, over = pipe.execute(), {}
        for number, ticket in enumerate(tickets):
            stored, answered, size, queued, claims = replies[5 * number : 5 * number + 5]
            if size > LARGEST_RESULT:
                over[ticket] = MALFORMED
            elif answered:
                text = self._client.hget(ticket.key, "result")
                over[ticket] = HANDED_BACK if text is None else to_result(text)
            elif not (stored and queued):  # Evicted or trimmed.
                over[ticket] = HANDED_BACK
            elif claims and claims[0]["time_since_delivered"] > 1000 * self._reclaim_seconds:
                over[ticket] = WORKER_DIED
        self.withdraw(list(over))
        return over

    def withdraw(self, tickets: list[Ticket]) -> None:
        pipe = self._client.pipeline()
        for one in tickets:
            pipe.delete(one.key).xack(one.stream, GROUP, one.entry).xdel(one.stream, one.entry)
        pipe.execute()

    def wait_for_result(self, seconds: float) -> None:
        self._client.blpop([bell_of(self._prefix)], seconds)

    def clear(self) -> None:
        """Remove all that this team has in Redis, whichever process left it there."""
        for key in self._client.scan_iter(f"{self._prefix}*", count=1000):
            self._client.delete(key)
        create_groups(self._client)
        tickets = [
            Ticket(fields.get(b"job", b"").decode(errors="replace"), stream, entry)
            for stream in STREAMS.values()
            for entry, fields in self._client.xrange(stream)
        ]
        self.withdraw([ticket for ticket in tickets if ticket.key.startswith(self._prefix)])

    def close(self) -> None:
        self._client.close()
