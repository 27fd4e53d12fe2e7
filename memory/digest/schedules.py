"""Which channels get a digest, when, and what each has been told. None of it is message text."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, time, timedelta, tzinfo
from enum import StrEnum

from memory.audience import Audience
from memory.chat.capture import SECONDS_A_DAY
from memory.language.dates import day_of
from memory.privacy.ledger import mark_ledger_due
from memory.storage.database import AMONG, Database

POSTED_AT = time(9)
GRACE = 14 * SECONDS_A_DAY  # How long after its period a message can arrive, by backfill, and still be news.


class Every(StrEnum):
    DAILY = "daily"
    WEEKLY = "weekly"  # On Mondays.

    @property
    def step(self) -> timedelta:
        return timedelta(7 if self is Every.WEEKLY else 1)


@dataclass(frozen=True)
class Schedule:
    channel: str
    every: Every | None
    since: float
    done_until: float
    heading: str | None


def last_due(every: Every, now: float, zone: tzinfo) -> datetime:
    """Adding `every.step` gives the next one, since sums of local times follow the clock on the wall."""
    today = day_of(now, zone)
    due = datetime.combine(today - timedelta(today.weekday() % every.step.days), POSTED_AT, zone)
    return due if due.timestamp() <= now else due - every.step


class Schedules:
    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> dict[str, Schedule]:
        rows = self._db.rows("SELECT channel, every, since, done_until, heading FROM digests")
        return {row[0]: Schedule(row[0], row[1] and Every(row[1]), *row[2:]) for row in rows}

    def start(self, channel: str, every: Every, now: float, zone: tzinfo) -> None:
        """The first digest covers one whole period. A change of rhythm drops nothing that is untold."""
        with self._db.transaction():
            self._db.execute(
                """INSERT INTO digests (channel, every, since, done_until) VALUES (?1, ?2, ?3, ?4)
                ON CONFLICT DO UPDATE SET every = ?2, since = iif(every IS NULL, max(since, ?3), since),
                done_until = iif(every IS ?2, done_until, ?4)""",
                *(channel, every, last_due(every, now, zone).timestamp(), now),
            )
            mark_ledger_due(self._db)

    def stop(self, channel: str) -> bool:
        sql = "UPDATE digests SET every = NULL WHERE channel = ? AND every IS NOT NULL"
        with self._db.transaction():
            mark_ledger_due(self._db)
            return self._db.execute(sql, channel).rowcount == 1

    def claim(self, channel: str, due: float) -> bool:
        """True only once for each digest that is due, and never once they are switched off."""
        sql = (
            "UPDATE digests SET done_until = ?2 WHERE channel = ?1 AND done_until < ?2 AND every IS NOT NULL"
        )
        with self._db.transaction():
            return self._db.execute(sql, channel, due).rowcount == 1

    def set_heading(self, channel: str, reference: str | None) -> None:
        with self._db.transaction():
            self._db.execute("UPDATE digests SET heading = ? WHERE channel = ?", reference, channel)

    def told(self, channel: str) -> set[int]:
        return set(self._db.column("SELECT message FROM digest_told WHERE channel = ?", channel))

    def finish(self, channel: str, audience: Audience, covered: Collection[int]) -> None:
        """Note what a digest covered, and let go of old messages, but of none that the Writer still owes."""
        db = self._db
        with db.transaction():
            db.execute(
                f"""INSERT OR IGNORE INTO digest_told SELECT digests.channel, seq FROM digests, messages
                WHERE digests.channel = ? AND seq {AMONG}""",
                *(channel, covered),
            )
            db.execute(
                f"""UPDATE digests SET heading = NULL, since = max(since, min(done_until - ?, coalesce(
                    (SELECT min(ts) FROM messages m WHERE m.channel {AMONG} AND ts >= since AND waiting),
                    done_until))) WHERE channel = ?""",
                *(GRACE, audience.channels, channel),
            )
            db.execute(
                """DELETE FROM digest_told WHERE channel = ?1
                AND (SELECT ts FROM messages WHERE seq = message)
                < (SELECT since FROM digests WHERE channel = ?1)""",
                channel,
            )
