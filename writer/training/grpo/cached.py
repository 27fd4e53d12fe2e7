"""The small encoders, remembering their results, since every rollout reads the same messages."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from memory.query.reading import Reader
from memory.types import Embedder, Vectors
from memory.writing.job import Item
from writer.encoders.saliency import Saliency, SaliencyFilter, to_pair

KEPT = 20_000


class CachedEmbedder:
    def __init__(self, embedder: Embedder) -> None:
        self.name = embedder.name
        self._vector = lru_cache(KEPT)(lambda text: embedder.embed([text])[0])

    def embed(self, texts: Sequence[str]) -> Vectors:
        return np.array([self._vector(text) for text in texts])


class CachedReader:
    def __init__(self, reader: Reader) -> None:
        self._scores = lru_cache(KEPT)(lambda query, passage: reader.read(query, [passage])[0])
        self._kinds = reader.kinds

    def read(self, query: str, passages: Sequence[str]) -> Vectors:
        return np.array([self._scores(query, passage) for passage in passages])

    def kinds(self, items: Sequence[Item]) -> Vectors:
        return self._kinds(items)


class CachedFilter(SaliencyFilter):
    def __init__(self) -> None:
        super().__init__()
        self._readings: dict[tuple[str, str], Saliency] = {}

    def read(self, item: Item) -> Saliency:
        if (pair := to_pair(item)) not in self._readings:
            self._readings[pair] = super().read(item)
        return self._readings[pair]


@cache
def shipped_filter() -> CachedFilter:
    return CachedFilter()
