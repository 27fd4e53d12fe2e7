"""What is slow to build from published models and word lists, kept between runs. No chat text goes here."""

import hashlib
import marshal
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

from memory.storage.folder import drafting

KEPT_OF_A_KIND = 12  # Those used last. Each new version or trained adapter makes another.

Built = TypeVar("Built")


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sayso"


def stamp(path: Path) -> str:
    """Stands for a file that is too large to hash at each start."""
    status = path.stat()
    return f"{path.resolve()} {status.st_size} {status.st_mtime_ns}"


def cached(
    kind: str, sources: Iterable[str | bytes], write: Callable[[Path], object], read: Callable[[Path], Built]
) -> Built:
    """Read the folder that `write` fills, writing it first if none was made from these sources."""
    key = hashlib.sha256()
    for source in sources:
        key.update(hashlib.sha256(os.fsencode(source)).digest())
    folder = cache_folder() / "built" / kind / key.hexdigest()[:32]
    with suppress(OSError):
        os.utime(folder)
    with suppress(Exception):  # It is missing or damaged, and each library has its own way to say so.
        return read(folder)
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch))
        built = read(Path(scratch))
        with suppress(Exception):  # A full or read-only cache only costs time.
            _keep(Path(scratch), folder)
    return built


def _keep(scratch: Path, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    others = sorted(folder.parent.glob("[!.]*"), key=lambda one: -one.stat().st_mtime)
    for stale in (folder, *others[KEPT_OF_A_KIND - 1 :]):
        shutil.rmtree(stale, ignore_errors=True)
    with drafting(folder) as draft:
        shutil.copytree(scratch, draft)


def cached_table(package: str, name: str, build: Callable[[], dict[str, Built]]) -> dict[str, Built]:
    """What `build` makes of a package's data, without importing the package again."""
    origins = [spec.origin for one in (package, build.__module__) if (spec := find_spec(one))]
    table: dict[str, Built] = cached(
        f"{package}-{name}",
        [stamp(Path(origin)) for origin in filter(None, origins)],
        lambda folder: (folder / "table").write_bytes(marshal.dumps(build())),
        lambda folder: marshal.loads((folder / "table").read_bytes()),
    )
    return table
