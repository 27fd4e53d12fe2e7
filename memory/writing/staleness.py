"""Telling whether a job that is away with a worker still holds only what memory holds."""

from memory.audience import Audience
from memory.storage.database import AMONG
from memory.store import Memory
from memory.writing.job import Job
from memory.writing.segments import Segment


def erased_people(memory: Memory) -> object:
    """A value that changes whenever someone is erased. A job can name people who wrote nothing in it."""
    return memory.db.rows("SELECT count(erased_until), total(erased_until) FROM accounts")


def is_stale(memory: Memory, segment: Segment, job: Job) -> bool:
    """An edit gives a message a new `seq`, so those still there are unchanged."""
    own = {item.message.seq for item in job.items}
    items = (*job.items, *(head.item for head in job.heads))
    shown = {message.seq for item in items for message in item.shown}
    shown |= {message.seq for naming in job.namings for message in naming.sources}
    counts = memory.db.rows(
        f"""SELECT count(*), total(seq {AMONG} AND segment = ? AND channel = ?)
        FROM messages WHERE seq {AMONG}""",
        *(own, segment.id, segment.channel, shown),
    )[0]
    heads = [head.record for head in job.heads]
    their_channels = Audience(frozenset(head.channel for head in heads))
    return counts != (len(shown), len(own)) or not memory.records.still_stand(
        their_channels, (head.id for head in heads)
    )
