"""Chroma itself. It runs in a child process, which never sees text and so cannot leave any in a file."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from memory.types import Vectors

# Chroma's own ef_construction of 100 takes twice as long to build, and finds 99% of the nearest, not 98%.
HNSW = {"space": "ip", "ef_construction": 48}


class ChromaClient:
    def __init__(self, folder: Path, existing: Iterable[str]) -> None:
        import chromadb  # Takes a second, which the parent is spared.
        from chromadb.config import Settings

        self._client: Any = chromadb.PersistentClient(folder, Settings(anonymized_telemetry=False))
        self._collections = {
            name: self._client.get_collection(name, embedding_function=None) for name in existing
        }
        for collection in self._collections.values():
            collection.get(limit=1, include=["embeddings"])  # Loads it now, and not during a question.

    def query(self, name: str, vector: Vectors, limit: int) -> list[int]:
        found = self._collections[name].query(query_embeddings=vector[None], n_results=limit, include=[])
        return [int(id_) for id_ in found["ids"][0]]

    def add(self, name: str, ids: Sequence[int], vectors: Vectors) -> None:
        if name not in self._collections:
            self._collections[name] = self._client.create_collection(
                name, embedding_function=None, configuration={"hnsw": HNSW}
            )
        self._collections[name].upsert(ids=list(map(str, ids)), embeddings=vectors)

    def drop(self, name: str, ids: Sequence[int]) -> None:
        self._collections[name].delete(ids=list(map(str, ids)))

    def close(self) -> None:
        self._collections.clear()
        self._client.close()
