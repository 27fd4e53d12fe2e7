"""The Chroma index: ids and vectors only, owned by one process, and safe to throw away."""

import json
import logging
import shutil
import threading
from collections.abc import Sequence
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
        self._lock = threading.RLock()
        self._client: Any = None
        self._collections: dict[str, Any] = {}
        self._indexed: dict[str, int] = {}

    def indexed_until(self, name: str) -> int | None:
        with self._lock:
            return self._indexed.get(name, 0) if self._open() else None

    def query(self, name: str, vector: Vectors, limit: int) -> tuple[list[int], int] | None:
        """The nearest ids, and the last id that the index holds."""
        with self._lock:
            if not self.indexed_until(name):
                return None
            found = self._collection(name).query(query_embeddings=vector[None], n_results=limit, include=[])
            return [int(id_) for id_ in found["ids"][0]], self._indexed[name]

    def change(
        self, name: str, added: Sequence[int], vectors: Vectors | None, dropped: Sequence[int]
    ) -> None:
        with self._lock:
            # An index killed mid-write can crash whoever opens it. With no state file it is rebuilt instead.
            self._state_file.unlink(missing_ok=True)
            collection = self._collection(name)
            if added:
                collection.upsert(ids=list(map(str, added)), embeddings=vectors)
                self._indexed[name] = max(added)
            if dropped:
                collection.delete(ids=list(map(str, dropped)))
            self._save_state()

    def close(self) -> None:
        with self._lock:
            if self._client:
                self._client.close()
                self._client, self._collections = None, {}
                self._ownership.release()

    def _collection(self, name: str) -> Any:
        if name not in self._collections:
            self._collections[name] = self._client.get_or_create_collection(
                name, embedding_function=None, configuration={"hnsw": {"space": "ip"}}
            )
        return self._collections[name]

    def _open(self) -> bool:
        if self._client:
            return True
        try:
            self._ownership.acquire(blocking=False)
        except Timeout:
            return False
        import chromadb  # Takes a second, which small stores and other processes are spared.

        self._indexed = self._read_state()
        if not self._indexed:
            shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(exist_ok=True, mode=0o700)
        self._client = chromadb.PersistentClient(self._folder, chromadb.Settings(anonymized_telemetry=False))
        return True

    def _read_state(self) -> dict[str, int]:
        try:
            state = json.loads(self._state_file.read_text())
            return dict(state["indexed"]) if state["identity"] == self._identity else {}
        except (OSError, ValueError, KeyError, TypeError):
            return {}

    def _save_state(self) -> None:
        self._state_file.write_text(json.dumps({"identity": self._identity, "indexed": self._indexed}))
