"""The schema, as numbered migrations. Change it by appending another."""

import sqlite3
from contextlib import closing
from functools import cache
from importlib.resources import files

from sqlite_utils import Database, Migrations

from memory.language.names import parts_of
from memory.language.text import name_key

migrations = Migrations("sayso")


def _run_script(db: Database, name: str) -> None:
    db.executescript(files("memory.storage").joinpath("schema", name).read_text(encoding="utf-8"))


@migrations()
def m001_initial(db: Database) -> None:
    _run_script(db, "001_initial.sql")


@migrations()
def m002_lanes(db: Database) -> None:
    _run_script(db, "002_lanes.sql")


@migrations()
def m003_moved_channels(db: Database) -> None:
    _run_script(db, "003_moved_channels.sql")


@migrations()
def m004_consolidation(db: Database) -> None:
    _run_script(db, "004_consolidation.sql")


@migrations()
def m005_digests(db: Database) -> None:
    _run_script(db, "005_digests.sql")


@migrations()
def m006_advice(db: Database) -> None:
    _run_script(db, "006_advice.sql")


@migrations()
def m007_discussions(db: Database) -> None:
    _run_script(db, "007_discussions.sql")


@migrations()
def m008_titles(db: Database) -> None:
    _run_script(db, "008_titles.sql")


@migrations()
def m009_names(db: Database) -> None:
    _run_script(db, "009_names.sql")
    for account, name in db.execute("SELECT account, name FROM names WHERE NOT partial").fetchall():
        for part in parts_of(name):
            db.execute(
                "INSERT OR IGNORE INTO names (key, account, name, partial) VALUES (?, ?, ?, 1)",
                [name_key(part), account, part],
            )


@migrations()
def m010_erased_origins(db: Database) -> None:
    _run_script(db, "010_erased_origins.sql")


@migrations()
def m011_passages(db: Database) -> None:
    _run_script(db, "011_passages.sql")


@migrations()
def m012_notices_and_deleted_accounts(db: Database) -> None:
    _run_script(db, "012_notices_and_deleted_accounts.sql")


@migrations()
def m013_screenings(db: Database) -> None:
    _run_script(db, "013_screenings.sql")


@migrations()
def m014_unannotated_counts(db: Database) -> None:
    _run_script(db, "014_unannotated_counts.sql")


@migrations()
def m015_tasks(db: Database) -> None:
    _run_script(db, "015_tasks.sql")


def known_migrations() -> set[str]:
    with closing(sqlite3.connect(":memory:")) as empty:
        return {migration.name for migration in migrations.pending(Database(empty, execute_plugins=False))}


def lay_out(empty: sqlite3.Connection) -> None:
    """Give a new database the whole schema in one step. Each erasure makes one, for the ledger."""
    with closing(sqlite3.connect(":memory:")) as blank:
        blank.deserialize(_blank())
        blank.backup(empty)


@cache
def _blank() -> bytes:
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as blank:
        migrations.apply(Database(blank, execute_plugins=False))
        return blank.serialize()
