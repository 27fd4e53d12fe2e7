"""Chroma itself. It runs in a child process, which never sees text and so cannot leave any in a file."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from memory.types import Vectors

# Chroma's own ef_construction of 100 takes twice as long to build, and finds 99% of the nearest, not 98%.
HNSW = {"space": "ip", "ef_construction": 48}
SAME_WITHIN = 0.005  # Of a cosine, which leaves room for float16.
NUDGE, TWIN_WITHIN = 0.02, 0.1


class Inspection(NamedTuple):
    altered: set[int]  # Ids that are missing, or have another vector.
    unreachable: set[int]  # Ids for whose own vector a search finds nothing like it.


class ChromaClient:
    def __init__(self, folder: Path, existing: Iterable[str]) -> None:
        import chromadb  # Takes a second, which the parent is spared.
        from chromadb.config import Settings

        self._client: Any = chromadb.PersistentClient(folder, Settings(anonymized_telemetry=False))
        self._collections: dict[str, Any] = {
            name: self._client.get_collection(name, embedding_function=None) for name in existing
        }
        for collection in self._collections.values():
            collection.get(limit=1, include=["embeddings"])  # Loads it now, and not during a question.

    def query(self, name: str, vector: Vectors, limit: int) -> dict[int, float]:
        found = self._collections[name].query(vector[None], n_results=limit, include=["distances"])
        return {int(id_): 1 - far for id_, far in zip(found["ids"][0], found["distances"][0], strict=True)}

    def inspect(self, name: str, ids: Sequence[int], vectors: Vectors) -> Inspection:
        collection, vectors = self._collections[name], nudged(ids, vectors)
        held = collection.get(list(map(str, ids)), include=["embeddings"])
        by_id = dict(zip(map(int, held["ids"]), held["embeddings"], strict=True))
        nearest = collection.query(vectors, n_results=1, include=["distances"])["distances"]
        rows = list(zip(ids, vectors, nearest, strict=True))
        return Inspection(
            {id_ for id_, vector, _ in rows if not np.allclose(by_id.get(id_, np.nan), vector, atol=1e-6)},
            # A twin will do. Among a hundred nearly equal alerts, a sound index often finds another.
            {id_ for id_, _, found in rows if not (found and abs(found[0]) < TWIN_WITHIN)},
        )

    def add(self, name: str, ids: Sequence[int], vectors: Vectors) -> None:
        if name not in self._collections:
            self._collections[name] = self._client.create_collection(
                name, embedding_function=None, configuration={"hnsw": HNSW}
            )
        self._collections[name].upsert(ids=list(map(str, ids)), embeddings=nudged(ids, vectors))

    def drop(self, name: str, ids: Sequence[int]) -> None:
        self._collections[name].delete(ids=list(map(str, ids)))

    def close(self) -> None:
        self._collections.clear()
        self._client.close()


def nudged(ids: Sequence[int], vectors: Vectors) -> Vectors:
    """Each vector moved a little, in a way that its id fixes.

    Hundreds of equal ones, such as "ok", link only to each other, and a search that reaches them stays there.
    """
    directions, numbers = _directions(vectors.shape[1]), np.array(ids)
    noise = directions[numbers % 1021] + directions[1021 + numbers % 1019]
    moved = vectors + NUDGE * noise / np.linalg.norm(noise, axis=1, keepdims=True)
    result: Vectors = moved / np.linalg.norm(moved, axis=1, keepdims=True)
    return result


@cache
def _directions(size: int) -> Vectors:
    return np.random.default_rng(0).standard_normal((1021 + 1019, size), np.float32)
