"""The order in which history is read: in stretches, the newest first, and each from its oldest message.

A message is read in the light of earlier ones, so a discussion can be cut where two stretches meet. Each
stretch is as long as all that was read before it, which keeps those places few.
"""

import json
import math

from memory.discussions.annotations import SET_ASIDE
from memory.storage.database import Database

FIRST_STRETCH = 10_000  # Messages, which take minutes.
REJOINING = 60  # In each channel, the discussions after a stretch that may turn out to go on from it.
_STRETCH = "stretch"  # A setting: its start, and its end if a later one has yet to be joined to it.


def stretch_start(db: Database) -> float:
    """The time from which waiting messages are to be read."""
    length = max(FIRST_STRETCH, _count_read(db))
    too_far = _time_of_newest(db, 2 * length)
    start, end = json.loads(db.setting(_STRETCH) or "[null, null]")
    if start is None and too_far == -math.inf:
        return -math.inf
    if start is not None:
        if end is not None and not _is_waiting(db, start):
            with db.transaction():
                _rejoin(db, end)
                db.set_setting(_STRETCH, json.dumps([start, None]))
        # An import that is still going on can make a stretch far too long.
        if _is_waiting(db, start) and too_far <= start:
            return float(start)
    new = too_far if too_far == -math.inf else _time_of_newest(db, length)
    with db.transaction():
        if _is_waiting(db, new):
            db.set_setting(_STRETCH, json.dumps([new, start if start is not None and new < start else None]))
        else:
            db.execute("DELETE FROM settings WHERE key = ?", _STRETCH)
    return new


def _rejoin(db: Database, since: float) -> None:
    """Have the first messages of the next discussions read again. The rest follow any that moves."""
    db.execute(
        """INSERT OR IGNORE INTO unannotated SELECT message, ts FROM (
            SELECT message, ts, row_number() OVER (PARTITION BY channel ORDER BY ts) AS place
            FROM discussions CROSS JOIN annotations ON message =
                (SELECT message FROM annotations WHERE discussion = id ORDER BY ts, message LIMIT 1)
            WHERE latest >= ?1 AND ts >= ?1
        ) WHERE place <= ?2""",
        *(since, REJOINING),
    )


def _count_read(db: Database) -> int:
    sql = "SELECT total(messages) - (SELECT total(messages) FROM unannotated_counts) FROM speakers"
    return int(db.value(sql))


def _time_of_newest(db: Database, skipped: int) -> float:
    """Of the waiting message that has so many after it."""
    ts = db.value("SELECT ts FROM unannotated ORDER BY ts DESC LIMIT 1 OFFSET ?", skipped)
    return -math.inf if ts is None else float(ts)


def _is_waiting(db: Database, since: float) -> bool:
    sql = f"SELECT 1 FROM unannotated WHERE ts >= ? AND message NOT IN ({SET_ASIDE}) LIMIT 1"
    return bool(db.value(sql, since))
