"""The Chroma index: ids and vectors only, owned by one process, and safe to throw away."""

import json
import logging
import shutil
import sqlite3
import threading
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from memory.types import Vectors

logger = logging.getLogger(__name__)


class ChromaIndex:
    """Opens on first use. Where another process owns it, calls return None and callers scan exactly."""

    def __init__(self, data_folder: Path, identity: str) -> None:
        self._folder = data_folder / "chroma"
        self._state_file = self._folder / "state.json"
        self._identity = identity  # Ties the index to one database's vector ids.
        self._ownership = FileLock(data_folder / "chroma.lock", mode=0o600, thread_local=False)
        self.lock = threading.RLock()
        self._client: Any = None
        self._collections: dict[str, Any] = {}
        self._indexed: dict[str, int] = {}

    def indexed_until(self, name: str) -> int | None:
        with self.lock:
            return self._indexed.get(name, 0) if self._open() else None

    def query(self, name: str, vector: Vectors, limit: int) -> tuple[list[int], int] | None:
        """The nearest ids, and the last id that the index holds."""
        with self.lock:
            if not self.indexed_until(name):
                return None
            try:
                found = self._collection(name).query(
                    query_embeddings=vector[None], n_results=limit, include=[]
                )
            except Exception as error:  # Chroma has no one type for a damaged index.
                self._discard(error)
                return None
            self._blank_unsaved_files()
            return [int(id_) for id_ in found["ids"][0]], self._indexed[name]

    def change(
        self, name: str, added: Sequence[int], vectors: Vectors | None, dropped: Sequence[int]
    ) -> None:
        with self.lock:
            # An index killed mid-write can crash whoever opens it. With no state file it is rebuilt instead.
            self._state_file.unlink(missing_ok=True)
            try:
                self._write(name, added, vectors, dropped)
            except Exception as error:
                # Starting again is worth trying once. If an empty index fails too, the disk is at fault.
                was_empty = not self._indexed
                self._discard(error)
                if was_empty:
                    raise

    def _write(
        self, name: str, added: Sequence[int], vectors: Vectors | None, dropped: Sequence[int]
    ) -> None:
        collection = self._collection(name)
        if added:
            collection.upsert(ids=list(map(str, added)), embeddings=vectors)
            self._indexed[name] = max(self._indexed.get(name, 0), *added)
        if dropped:
            collection.delete(ids=list(map(str, dropped)))
        self._blank_unsaved_files()
        self._save_state()

    def _blank_unsaved_files(self) -> None:
        """Until its first save, Chroma fills these with uninitialised memory, which can hold any text."""
        for name in ("data_level0.bin", "length.bin"):
            for file in self._folder.glob(f"*/{name}"):
                if not file.with_name("index_metadata.pickle").exists():
                    file.write_bytes(bytes(file.stat().st_size))

    def close(self) -> None:
        with self.lock:
            if self._client:
                self._client.close()
                self._client, self._collections = None, {}
                self._ownership.release()

    def _discard(self, error: Exception) -> None:
        logger.warning("The vector index is damaged (%s), and will be rebuilt.", type(error).__name__)
        self._state_file.unlink(missing_ok=True)
        self.close()

    def _collection(self, name: str) -> Any:
        if name not in self._collections:
            self._collections[name] = self._client.get_or_create_collection(
                name, embedding_function=None, configuration={"hnsw": {"space": "ip"}}
            )
        return self._collections[name]

    def _open(self) -> bool:
        if self._client and self._state_is_kept():
            return True
        self.close()
        try:
            self._ownership.acquire(blocking=False)
        except Timeout:
            return False
        import chromadb  # Takes a second, which small stores and other processes are spared.
        from chromadb.config import Settings

        self._indexed = self._read_state()
        if not self._indexed:
            shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(exist_ok=True, mode=0o700)
        self._client = chromadb.PersistentClient(self._folder, Settings(anonymized_telemetry=False))
        return True

    def _state_is_kept(self) -> bool:
        """False if someone has deleted the folder from under the open index."""
        return (self._state_file if self._indexed else self._folder).exists()

    def _read_state(self) -> dict[str, int]:
        try:
            state = json.loads(self._state_file.read_text())
            # Chroma cannot open a path again in a process where it has once failed to.
            with closing(sqlite3.connect(self._folder / "chroma.sqlite3")) as catalogue:
                catalogue.execute("SELECT count(*) FROM collections")
            return dict(state["indexed"]) if state["identity"] == self._identity else {}
        except (OSError, ValueError, KeyError, TypeError, sqlite3.Error):
            return {}

    def _save_state(self) -> None:
        self._state_file.write_text(json.dumps({"identity": self._identity, "indexed": self._indexed}))
