"""`ledger.db`: all that the database knows of erasure, consent and access, in case the database is lost.

It has the database's own schema, with the tables of messages and records left empty.
"""

import logging
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from filelock import FileLock

from memory.backup.copies import TEXT_FREE, read_only, seal
from memory.errors import SaysoError
from memory.storage.database import TEAM, Database
from memory.storage.folder import LEDGER, drafting
from memory.storage.migrations import lay_out

logger = logging.getLogger(__name__)

_DUE = "ledger_due"
RETRY_SECONDS = 60
REFRESH_SECONDS = 300  # Channel readers and the reply journal change without marking the ledger due.
REST = 20  # Times as long as the last save took. Under a retention period, there is always more to save.
_TABLES = (
    *("people", "accounts", "names", "channels", "moved_channels", "erased", "withheld", "corrected"),
    *("replies", "reply_citations", "done_once", "admin_log", "digests", "digest_told"),
    *("erased_origins", "task_marks", "task_reminders"),
)


def mark_ledger_due(db: Database) -> None:
    db.set_setting(_DUE, str(time.time_ns()))


class Ledger:
    def __init__(self, db: Database) -> None:
        self._db, self._path = db, db.folder / LEDGER
        self._rests_until = 0.0

    def keep_up(self) -> None:
        if time.monotonic() < self._rests_until:
            return
        fresh = self._path.exists() and time.time() - self._path.stat().st_mtime < REFRESH_SECONDS
        if self._db.setting(_DUE) or not fresh:
            self.try_to_save()

    def save_if_due(self) -> None:
        if self._db.setting(_DUE):
            self.try_to_save()

    def try_to_save(self) -> None:
        """A full disk must not hold up an erasure. The last ledger stands, and it stays due."""
        try:
            self.save()
        except (SaysoError, sqlite3.OperationalError, OSError) as error:
            logger.warning("Could not bring %s up to date (%s).", self._path, error)
            self._rests_until = time.monotonic() + RETRY_SECONDS

    def save(self) -> None:
        db, began = self._db, time.monotonic()
        with FileLock(db.folder / "ledger.lock", mode=0o600):  # An older state must not be renamed last.
            due = db.setting(_DUE)
            write_ledger(db.path, self._path)
        if due:
            db.execute("DELETE FROM settings WHERE key = ? AND value = ?", _DUE, due)
        self._rests_until = time.monotonic() + REST * (time.monotonic() - began)


def write_ledger(database: Path, target: Path) -> None:
    with (
        drafting(target) as draft,
        closing(sqlite3.connect(draft.absolute(), isolation_level=None, uri=True)) as ledger,
    ):
        ledger.executescript("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF")
        lay_out(ledger)
        ledger.execute("ATTACH ? AS live", [read_only(database)])
        copied_at = time.time()
        ledger.execute("BEGIN")
        for table in _TABLES:
            # A damaged database is read as it stands, perhaps some migrations behind.
            columns = ", ".join(row[1] for row in ledger.execute(f"PRAGMA live.table_info({table})"))
            if columns:
                ledger.execute(f"INSERT INTO main.{table} ({columns}) SELECT {columns} FROM live.{table}")
        ledger.execute("UPDATE main.channels SET scanned_until = NULL, scan_state = NULL")
        ledger.execute("DELETE FROM main.sqlite_sequence")
        ledger.execute("INSERT INTO main.sqlite_sequence SELECT * FROM live.sqlite_sequence")
        ledger.execute(
            "INSERT OR REPLACE INTO main.settings SELECT * FROM live.settings WHERE key IN (?, 'queue')",
            [TEAM],
        )
        ledger.execute("INSERT INTO main.settings VALUES (?, '1')", [TEXT_FREE])
        ledger.execute("COMMIT")
        seal(ledger, draft, copied_at)
