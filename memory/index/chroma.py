"""The Chroma index: ids and vectors only, owned by one process, and safe to throw away."""

import atexit
import logging
import shutil
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from memory.index.chroma_client import ChromaClient, Inspection
from memory.index.chroma_files import IndexFiles
from memory.storage.child import Child, ChildError
from memory.storage.folder import CHROMA
from memory.types import Vectors

logger = logging.getLogger(__name__)

QUESTION_WAIT_SECONDS = 1.0  # For its turn, after which a search scans exactly.
QUERY_SECONDS = 30
CHANGE_SECONDS = 600
SLICE = 256  # The most vectors added between two chances for a search to cut in.
SPARE_BYTES = 32 << 20  # The last of a disk is left to the database.
LONGEST_PAUSE = 3600

_idle: list[Child] = []  # Starting one takes a second, and `sayso eval` opens many stores.


@atexit.register
def _stop_idle() -> None:
    for child in _idle:
        child.stop()


class ChromaIndex:
    """Opens on first use. While it is another's, busy or broken, calls return None and callers scan."""

    def __init__(self, data_folder: Path, identity: str) -> None:
        self._data_folder = data_folder = data_folder.absolute()
        self._files = IndexFiles(data_folder / CHROMA)
        self._request = data_folder / "chroma.rebuild"
        self._identity = identity  # Ties the index to one database's vector ids.
        self._ownership = FileLock(data_folder / "chroma.lock", mode=0o600, thread_local=False)
        self.lock = threading.RLock()  # Held by whoever updates. Searches need only a turn.
        self._turn, self._next_turn = threading.Lock(), threading.Lock()
        self._child: Child | None = None
        self._indexed: dict[str, int] = {}
        self._opening = self._searched = self._short_of_space = self._halted = self._left_to_others = False
        self._failures, self._paused_until = 0, 0.0
        self.generation = self._updating = 0  # An update is void if the index started anew under it.

    def indexed_until(self, name: str) -> int | None:
        """The last id that the index holds, or None if this process cannot update it now."""
        with self.lock, self._taking_turn():
            if self._halted or not self._has_space() or not self._open():
                return None
            self._updating = self.generation
            return self._indexed.get(name, 0)

    def query(self, name: str, vector: Vectors, limit: int) -> tuple[dict[int, float], int] | None:
        """The nearest ids with their cosines, and the last id that the index holds."""
        self._searched = True
        return self._read("query", name, vector, limit)

    def inspect(self, name: str, ids: Sequence[int], vectors: Vectors) -> tuple[Inspection, int] | None:
        """How it holds these vectors, and the last id that it holds."""
        return self._read("inspect", name, ids, vectors)

    def distrust(self, generation: int) -> None:
        """Throw away an index that has given a wrong result, unless it has started anew since."""
        with self._taking_turn():
            if generation == self.generation:
                self._fail(ChildError("it disagrees with the database"))

    def change(
        self, name: str, added: Sequence[int], vectors: Vectors | None, dropped: Sequence[int]
    ) -> None:
        """Follows `indexed_until`, under `lock`. If it fails, the index starts again from nothing."""
        # Ids are never used again, so one that was dropped before the index came to it is not there.
        dropped = [id_ for id_ in dropped if id_ <= self._indexed.get(name, 0)]
        if vectors is not None:
            size = SLICE if self._searched else len(added)  # Whole blocks are faster.
            for start in range(0, len(added), size):
                part = slice(start, start + size)
                _to_the_end(self._write, name, added[part], vectors[part])
        if dropped:
            _to_the_end(self._write, name, dropped, None)

    def rebuild_as(self, identity: str) -> None:
        """Have the owner, whichever process that is, start again from nothing."""
        draft = self._request.with_suffix(".draft")
        draft.touch(mode=0o600)
        draft.write_text(identity)
        draft.replace(self._request)

    def remove_if_unwanted(self) -> None:
        """Carry out a request to rebuild as far as deleting the files, if no owner is there to do it."""
        if self._request.exists() and self._files.folder.exists():
            with suppress(Timeout), FileLock(self._ownership.lock_file, mode=0o600, blocking=False):
                self._files.remove()

    def halt_updates(self) -> None:
        """End a long update early, for shutdown. The next owner carries on with it."""
        self._halted = True

    def leave_to_others(self) -> None:
        """Never own it, and so scan exactly. Otherwise the first process to search keeps it."""
        self._left_to_others = True
        self.close()

    def owned_elsewhere(self) -> bool:
        with self._taking_turn():
            return not self._own()

    def close(self) -> None:
        with self.lock, self._taking_turn():
            if self._ownership.is_locked and self._request.exists():
                self._discard()
            if self._child and self._files.untouched():
                with suppress(ChildError, OSError):  # The next owner finds out what is sound.
                    self._child.call("close", seconds=QUERY_SECONDS)
                    _idle.append(self._child)
                    self._child = None
                    self._files.note(self._identity, self._indexed, sealed=True)
            self._forget()
            self._ownership.release()

    @contextmanager
    def _taking_turn(self, seconds: float = -1) -> Iterator[bool]:
        """One lock alone is unfair: an update would take it back before a waiting search woke."""
        in_time = False
        if self._next_turn.acquire(timeout=seconds):
            try:
                in_time = self._turn.acquire(timeout=seconds)
            finally:
                self._next_turn.release()
        try:
            yield in_time
        finally:
            if in_time:
                self._turn.release()

    def _read(self, method: str, name: str, *arguments: object) -> tuple[Any, int] | None:
        with self._taking_turn(0 if self._opening else QUESTION_WAIT_SECONDS) as in_time:
            if not (in_time and self._open() and self._child and name in self._indexed):
                return None
            try:
                return self._child.call(method, name, *arguments, seconds=QUERY_SECONDS), self._indexed[name]
            except ChildError as error:
                self._fail(error)
                return None

    def _write(self, name: str, ids: Sequence[int], vectors: Vectors | None) -> None:
        with self._taking_turn():
            if self._updating != self.generation:
                return
            try:
                child = self._child or self._start()
                self._files.begin_change()
                if vectors is None:
                    child.call("drop", name, ids, seconds=CHANGE_SECONDS)
                else:
                    child.call("add", name, ids, vectors, seconds=CHANGE_SECONDS)
                    self._indexed[name] = max(ids)
                self._files.note(self._identity, self._indexed)
            except (ChildError, OSError) as error:
                self._fail(error)

    def _open(self) -> bool:
        if time.monotonic() < self._paused_until or not self._own():
            return False
        if self._request.exists():
            self._discard()
            self._identity = self._request.read_text(errors="replace")
            self._request.unlink()
        if self._child and not (self._child.alive and self._files.untouched()):
            self._discard("was changed or deleted" if self._child.alive else "lost its process")
        if not self._child and self._files.folder.exists():
            self._opening = True
            try:
                _to_the_end(self._load)
            finally:
                self._opening = False
        return time.monotonic() >= self._paused_until

    def _load(self) -> None:
        self._indexed = self._files.verify(self._identity) or {}
        if not self._indexed:
            return self._discard("is damaged or out of date")
        try:
            self._start()
            self._files.note(self._identity, self._indexed)
        except (ChildError, OSError) as error:
            self._fail(error)

    def _start(self) -> Child:
        self._files.folder.mkdir(exist_ok=True, mode=0o700)
        while not self._child:
            try:
                spare = _idle.pop()
            except IndexError:
                self._child = Child()
            else:
                self._child = spare if spare.alive else None
        self._child.build(ChromaClient, self._files.folder, list(self._indexed), seconds=CHANGE_SECONDS)
        return self._child

    def _own(self) -> bool:
        if not (self._ownership.is_locked or self._left_to_others):
            with suppress(Timeout, OSError):
                self._ownership.acquire(blocking=False)
        return self._ownership.is_locked

    def _has_space(self) -> bool:
        short = shutil.disk_usage(self._data_folder).free < SPARE_BYTES
        if short and not self._short_of_space:
            logger.warning("The disk of %s is nearly full. The vector index waits.", self._data_folder)
        self._short_of_space = short
        return not short

    def _fail(self, error: ChildError | OSError) -> None:
        """Rebuild at once the first time, and then ever later: the fault may be the disk or the memory."""
        pause = min(30 * 2**self._failures, LONGEST_PAUSE) if self._failures else 0
        self._failures, self._paused_until = self._failures + 1, time.monotonic() + pause
        cause = error.strerror if isinstance(error, OSError) else error
        self._discard(f"failed{' again' if pause else ''} ({cause})")

    def _discard(self, reason: str = "") -> None:
        if reason:
            logger.warning("The vector index %s, and will be rebuilt from the database.", reason)
        self._forget()
        self._files.remove()

    def _forget(self) -> None:
        if self._child:
            self._child.stop()
        self._child, self._indexed = None, {}
        self.generation += 1


def _to_the_end(work: Callable[..., None], *arguments: object) -> None:
    """Finish even after Ctrl-C or SIGTERM, which only reach the main thread: half a write costs a rebuild."""
    with ThreadPoolExecutor(1) as thread:
        thread.submit(work, *arguments).result()
