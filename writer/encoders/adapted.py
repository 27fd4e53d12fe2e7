"""A published encoder with a trained adapter, loaded on first use."""

import logging
import marshal
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from memory.errors import SaysoError
from memory.storage.cache import cached, stamp
from memory.types import Vectors
from writer.encoders.embedder import load_tokenizer
from writer.encoders.graphs import load_graph

logger = logging.getLogger(__name__)

BASE = "base"
RETRY_SECONDS = 600  # Or every question would wait for a download to fail.

Part = TypeVar("Part")


@dataclass(frozen=True)
class AdaptedEncoder:
    tokenizer: Any
    session: Any
    heads: dict[str, Vectors]

    def head(self, name: str, states: Vectors) -> Vectors:
        return np.asarray(states @ self.heads[f"{name}.weight"].T + self.heads[f"{name}.bias"], np.float32)


def base_of(path: Path) -> str:
    """The published encoder that a weights file says it adapts."""
    with np.load(path) as stored:
        return str(stored[BASE])


def read_weights(path: Path) -> dict[str, Vectors]:
    return {name: one.copy() for name, one in _unpacked(path, stamp(path)).items()}


@lru_cache(maxsize=12)
def _unpacked(path: Path, version: str) -> dict[str, Vectors]:
    """Each store that is opened reads the same files again, and an evaluation opens hundreds."""

    def write(folder: Path) -> None:
        with np.load(path) as stored:
            unpacked = {name: stored[name].astype(np.float32) for name in stored if name != BASE}
        table = {name: (one.shape, one.tobytes()) for name, one in unpacked.items()}
        (folder / "table").write_bytes(marshal.dumps(table))

    def read(folder: Path) -> dict[str, Vectors]:
        table = marshal.loads((folder / "table").read_bytes())
        return {name: np.frombuffer(data, np.float32).reshape(shape) for name, (shape, data) in table.items()}

    return cached(f"weights-{path.stem}", [path.read_bytes()], write, read)


def load_adapted(repository: str, adapter: Path | None, most_tokens: int) -> AdaptedEncoder:
    session, heads = load_graph(repository, adapter)
    return AdaptedEncoder(load_tokenizer(repository, most_tokens), session, heads)


class OnDemand(Generic[Part]):
    """Loads once. A failure is logged with its consequence, and raised again for a while."""

    def __init__(self, load: Callable[[], Part], consequence: str) -> None:
        self._load, self._consequence = load, consequence
        self._loading = threading.Lock()
        self._part: Part | None = None
        self._failure: tuple[SaysoError, float] | None = None

    def get(self) -> Part:
        with self._loading:
            if self._failure and time.monotonic() < self._failure[1]:
                raise SaysoError(str(self._failure[0]))
            if self._part is None:
                try:
                    self._part = self._load()
                except SaysoError as error:
                    logger.warning("%s %s", self._consequence, error)
                    self._failure = error, time.monotonic() + RETRY_SECONDS
                    raise
            return self._part
