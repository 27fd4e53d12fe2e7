"""Putting a backup in the database's place, once it has taken on what was erased since."""

import os
import shutil
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from memory.backup.backups import rewrite_without_leftovers
from memory.backup.copies import TEXT_FREE, Copy, UnreadableError, describe, read_only
from memory.backup.withdrawals import take_on, withdraw_miscorrected
from memory.errors import SaysoError
from memory.privacy.ledger import write_ledger
from memory.storage.database import COPIED_AT
from memory.storage.folder import (
    CHROMA,
    DATABASE,
    LEDGER,
    RESTORING,
    make_private,
    opening_lock,
    put_in_place,
    serving_lock,
)
from memory.store import Memory
from memory.types import Embedder


@dataclass(frozen=True)
class Restored:
    """What a restore is about to put in place."""

    backup: Copy
    later: Sequence[Copy]  # Where it learnt what was erased since, oldest first.
    current: bool  # One of these is the folder's own database, whole, so nothing can have been missed.
    messages: int
    records: int
    miscorrected: int  # Records removed because the words of their correction are lost.


def restore(
    folder: Path,
    path: Path,
    embedder: Embedder,
    ledgers: Sequence[Path] = (),
    *,
    need_ledger: bool = True,
    confirm: Callable[[Restored], object] = lambda restored: None,
) -> Restored:
    """All is prepared beside the database, and one rename replaces it. `confirm` may raise to stop that."""
    database, scratch = folder / DATABASE, folder / RESTORING
    if path.resolve() == database.resolve():
        raise SaysoError(f"{path} is the database itself. Give a backup that lies outside the data folder.")
    backup = describe(path)
    make_private(folder)
    with serving_lock(folder, f"`sayso serve` is using {folder}. Stop it first."), opening_lock(folder):
        _check_unused(database)
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        try:
            later, current = _later_states(folder, backup, ledgers)
            if need_ledger and not any(one.team == backup.team for one in later):
                raise SaysoError(
                    f"Nothing in {folder} says what was erased after this backup. Give a newer backup or a "
                    f"copy of {LEDGER} with --ledger, or add --no-ledger to accept that it all comes back."
                )
            restored = _prepare(scratch, backup, later, current, embedder)
            confirm(restored)
            _swap(scratch, folder)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    return restored


def _check_unused(database: Path) -> None:
    """Whoever had the old file open would go on writing to it. Closing also folds its log into it."""
    if not database.exists():
        return
    try:
        with closing(sqlite3.connect(database, timeout=0, isolation_level=None)) as connection:
            connection.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname.startswith("SQLITE_BUSY"):
            raise SaysoError(f"Another program has {database} open. Stop it first.") from None


def _later_states(folder: Path, backup: Copy, ledgers: Sequence[Path]) -> tuple[list[Copy], bool]:
    def is_later(one: Copy) -> bool:
        return _time_of(one) >= (backup.copied_at or 0)

    later = [describe(path) for path in ledgers]
    if older := [one for one in later if not is_later(one)]:
        raise SaysoError(f"{older[0].path} is older than the backup, so it cannot say what was erased since.")
    live, kept = _readable(folder / DATABASE), _readable(folder / LEDGER)
    current = live is not None and live.team == backup.team and live.copied_at is None
    if current and backup.text_free:
        raise SaysoError(f"{backup.path} is a ledger and holds no messages. Give a backup instead.")
    own = [live] if current else [kept, live or _salvaged(folder)]
    found = [one for one in own if one and (current or not one.empty)]
    if foreign := [one for one in (*found, *later) if not one.is_related_to(backup)]:
        place = folder if foreign[0] in found else foreign[0].path
        raise SaysoError(f"{backup.path} and {place} are from different teams. Check both paths.")
    later += [one for one in found if one.copied_at is None or is_later(one)]
    if not current and (newest := _newest_beside(backup)) and newest not in later:
        later.append(newest)
    return sorted(later, key=lambda one: (one is live and current, _time_of(one))), current


def _time_of(copy: Copy) -> float:
    return copy.copied_at or copy.path.stat().st_mtime


def _readable(path: Path) -> Copy | None:
    with suppress(UnreadableError):
        return describe(path)
    return None


def _salvaged(folder: Path) -> Copy | None:
    """Damage usually lies among the messages and vectors, and spares the small tables."""
    database, salvaged = folder / DATABASE, folder / RESTORING / "salvaged"
    with suppress(sqlite3.DatabaseError, UnreadableError):
        copied_at = describe(database, verify=False).copied_at
        write_ledger(database, salvaged)
        found = describe(salvaged)
        return replace(found, copied_at=copied_at or found.copied_at)
    return None


def _newest_beside(backup: Copy) -> Copy | None:
    newer = []
    for path in backup.path.parent.glob("*.db"):
        with suppress(SaysoError):
            one = describe(path, verify=False)
            if one.team == backup.team and (one.copied_at or 0) > (backup.copied_at or 0):
                newer.append(one)
    whole = (_readable(one.path) for one in sorted(newer, key=_time_of, reverse=True))
    return next(filter(None, whole), None)


def _prepare(scratch: Path, backup: Copy, later: list[Copy], current: bool, embedder: Embedder) -> Restored:
    with closing(sqlite3.connect(read_only(backup.path), uri=True)) as source:
        source.execute("VACUUM INTO ?", [str((scratch / DATABASE).absolute())])
    with closing(sqlite3.connect(scratch / DATABASE, isolation_level=None)) as copy:
        # With a new `index`, no Chroma folder can pass for this database's.
        copy.execute("DELETE FROM settings WHERE key IN (?, ?, 'index')", [COPIED_AT, TEXT_FREE])
        copy.execute("PRAGMA user_version = 0")
    with Memory(scratch, embedder) as memory:
        for one in later:
            take_on(memory, one.path)
        miscorrected = withdraw_miscorrected(memory)
        memory.db.execute("DELETE FROM dropped_vectors")
        memory.journal.log_admin_action("terminal", "restore")
        everything = memory.operator_audience()
        counts = memory.messages.count_stored(everything), memory.records.count(everything)
    rewrite_without_leftovers(scratch / DATABASE, scratch / "ready")
    write_ledger(scratch / "ready", scratch / LEDGER)
    return Restored(backup, later, current, *counts, miscorrected)


def _swap(scratch: Path, folder: Path) -> None:
    """A kill between any two of these steps leaves the old data or the new, and a ledger good for both."""
    database = folder / DATABASE
    _check_unused(database)
    if os.geteuid() == 0:  # Under sudo, the service's user must still be able to read them.
        owner = (database if database.exists() else folder).stat()
        for path in (scratch / "ready", scratch / LEDGER, folder / "serve.lock", folder / "migrate.lock"):
            os.chown(path, owner.st_uid, owner.st_gid)
    put_in_place(scratch / LEDGER, folder / LEDGER)
    if (folder / CHROMA).exists():
        (folder / CHROMA).rename(scratch / CHROMA)
    for suffix in ("-wal", "-shm", "-journal"):  # Only a damaged or missing database leaves these.
        (folder / f"{DATABASE}{suffix}").unlink(missing_ok=True)
    put_in_place(scratch / "ready", database)
