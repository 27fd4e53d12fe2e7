"""The discussions that a digest or a report reads: only those that were lately active."""

from memory.audience import Audience
from memory.discussions.annotating import CONTEXT, annotated
from memory.discussions.labels import Annotation, Annotator
from memory.storage.database import AMONG
from memory.store import Memory

MOST_READ_NOW = 300  # The newest messages that still wait for the annotator. The rest are left to it.


def lately_discussed(
    memory: Memory, audience: Audience, annotator: Annotator, start: float, most: int | None = None
) -> list[Annotation]:
    """The whole of the latest discussions that have more than a remark from `start` on."""
    stored = memory.annotations
    active = set(stored.discussions(audience, start)[:most])
    found = stored.in_discussions(audience, active)
    new = _read_now(memory, audience, annotator, start, found)
    found += stored.in_discussions(audience, {one.discussion for one in new} - active)
    return [*found, *new]


def _read_now(
    memory: Memory, audience: Audience, annotator: Annotator, start: float, known: list[Annotation]
) -> list[Annotation]:
    """A decision or a new view that the annotator has yet to reach would leave the rest stale."""
    messages = memory.messages
    seqs = memory.db.column(
        f"""SELECT seq FROM unannotated u CROSS JOIN messages ON seq = message
        WHERE u.ts >= ? AND +channel {AMONG} AND seq NOT IN (SELECT message FROM annotations)
        ORDER BY u.ts DESC, seq DESC LIMIT ?""",
        *(start, audience.channels, MOST_READ_NOW),
    )
    unread = sorted(messages.numbered(audience, seqs), key=lambda one: one.order)
    firsts = {one.channel: one for one in reversed(unread)}
    answered = {id_ for one in unread for id_ in (one.reply_to, one.thread) if id_}
    near = {
        *unread,
        *messages.get(audience, answered).values(),
        *(one for first in firsts.values() for one in messages.before(audience, first, CONTEXT)),
        *(one.message for one in known if one.message.channel in firsts),
    }
    had = memory.annotations.of(near)
    return [one for seq, one in annotated(memory, annotator, near).items() if seq not in had]
