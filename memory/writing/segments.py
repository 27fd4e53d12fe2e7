"""The Writer's queue: runs of one channel's messages, kept in SQLite until they are applied."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field
from math import inf
from typing import Any

from memory.audience import Audience
from memory.storage.database import AMONG, Database

SEGMENT_SIZE = 25
# History is cut this often at least, so that channels are written in step and updates find what they update.
LONGEST_SPAN = 4 * 86_400
MOST_FAILURES = 3
PACE_SEGMENTS = 100
PAUSE_RATIO = 10  # A gap this many times a segment's own time means that the Writer was not running.
UNASSIGNED = "waiting AND segment IS NULL"
DUE = f"failures < {MOST_FAILURES}"
_BETWEEN = f"messages INDEXED BY messages_waiting WHERE {UNASSIGNED} AND ts >= ? AND ts < ?"
_REWRITES = f"rewrites CROSS JOIN messages ON seq = message WHERE {UNASSIGNED} AND ts < ?"
_SELECT = f"SELECT id, channel, starts, live FROM segments WHERE {DUE}"
_LAST_FINISHED = "segment_finished"


@dataclass(frozen=True)
class Segment:
    id: int
    channel: str
    starts: float
    live: bool  # Its lane. The other is the backlog.
    taken: float = field(compare=False)  # When it was read from the queue.

    @property
    def order(self) -> tuple[float, int]:
        return self.starts, self.id


class Segments:
    def __init__(self, db: Database) -> None:
        self._db = db

    def close_ready(self, quiet_since: float = inf, live_since: float | None = None) -> None:
        """Close every full run, and any shorter one whose last message came before `quiet_since`.

        With `live_since`, older messages are left alone and the segments join the live lane.
        """
        span = (-inf if live_since is None else live_since, inf)
        for channel in self._channels_waiting(*span):
            while self._close_one(channel, _BETWEEN, span, quiet_since, live=live_since is not None):
                pass

    def close_backlog(self, since: float = -inf, until: float = inf, taken: Collection[int] = ()) -> None:
        """Give each channel one backlog segment beyond those `taken`, from its oldest waiting messages.

        The rest stay open, so history that is still arriving is written in order.
        """
        db = self._db
        supplied = {segment.channel for segment in self.upcoming(live=False, taken=taken)}
        rewritten = set(db.column(f"SELECT channel FROM {_REWRITES}", since))
        if channels := sorted(rewritten.union(self._channels_waiting(since, until)) - supplied):
            with db.transaction():
                for channel in channels:
                    if channel in rewritten:
                        self._close_one(channel, _REWRITES, (since,))
                    else:
                        self._close_one(channel, _BETWEEN, (since, until))

    def next(self, live: bool | None = None) -> Segment | None:
        """The oldest closed segment, of one lane or of both."""
        rows = self._db.rows(
            f"{_SELECT} AND live = coalesce(?, live) ORDER BY starts, channel, id LIMIT 1", live
        )
        return _to_segment(rows[0]) if rows else None

    def upcoming(self, live: bool, taken: Collection[int] = ()) -> list[Segment]:
        """Each channel's oldest segment in a lane, leaving out those `taken`."""
        rows = self._db.rows(
            f"""SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY channel ORDER BY starts, id) AS place
            FROM ({_SELECT} AND live = ? AND id NOT {AMONG})) WHERE place = 1""",
            *(live, list(taken)),
        )
        return list(map(_to_segment, rows))

    def is_behind_another(self, segment: Segment) -> bool:
        sql = f"{_SELECT} AND channel = ? AND live = ? AND (starts, id) < (?, ?) LIMIT 1"
        return bool(self._db.rows(sql, segment.channel, segment.live, *segment.order))

    def finish(self, segment: Segment, messages: int) -> None:
        """Take a segment off the queue, in the transaction that stores its records."""
        db, now = self._db, time.time()
        if not db.execute("DELETE FROM segments WHERE id = ?", segment.id).rowcount:
            return
        db.set_setting(_LAST_FINISHED, str(now))
        if not segment.live:
            # From the one before, so that time given to live segments, and workers in parallel, both count.
            own = max(now - segment.taken, 0)
            gap = now - (db.value("SELECT finished FROM backlog_pace ORDER BY id DESC LIMIT 1") or 0)
            latest = db.value(
                "INSERT INTO backlog_pace (finished, seconds, messages) VALUES (?, ?, ?) RETURNING id",
                *(now, gap if 0 <= gap <= PAUSE_RATIO * own else own, messages),
            )
            db.execute("DELETE FROM backlog_pace WHERE id <= ?", latest - PACE_SEGMENTS)

    def last_finished(self) -> float | None:
        """When a segment was last applied."""
        stored = self._db.setting(_LAST_FINISHED)
        return None if stored is None else float(stored)

    def due_since(self, live_only: bool = False) -> float | None:
        """When the longest-waiting segment was closed, leaving out those set aside."""
        closed: float | None = self._db.value(
            f"SELECT min(closed) FROM segments WHERE {DUE} AND (live OR NOT ?)", live_only
        )
        return closed

    def count_failed_since(self, ts: float) -> int:
        """Segments that were closed after this time, and have been set aside."""
        return int(self._db.value(f"SELECT count(*) FROM segments WHERE NOT {DUE} AND closed > ?", ts))

    def fail(self, segment: Segment, error: str) -> None:
        self._db.execute(
            "UPDATE segments SET failures = failures + 1, error = ? WHERE id = ?", error, segment.id
        )

    def retry_failed(self) -> int:
        sql = f"UPDATE segments SET failures = 0, closed = ? WHERE NOT {DUE}"
        return self._db.execute(sql, time.time()).rowcount

    def count_failed(self, audience: Audience) -> int:
        sql = f"""SELECT count(*) FROM segments WHERE NOT {DUE} AND channel {AMONG}
            AND EXISTS (SELECT 1 FROM messages WHERE segment = segments.id)"""
        return int(self._db.value(sql, audience.channels))

    def count_waiting(self, audience: Audience) -> int:
        """Messages that the Writer has yet to see, those in segments set aside included."""
        sql = f"SELECT total(messages) FROM waiting_counts WHERE channel {AMONG}"
        return int(self._db.value(sql, audience.channels))

    def _channels_waiting(self, since: float, until: float) -> list[str]:
        # One seek for each channel, however much older history is waiting.
        return self._db.column(
            f"""SELECT id FROM channels
            WHERE EXISTS (SELECT 1 FROM {_BETWEEN} AND channel = channels.id) ORDER BY id""",
            *(since, until),
        )

    def _close_one(
        self, channel: str, among: str, span: tuple[float, ...], quiet_since: float = inf, live: bool = False
    ) -> bool:
        db = self._db

        def ready_run() -> list[tuple[int, float]]:
            waiting = db.rows(
                f"SELECT seq, ts FROM {among} AND channel = ? ORDER BY ts, seq LIMIT ?",
                *(*span, channel, SEGMENT_SIZE),
            )
            run = [(seq, ts) for seq, ts in waiting if ts - waiting[0][1] <= LONGEST_SPAN]
            return run if run and (len(run) == SEGMENT_SIZE or run[-1][1] < quiet_since) else []

        if not ready_run():  # The usual case, which needs no write lock.
            return False
        with db.transaction():
            if not (run := ready_run()):
                return False
            segment = db.value(
                "INSERT INTO segments (channel, starts, live, closed) VALUES (?, ?, ?, ?) RETURNING id",
                *(channel, run[0][1], live, time.time()),
            )
            db.execute(f"UPDATE messages SET segment = ? WHERE seq {AMONG}", segment, [seq for seq, _ in run])
        return True


def _to_segment(row: Any) -> Segment:
    return Segment(row[0], row[1], row[2], bool(row[3]), time.time())
