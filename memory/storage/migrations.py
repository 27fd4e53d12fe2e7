"""The schema, as numbered scripts in `schema/`. Change it by adding another."""

import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from memory.language.names import parts_of
from memory.language.text import name_key

if TYPE_CHECKING:
    from sqlite_utils import Database

# By the name under which a database notes that it has run.
SCRIPTS = {f"m{one.stem}": one for one in sorted(Path(__file__).with_name("schema").glob("*.sql"))}
APPLIED = "SELECT name FROM _sqlite_migrations WHERE migration_set = 'sayso'"


def migrate(connection: sqlite3.Connection, stop_before: str | None = None) -> None:
    from sqlite_utils import Database, Migrations  # Slow to import, and most starts have nothing to do.

    migrations = Migrations("sayso")
    for name in SCRIPTS:
        migrations(name=name)(lambda db, name=name: _run(name, db))
    migrations.apply(Database(connection, execute_plugins=False), stop_before=stop_before)


def _run(name: str, db: "Database") -> None:
    db.executescript(SCRIPTS[name].read_text(encoding="utf-8"))
    if name == "m009_names":
        _add_parts_of_names(db)


def _add_parts_of_names(db: "Database") -> None:
    for account, name in db.execute("SELECT account, name FROM names WHERE NOT partial").fetchall():
        for part in parts_of(name):
            db.execute(
                "INSERT OR IGNORE INTO names (key, account, name, partial) VALUES (?, ?, ?, 1)",
                [name_key(part), account, part],
            )


def lay_out(empty: sqlite3.Connection) -> None:
    """Give a new database the whole schema in one step. Each erasure makes one, for the ledger."""
    with closing(sqlite3.connect(":memory:")) as blank:
        blank.deserialize(_blank())
        blank.backup(empty)


@cache
def _blank() -> bytes:
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as blank:
        migrate(blank)
        return blank.serialize()
