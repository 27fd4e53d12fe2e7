"""The schema, as numbered migrations. Change it by appending another."""

from importlib.resources import files

from sqlite_utils import Database, Migrations

migrations = Migrations("sayso")


@migrations()
def m001_initial(db: Database) -> None:
    db.executescript(files("memory").joinpath("schema/001_initial.sql").read_text(encoding="utf-8"))


def known_migrations() -> set[str]:
    return {migration.name for migration in migrations.pending(Database(memory=True))}
