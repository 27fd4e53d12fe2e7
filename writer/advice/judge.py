"""A small encoder with a trained adapter, which says what a question calls for and where a need is stated."""

import logging
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from memory.advice.reading import LABELS, Odds, Reading, to_odds
from memory.errors import SaysoError
from memory.types import Vectors
from writer.embedder import THREADS, load_tokenizer, onnx_session, token_states
from writer.reader.reader import RETRY_SECONDS

logger = logging.getLogger(__name__)

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
WEIGHTS = Path(__file__).with_name("weights.npz")
MOST_TOKENS = 128


class AdviceJudge:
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
        heads = {name: one for name, one in trained.items() if name.startswith("heads.")}
        return load_tokenizer(ENCODER, MOST_TOKENS), onnx_session(to_onnx(config, weights)), heads

    def _loaded(self) -> tuple[Any, Any, dict[str, Vectors]]:
        with self._loading:
            if self._failure and time.monotonic() < self._failure[1]:
                raise SaysoError(str(self._failure[0]))
            try:
                return self._parts
            except SaysoError as error:
                logger.warning("Requests for advice get the ordinary answer. %s", error)
                self._failure = error, time.monotonic() + RETRY_SECONDS
                raise

    def request(self, question: str) -> Odds:
        return self._read("requests", question).odds

    def statements(self, texts: Sequence[str]) -> list[Reading]:
        with ThreadPoolExecutor(THREADS) as threads:
            return list(threads.map(lambda text: self._read("statements", text), texts))

    def _read(self, head: str, text: str) -> Reading:
        tokenizer, session, heads = self._loaded()

        def odds(name: str, states: Vectors) -> Vectors:
            return to_odds(states @ heads[f"heads.{name}.weight"].T + heads[f"heads.{name}.bias"])

        encoding = tokenizer.encode(text)
        states = token_states(session, encoding)
        mean = states.mean(axis=0)
        whole = dict(zip(LABELS[head], odds(head, mean / np.linalg.norm(mean)).tolist(), strict=True))
        return Reading(whole, [start for start, _ in encoding.offsets[1:-1]], odds("tokens", states[1:-1]))
