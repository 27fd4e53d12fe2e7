"""Copying the database while it is in use."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from memory.backup.copies import describe, seal
from memory.storage.database import explain
from memory.storage.folder import check_destination, drafting
from memory.store import Memory


def back_up(memory: Memory, target: Path) -> None:
    """Write one consistent state to a new file, with no trace of what had been erased by then."""
    check_destination(target, memory.db.folder)
    copied_at = time.time()
    with drafting(target) as draft:
        try:
            snapshot = draft.with_name("snapshot")
            memory.db.execute("VACUUM INTO ?", str(snapshot.absolute()))
            rewrite_without_leftovers(snapshot, draft)
            with closing(sqlite3.connect(draft, isolation_level=None)) as connection:
                seal(connection, draft, copied_at)
        except sqlite3.OperationalError as error:
            raise explain(error, target) from None
        describe(draft)
    memory.erasure.ledger.try_to_save()  # A restore trusts only a ledger that is no older than the backup.


def rewrite_without_leftovers(scratch: Path, target: Path) -> None:
    """The word index keeps deleted words until it is merged, and free pages keep anything."""
    with closing(sqlite3.connect(scratch, isolation_level=None)) as connection:
        connection.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        connection.execute("INSERT INTO message_words (message_words) VALUES ('optimize')")
        connection.execute("VACUUM INTO ?", [str(target.absolute())])
    scratch.unlink()
