"""The team's SQLite file, shared safely between threads and processes."""

import json
import secrets
import shutil
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from memory.errors import SaysoError
from memory.language.text import searchable
from memory.storage.folder import DATABASE, LEDGER, RESTORING, make_private, opening_lock
from memory.storage.migrations import APPLIED, SCRIPTS, lay_out, migrate

TEAM = "team"  # The setting that ties a database to its backups and its ledger.
COPIED_AT = "copied_at"  # The setting that only those have.
BUSY_SECONDS = 60
CHECKPOINT_WAIT_MS = 500
AMONG = "IN (SELECT value FROM json_each(?))"  # Takes any collection as its one parameter.
# One question in a large store reads several megabytes of pages, and SQLite's own cache holds two.
_PRAGMAS = (
    "foreign_keys=ON",
    "recursive_triggers=ON",
    "secure_delete=ON",
    "synchronous=FULL",
    "temp_store=MEMORY",
    "cache_size=-16000",
)
_COLLECTIONS = (list, tuple, set, frozenset, dict)
_NO_ROOM = ("SQLITE_FULL", "SQLITE_IOERR")


class Database:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / DATABASE
        self._local = threading.local()
        self._connections: dict[threading.Thread, tuple[sqlite3.Connection, threading.RLock]] = {}
        self._writing = threading.RLock()  # Threads queue here; SQLite's own busy wait is a slow poll.
        self.failed_writes = 0  # For want of space or of the lock. Each may have been a platform's event.
        try:
            make_private(folder)
            with opening_lock(folder):
                shutil.rmtree(folder / RESTORING, ignore_errors=True)  # Left by a restore that was killed.
                self._open()
        except OSError as error:
            raise SaysoError(f"Cannot use {folder} as the data folder: {error.strerror}.") from error
        except sqlite3.DatabaseError as error:
            raise explain(error, self.path) from error

    @property
    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            connection = sqlite3.connect(
                self.path.absolute(), BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
            )
            for pragma in _PRAGMAS:
                connection.execute(f"PRAGMA {pragma}")
            self._local.connection = connection
            for thread in [thread for thread in list(self._connections) if not thread.is_alive()]:
                if abandoned := self._connections.pop(thread, None):
                    abandoned[0].close()
            self._connections[threading.current_thread()] = connection, self._in_use
        own: sqlite3.Connection = self._local.connection
        return own

    @property
    def _in_use(self) -> "threading.RLock":
        """Held during this thread's statements, since closing a connection under one crashes Python."""
        local = self._local
        if not hasattr(local, "in_use"):
            local.in_use = threading.RLock()
        lock: threading.RLock = local.in_use
        return lock

    def _open(self) -> None:
        ledger = self.folder / LEDGER
        if ledger.exists() and not (self.path.exists() and self.path.stat().st_size):
            # An empty database would read the platforms' history again, that of people who opted out too.
            raise SaysoError(
                f"{self.path} is lost. Run `sayso restore` with a backup, "
                f"or with {ledger} to start again with only the erasures and opt-outs."
            )
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise
        if self.setting(TEAM) is None:
            self.set_setting(TEAM, secrets.token_hex(8))

    def _migrate(self) -> None:
        if not self.value("PRAGMA page_count"):
            lay_out(self._connection)
        tables = self.column("SELECT name FROM sqlite_master WHERE type = 'table'")
        if "settings" in tables and self.setting(COPIED_AT):
            raise SaysoError(
                f"{self.path} is a backup, and may hold what was erased since. "
                "Move it out of the data folder, and run `sayso restore` with it."
            )
        applied = set(self.column(APPLIED) if "_sqlite_migrations" in tables else ())
        if applied - SCRIPTS.keys():
            raise SaysoError(f"{self.path} was written by a newer Sayso. Upgrade Sayso to open it.")
        self.value("PRAGMA journal_mode = WAL")
        if applied != SCRIPTS.keys():
            migrate(self._connection)

    def execute(self, sql: str, *parameters: Any) -> sqlite3.Cursor:
        try:
            with self._in_use:
                return self._connection.execute(sql, list(map(_to_sql, parameters)))
        except sqlite3.OperationalError as error:
            if getattr(error, "sqlite_errorname", "").startswith((*_NO_ROOM, "SQLITE_BUSY")):
                self.failed_writes += 1
            raise

    def rows(self, sql: str, *parameters: Any) -> list[Any]:
        with self._in_use:
            return self.execute(sql, *parameters).fetchall()

    def batches(self, size: int, sql: str, *parameters: Any) -> Iterator[list[Any]]:
        """For more rows than should be in memory at once."""
        in_use, cursor = self._in_use, self.execute(sql, *parameters)
        while True:
            with in_use:
                batch = cursor.fetchmany(size)
            if not batch:
                return
            yield batch

    def column(self, sql: str, *parameters: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, *parameters)]

    def value(self, sql: str, *parameters: Any) -> Any:
        return next(iter(self.column(sql, *parameters)), None)

    def execute_many(self, sql: str, rows: Iterable[tuple[Any, ...]]) -> None:
        with self._in_use:
            self._connection.executemany(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Write atomically. It takes the write lock first, so what is read inside stays true."""
        connection = self._connection
        if connection.in_transaction:
            with self.snapshot():
                yield
            return
        with self._writing:
            self.execute("BEGIN IMMEDIATE")
            try:
                yield
                self.execute("COMMIT")
            finally:
                connection.rollback()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Read one consistent state, whatever is written meanwhile. Within a transaction, it nests."""
        connection = self._connection
        connection.execute("SAVEPOINT nested")
        try:
            yield
        except BaseException:
            if connection.in_transaction:  # A full disk ends the whole of it.
                connection.execute("ROLLBACK TO nested")
            raise
        finally:
            if connection.in_transaction:
                connection.execute("RELEASE nested")

    def empty_log(self) -> bool:
        """Truncate the write-ahead log. Waiting for a reader blocks every writer, so it soon gives up."""
        self.execute(f"PRAGMA busy_timeout = {CHECKPOINT_WAIT_MS}")
        try:
            return not self.value("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            self.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")

    def setting(self, key: str) -> str | None:
        value: str | None = self.value("SELECT value FROM settings WHERE key = ?", key)
        return value

    def set_setting(self, key: str, value: str) -> None:
        self.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", key, value)

    def close(self) -> None:
        """Waits for other threads' work, which can outlive a caller that was cancelled."""
        with self._writing:
            while self._connections:
                connection, in_use = self._connections.popitem()[1]
                with in_use:
                    connection.close()
            self._local = threading.local()


def explain(error: sqlite3.DatabaseError, path: Path | str = "the database") -> SaysoError:
    code = getattr(error, "sqlite_errorname", "")
    if code.startswith(_NO_ROOM):
        return SaysoError(
            f"Cannot write to {path} ({error}). Free some disk space; what is stored is intact."
        )
    if code.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
        return SaysoError(f"Cannot read {path} ({error}). Restore a backup, or use another data folder.")
    return SaysoError(f"Cannot use {path} ({error}).")


def any_phrase(phrases: Iterable[str]) -> str:
    """A query of the word index, in which no text can act as syntax."""
    return " OR ".join('"' + searchable(one).replace('"', '""').replace("\0", " ") + '"' for one in phrases)


def _to_sql(parameter: Any) -> Any:
    return json.dumps(list(parameter)) if isinstance(parameter, _COLLECTIONS) else parameter
