"""Running a Writer over the waiting segments."""

import logging
import sqlite3
from collections.abc import Iterator

from memory.errors import SaysoError
from memory.store import Memory
from memory.writing.apply import Tally, apply
from memory.writing.job import Writer, Written
from memory.writing.prepare import prepare

logger = logging.getLogger(__name__)


def write_next(memory: Memory, writer: Writer) -> Tally | None:
    """Write the oldest closed segment. None if there is none."""
    segment = memory.segments.next()
    if segment is None:
        return None
    try:
        job = prepare(memory, segment)
        return apply(memory, segment, job, writer.write(job) if job.items else Written("", ()))
    except (SaysoError, sqlite3.OperationalError):
        raise  # A missing model or a full disk is not the segment's fault.
    except Exception as error:
        # The type alone, since an error's text can quote a message.
        logger.warning("The Writer failed on segment %d (%s).", segment.id, type(error).__name__)
        memory.segments.fail(segment, type(error).__name__)
        return Tally()


def write_all(memory: Memory, writer: Writer) -> Iterator[Tally]:
    """Write until no message is waiting, other than in segments that were set aside."""
    while True:
        memory.segments.close_ready()
        if memory.segments.next() is None:
            return
        while (tally := write_next(memory, writer)) is not None:
            memory.indexing.update_index()
            yield tally
