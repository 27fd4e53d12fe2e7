"""Running a Writer over the waiting segments."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from memory.discussions.labels import Annotator
from memory.errors import SaysoError, WriterCrashedError
from memory.store import Memory
from memory.writing.apply import Tally, apply
from memory.writing.job import Writer, Written
from memory.writing.prepare import prepare
from memory.writing.segments import Segment

logger = logging.getLogger(__name__)

NOTHING_WRITTEN = Written("", ())


def count_failure(memory: Memory, segment: Segment, cause: str) -> None:
    logger.warning("The Writer failed on segment %d (%s).", segment.id, cause)
    memory.segments.fail(segment, cause)


@contextmanager
def failures_counted(memory: Memory, segment: Segment) -> Iterator[None]:
    """Count and swallow a failure that may be the segment's fault, unlike a missing model or a full disk."""
    try:
        yield
    except Exception as error:
        if isinstance(error, SaysoError | sqlite3.OperationalError) and not isinstance(
            error, WriterCrashedError
        ):
            raise
        count_failure(memory, segment, type(error).__name__)  # An error's text can quote a message.


def write_segment(
    memory: Memory, writer: Writer, segment: Segment, annotator: Annotator | None = None
) -> Tally:
    with failures_counted(memory, segment):
        job = prepare(memory, segment, annotator)
        return apply(memory, segment, job, writer.write(job) if job.items else NOTHING_WRITTEN)
    return Tally()


def write_next(memory: Memory, writer: Writer, annotator: Annotator | None = None) -> Tally | None:
    """Write the oldest closed segment. None if there is none."""
    segment = memory.segments.next()
    return None if segment is None else write_segment(memory, writer, segment, annotator)


def write_all(memory: Memory, writer: Writer, annotator: Annotator | None = None) -> Iterator[Tally]:
    """Write until no message is waiting, other than in segments that were set aside."""
    while True:
        # A few at a time: `serve` finishes whatever an interrupted run leaves closed, however old.
        memory.segments.close_backlog()
        if (tally := write_next(memory, writer, annotator)) is None:
            return
        memory.indexing.update_index()
        yield tally
