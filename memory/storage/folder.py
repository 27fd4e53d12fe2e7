"""The data folder's files: what they are called, who may read them, and how one is put in place."""

import logging
import os
import shutil
import stat
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from memory.errors import SaysoError

logger = logging.getLogger(__name__)

DATABASE, LEDGER, CHROMA, RESTORING = "sayso.db", "ledger.db", "chroma", "restoring.partial"
_OWN_FILES = (f"{DATABASE}*", LEDGER, "*.lock", f"{CHROMA}*", f"{CHROMA}/**/*")
_OTHERS = stat.S_IRWXG | stat.S_IRWXO
_DRAFT = ".sayso-partial-"
_ABANDONED_SECONDS = 86_400


def make_private(folder: Path) -> None:
    """Create the folder if need be, and leave it, its files and any made later to their owner alone."""
    os.umask(_OTHERS)  # For the whole process, because Chroma takes no mode for its files.
    folder.mkdir(parents=True, exist_ok=True)
    if folder.stat().st_mode & stat.S_ISVTX:
        raise SaysoError(f"{folder} is shared by all users. Give Sayso a data folder of its own.")
    own = [path for pattern in _OWN_FILES for path in _matching(folder, pattern)]
    for path in (folder, *own):
        try:
            if (mode := stat.S_IMODE(path.stat().st_mode)) & _OTHERS:
                path.chmod(mode & ~_OTHERS)
        except FileNotFoundError:
            continue
        except PermissionError:
            logger.warning("Other users may be able to read %s. Make Sayso's user its owner.", path)


def _matching(folder: Path, pattern: str) -> list[Path]:
    with suppress(FileNotFoundError):  # Another process is rebuilding the index, under this same umask.
        return [path for path in folder.glob(pattern) if not path.is_symlink()]
    return []


def opening_lock(folder: Path) -> FileLock:
    """Held while the database is being opened, migrated or replaced."""
    return FileLock(folder / "migrate.lock", mode=0o600)


@contextmanager
def serving_lock(folder: Path, refusal: str) -> Iterator[None]:
    lock = FileLock(folder / "serve.lock", mode=0o600)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise SaysoError(refusal) from None
    try:
        yield
    finally:
        lock.release()


def check_destination(target: Path, data: Path) -> None:
    """A copy of the data overwrites nothing, and lies outside the folder that erasure vouches for."""
    if target.resolve().is_relative_to(data.resolve()):
        raise SaysoError(f"{target} is in the data folder. Choose a place outside it.")
    if target.exists() or target.is_symlink():
        raise SaysoError(f"{target} already exists. Choose another name, or delete it.")
    if not target.parent.is_dir():
        raise SaysoError(f"There is no folder {target.parent}. Create it first.")


@contextmanager
def drafting(target: Path) -> Iterator[Path]:
    """Yield a path in a private scratch folder. What is made there becomes `target` once it is whole."""
    for left_by_a_kill in target.parent.glob(f"{_DRAFT}*"):
        with suppress(OSError):
            if time.time() - left_by_a_kill.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(left_by_a_kill)
    try:
        scratch = tempfile.TemporaryDirectory(prefix=_DRAFT, dir=target.parent)
    except OSError as error:
        raise SaysoError(f"Cannot write in {target.parent}: {error.strerror}.") from None
    with scratch:
        draft = Path(scratch.name, "draft")
        yield draft
        put_in_place(draft, target)


def put_in_place(draft: Path, target: Path) -> None:
    """Rename a file or a flat folder, so that not even a power cut leaves part of it under the new name."""
    for path in (*draft.glob("*"), draft):
        path.chmod(0o700 if path.is_dir() else 0o600)
        _sync(path)
    draft.replace(target)
    _sync(target.parent)


def checksum_of(path: Path, start: int = 0) -> int:
    checksum = 0
    with path.open("rb") as file:
        file.seek(start)
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
