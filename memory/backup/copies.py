"""Backups and ledgers as files: Sayso databases that say whose they are and when they were copied."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from memory.errors import SaysoError
from memory.storage.database import COPIED_AT, TEAM, explain
from memory.storage.folder import checksum_of
from memory.storage.migrations import APPLIED, SCRIPTS

TEXT_FREE = "text_free"
_HEADER_BYTES = 100  # SQLite's header, which holds the checksum of the rest as its `user_version`.
_NOT_DAMAGE = ("SQLITE_CANTOPEN", "SQLITE_BUSY", "SQLITE_FULL", "SQLITE_READONLY")


class UnreadableError(SaysoError):
    """The file is damaged, or was never Sayso's."""


@dataclass(frozen=True)
class Copy:
    path: Path
    team: str | None
    spaces: frozenset[str]  # Its workspaces and servers.
    copied_at: float | None  # None for a database that was in use.
    text_free: bool
    empty: bool

    def is_related_to(self, other: "Copy") -> bool:
        """A folder that was started afresh for the same workspace or server is still that team's."""
        return self.team == other.team or not self.spaces.isdisjoint(other.spaces)


def read_only(path: Path) -> str:
    return f"{path.absolute().as_uri()}?mode=ro"


def seal(connection: sqlite3.Connection, path: Path, copied_at: float) -> None:
    """Date a finished copy and give it a checksum, since SQLite itself cannot tell that a value changed."""
    connection.execute("INSERT OR REPLACE INTO main.settings VALUES (?, ?)", (COPIED_AT, repr(copied_at)))
    connection.execute(f"PRAGMA main.user_version = {_checksum(path)}")


def describe(path: Path, *, verify: bool = True) -> Copy:
    """Raises `SaysoError` unless this version can read it. To verify is to read all of it."""
    if not path.is_file():
        raise UnreadableError(f"There is no file {path}.")
    try:
        with closing(sqlite3.connect(read_only(path), uri=True)) as connection:
            return _describe(connection, path, verify)
    except (sqlite3.DatabaseError, ValueError) as error:
        code = getattr(error, "sqlite_errorname", "")
        if isinstance(error, sqlite3.DatabaseError) and code.startswith(_NOT_DAMAGE):
            raise explain(error, path) from None
        raise UnreadableError(f"{path} is damaged, or is not from Sayso.") from None


def _describe(connection: sqlite3.Connection, path: Path, verify: bool) -> Copy:
    def column(sql: str) -> list[object]:
        return [row[0] for row in connection.execute(sql)]

    applied = set(column(APPLIED))
    if not applied:
        raise ValueError("another program's database")
    if applied - SCRIPTS.keys():
        raise SaysoError(f"{path} was written by a newer Sayso. Upgrade Sayso to open it.")
    settings = dict(connection.execute("SELECT key, value FROM settings"))
    [checksum] = column("PRAGMA user_version")
    if verify and (checksum or COPIED_AT in settings) and checksum != _checksum(path):
        raise ValueError("wrong checksum")
    if verify and column("PRAGMA integrity_check(1)") != ["ok"]:
        raise ValueError("broken structure")
    return Copy(
        path,
        settings.get(TEAM),
        frozenset(map(str, column("SELECT DISTINCT space FROM channels WHERE instr(space, ':')"))),
        float(settings[COPIED_AT]) if COPIED_AT in settings else None,
        TEXT_FREE in settings,
        not column("SELECT 1 FROM accounts UNION ALL SELECT 1 FROM erased LIMIT 1"),
    )


def _checksum(path: Path) -> int:
    return checksum_of(path, _HEADER_BYTES) >> 1 or 1  # The field is signed, and zero means none.
