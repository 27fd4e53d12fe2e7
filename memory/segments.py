"""The Writer's queue: runs of one channel's messages, kept in SQLite until they are applied."""

from dataclasses import dataclass

from memory.audience import Audience
from memory.database import AMONG, Database

SEGMENT_SIZE = 25
# History is cut this often at least, so that channels are written in step and updates find what they update.
LONGEST_SPAN = 4 * 86_400
MOST_FAILURES = 3
_UNASSIGNED = "waiting AND segment IS NULL"


@dataclass(frozen=True)
class Segment:
    id: int
    channel: str


class Segments:
    def __init__(self, db: Database) -> None:
        self._db = db

    def close_ready(self, quiet_since: float = float("inf")) -> None:
        """Close every full run, and any shorter one whose last message came before `quiet_since`."""
        for channel in self._db.column(f"SELECT DISTINCT channel FROM messages WHERE {_UNASSIGNED}"):
            while self._close_one(channel, quiet_since):
                pass

    def next(self) -> Segment | None:
        rows = self._db.rows(
            "SELECT id, channel FROM segments WHERE failures < ? ORDER BY starts LIMIT 1", MOST_FAILURES
        )
        return Segment(*rows[0]) if rows else None

    def fail(self, segment: Segment, error: str) -> None:
        self._db.execute(
            "UPDATE segments SET failures = failures + 1, error = ? WHERE id = ?", error, segment.id
        )

    def retry_failed(self) -> int:
        return self._db.execute(
            "UPDATE segments SET failures = 0 WHERE failures >= ?", MOST_FAILURES
        ).rowcount

    def count_failed(self, audience: Audience) -> int:
        sql = f"""SELECT count(*) FROM segments WHERE failures >= ? AND channel {AMONG}
            AND EXISTS (SELECT 1 FROM messages WHERE segment = segments.id)"""
        return int(self._db.value(sql, MOST_FAILURES, audience.channels))

    def count_waiting(self, audience: Audience) -> int:
        """Messages that the Writer has yet to see, those in segments set aside included."""
        return int(
            self._db.value(
                f"""SELECT (SELECT count(*) FROM messages WHERE {_UNASSIGNED} AND channel {AMONG})
                + (SELECT count(*) FROM messages WHERE segment IS NOT NULL AND +channel {AMONG})""",
                *(audience.channels, audience.channels),
            )
        )

    def _close_one(self, channel: str, quiet_since: float) -> bool:
        db = self._db
        with db.transaction():
            waiting = db.rows(
                f"""SELECT seq, ts FROM messages INDEXED BY messages_waiting
                WHERE {_UNASSIGNED} AND channel = ? ORDER BY ts, seq LIMIT ?""",
                *(channel, SEGMENT_SIZE),
            )
            run = [(seq, ts) for seq, ts in waiting if ts - waiting[0][1] <= LONGEST_SPAN]
            if not run or (len(run) < SEGMENT_SIZE and run[-1][1] >= quiet_since):
                return False
            segment = db.value(
                "INSERT INTO segments (channel, starts) VALUES (?, ?) RETURNING id", channel, run[0][1]
            )
            db.execute(f"UPDATE messages SET segment = ? WHERE seq {AMONG}", segment, [seq for seq, _ in run])
        return True
