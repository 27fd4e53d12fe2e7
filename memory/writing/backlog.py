"""How much history the Writer has before it, and how long that will take."""

from collections import Counter
from dataclasses import dataclass

from memory.audience import Audience
from memory.storage.database import AMONG
from memory.store import Memory
from memory.writing.lanes import Coverage
from memory.writing.segments import DUE, UNASSIGNED

_CLOSED = "segments CROSS JOIN messages ON segment = segments.id"


@dataclass(frozen=True)
class Backlog:
    messages: int
    seconds: float | None  # None until a backlog segment has been timed.
    too_old: int  # Waiting, but searched verbatim unless `write` is run.


def backlog(memory: Memory, audience: Audience, coverage: Coverage) -> Backlog:
    """The cost grows with the covered messages that wait, and not with older ones."""
    db, due = memory.db, Counter[str]()
    unassigned = f"SELECT count(*) FROM messages INDEXED BY messages_waiting WHERE {UNASSIGNED}"
    with db.snapshot():
        for sql, span in (
            (
                f"SELECT id, ({unassigned} AND channel = channels.id AND ts >= ? AND ts < ?) FROM channels",
                (coverage.since, coverage.live_since),
            ),
            (
                f"""SELECT channel, count(*) FROM rewrites CROSS JOIN messages ON seq = message
                WHERE {UNASSIGNED} AND ts < ? GROUP BY +channel""",
                (coverage.since,),
            ),
            (
                f"""SELECT segments.channel, count(*) FROM {_CLOSED}
                WHERE {DUE} AND NOT live GROUP BY segments.channel""",
                (),
            ),
        ):
            due.update(dict(db.rows(sql, *span)))
        live_or_set_aside = db.value(
            f"""SELECT ({unassigned} AND channel {AMONG} AND ts >= ?)
            + (SELECT count(*) FROM {_CLOSED}
            WHERE segments.channel {AMONG} AND (live OR NOT {DUE}))""",
            *(audience.channels, coverage.live_since, audience.channels),
        )
        waiting = memory.segments.count_waiting(audience)
        pace = db.value("SELECT total(seconds) / nullif(sum(messages), 0) FROM backlog_pace")
    theirs = sum(due[channel] for channel in audience.channels)
    # All channels are written in step, so anyone's share is done when the whole is.
    seconds = 0 if not theirs else None if pace is None else pace * due.total()
    return Backlog(theirs, seconds, waiting - theirs - live_or_set_aside)
