"""The small encoders, remembering their results, since training reads the same messages again and again."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from memory.types import Embedder, Vectors
from memory.writing.job import Item
from writer.annotator.annotator import TrainedAnnotator
from writer.encoders.reader import WEIGHTS, CrossEncoder
from writer.encoders.saliency import Saliency, SaliencyFilter, to_pair

KEPT = 100_000


class CachedEmbedder:
    def __init__(self, embedder: Embedder) -> None:
        self.name = embedder.name
        self._vector = lru_cache(KEPT)(lambda text: embedder.embed([text])[0])

    def embed(self, texts: Sequence[str]) -> Vectors:
        return np.array([self._vector(text) for text in texts])


class RememberingAnnotator(TrainedAnnotator):
    most_remembered = 10 * KEPT

    def learn(self, more: Mapping[str, Any]) -> dict[str, Any]:
        """Take on a newly trained network, and return all the weights as they are stored."""
        self.weights = {**self.weights, **{name: one.astype(np.float32) for name, one in more.items()}}
        return {name: one.astype(np.float16) for name, one in self.weights.items()}


class CachedReader(CrossEncoder):
    def __init__(self, path: Path = WEIGHTS) -> None:
        super().__init__(path)
        read = super().read
        self._scores = lru_cache(KEPT)(lambda query, passage: read(query, [passage])[0])

    def read(self, query: str, passages: Sequence[str]) -> Vectors:
        return np.array([self._scores(query, passage) for passage in passages])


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
