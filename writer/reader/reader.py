"""A small cross-encoder with a trained adapter, which reads a question and a message together."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from memory.errors import SaysoError
from memory.types import Vectors
from memory.writing.job import Item
from writer.embedder import load_tokenizer, onnx_session, pooled_states
from writer.saliency.filter import SaliencyFilter

logger = logging.getLogger(__name__)

ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
WEIGHTS = Path(__file__).with_name("weights.npz")
MOST_TOKENS = 160
RETRY_SECONDS = 600  # Or every question would wait for a download to fail.

Part = TypeVar("Part")


class CrossEncoder:
    def __init__(self, path: Path = WEIGHTS) -> None:
        self._path = path
        self._loading = threading.Lock()
        self._failure: tuple[SaysoError, float] | None = None

    @cached_property
    def _parts(self) -> tuple[Any, Any, dict[str, Vectors]]:
        from writer.models.bert import load_bert, to_onnx  # Commands that ask nothing are spared onnx.

        config, weights = load_bert(ENCODER)
        with np.load(self._path) as stored:
            trained = {name: stored[name].astype(np.float32) for name in stored}
        for layer in (name.removesuffix(".up") for name in trained if name.endswith(".up")):
            weights[f"{layer}.weight"] += trained[f"{layer}.up"] @ trained[f"{layer}.down"]
        head = {name: one for name, one in (weights | trained).items() if name.startswith(("pooler", "head"))}
        return load_tokenizer(ENCODER, MOST_TOKENS), onnx_session(to_onnx(config, weights)), head

    @cached_property
    def _filter(self) -> SaliencyFilter:
        return SaliencyFilter()  # Always the shipped one, whose odds the scorers were fitted to.

    def _loaded(self, load: Callable[[], Part]) -> Part:
        with self._loading:
            if self._failure and time.monotonic() < self._failure[1]:
                raise SaysoError(str(self._failure[0]))
            try:
                return load()
            except SaysoError as error:
                logger.warning("Answers are ranked without the reader. %s", error)
                self._failure = error, time.monotonic() + RETRY_SECONDS
                raise

    def read(self, query: str, passages: Sequence[str]) -> Vectors:
        tokenizer, session, head = self._loaded(lambda: self._parts)
        encodings = [tokenizer.encode(query, passage) for passage in passages]
        first = pooled_states(session, encodings, lambda states: states[0])
        pooled = np.tanh(first @ head["pooler.dense.weight"].T + head["pooler.dense.bias"])
        return np.asarray(pooled @ head["head.weight"].T + head["head.bias"], dtype=np.float32)

    def kinds(self, items: Sequence[Item]) -> Vectors:
        saliency = self._loaded(lambda: self._filter)
        return np.array([list(saliency.read(item).odds.values()) for item in items], dtype=np.float32)
