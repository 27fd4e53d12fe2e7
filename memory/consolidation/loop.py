"""Consolidating what the Writer has seen, a few messages of one channel at a time."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from memory.audience import Audience
from memory.consolidation.joins import Judge, join_duplicates
from memory.consolidation.norms import write_norms
from memory.errors import SaysoError
from memory.store import Memory

logger = logging.getLogger(__name__)

STEP = 12  # Messages. A segment that closes meanwhile waits for no more than these.
LOOKAHEAD = 10 * STEP


@dataclass
class Consolidated:
    messages: int = 0
    joins: int = 0
    norms: int = 0  # Records: those that end a norm count too.


def count_due(memory: Memory) -> int:
    return int(memory.db.value("SELECT count(*) FROM written_messages WHERE due"))


def consolidate_next(memory: Memory, judge: Judge) -> Consolidated | None:
    """None if nothing is due. A step that is cut short is done again, and finds its own work in place."""
    due = memory.db.rows(
        """SELECT channel, message, due FROM written_messages INDEXED BY written_messages_due
        CROSS JOIN messages ON seq = message WHERE due ORDER BY message LIMIT ?""",
        LOOKAHEAD,
    )
    if not due or memory.indexing.is_embedding_again():
        return None
    taken = [(seq, times) for channel, seq, times in due if channel == due[0][0]][:STEP]
    audience, done = Audience(frozenset({due[0][0]})), Consolidated(len(taken))
    messages = memory.messages.numbered(audience, dict(taken))
    ids = {message.id for message in messages}
    for chain in memory.records.claimed_in(audience, dict(taken)):
        for record in chain:
            if record.from_ids[0] in ids:
                with _skipped_on_failure():
                    done.joins += join_duplicates(memory, judge, record)
    if messages:
        with _skipped_on_failure():
            done.norms = write_norms(memory, audience, messages)
    with memory.db.transaction():
        # One that fell due again meanwhile has a higher count, and stays.
        memory.db.execute_many("UPDATE written_messages SET due = 0 WHERE message = ? AND due = ?", taken)
    return done


def consolidate_all(memory: Memory, judge: Judge) -> Iterator[Consolidated]:
    while done := consolidate_next(memory, judge):
        yield done
    memory.indexing.update_index()


@contextmanager
def _skipped_on_failure() -> Iterator[None]:
    """One odd message must not hold up the rest. A missing model or a full disk leaves them all due."""
    try:
        yield
    except (SaysoError, sqlite3.OperationalError):
        raise
    except Exception as error:
        # An error's text can quote a message.
        logger.warning("Consolidation passed over some messages (%s).", type(error).__name__)
