"""Sentence embeddings on onnxruntime."""

import json
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from tokenizers import Tokenizer

from memory.errors import SaysoError
from memory.types import Vectors
from writer.encoders.graphs import load_graph, onnx_session
from writer.models.hub import CHECKPOINT, MissingFileError, fetch_file, on_disk, own_folder

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
WEIGHTS = "onnx/model_quantized.onnx"
MOST_TOKENS = 256
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREADS = min(_CORES, 8)

Result = TypeVar("Result")


def load_tokenizer(repository: str, most_tokens: int) -> Any:
    tokenizer = Tokenizer.from_file(str(fetch_file(repository, "tokenizer.json")))
    tokenizer.enable_truncation(most_tokens)
    tokenizer.no_padding()
    return tokenizer


def token_states(session: Any, encoding: Any) -> Vectors:
    """Run an encoder over one tokenised text."""
    columns = {
        "input_ids": encoding.ids,
        "attention_mask": encoding.attention_mask,
        "token_type_ids": encoding.type_ids,
    }
    inputs = {port.name: np.array([columns[port.name]], dtype=np.int64) for port in session.get_inputs()}
    return np.asarray(session.run(None, inputs)[0][0], dtype=np.float32)


def each_alone(run: Callable[[Any], Result], encodings: Sequence[Any]) -> list[Result]:
    """A quantised model scales a batch as a whole, so each text runs alone."""
    if len(encodings) < 2 or THREADS == 1:
        return list(map(run, encodings))
    # Threads of its own, so that a question never queues behind an import.
    with ThreadPoolExecutor(THREADS) as threads:
        return list(threads.map(run, encodings))


def pooled_states(session: Any, encodings: Sequence[Any], pooling: Callable[[Vectors], Vectors]) -> Vectors:
    """A vector for each text."""
    return np.array(each_alone(lambda encoding: pooling(token_states(session, encoding)), encodings))


class OnnxEmbedder:
    """Mean-pooled unit vectors from a repository or folder: quantised ONNX weights, or a BERT checkpoint."""

    def __init__(self, name: str = DEFAULT_EMBEDDER) -> None:
        self.name = name
        self._loading = threading.Lock()

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        try:
            session, most_tokens = self._session()
            return load_tokenizer(self.name, most_tokens), session
        except SaysoError:
            raise
        except Exception as error:  # Neither library has an error class of its own.
            if folder := own_folder(self.name):
                raise SaysoError(f"The embedder in {folder} is damaged. Copy it there again.") from error
            # A snapshot holds only links, so it is the whole download that must go.
            folder = fetch_file(self.name, "tokenizer.json").parents[2]
            raise SaysoError(f"The embedder in {folder} is damaged. Delete it, and retry.") from error

    def _session(self) -> tuple[Any, int]:
        """The running graph, and how many tokens to give it."""
        if on_disk(self.name, WEIGHTS) or not on_disk(self.name, CHECKPOINT):
            with suppress(MissingFileError):
                return onnx_session(str(fetch_file(self.name, WEIGHTS))), MOST_TOKENS
        try:
            session, _ = load_graph(self.name)
        except MissingFileError:
            raise SaysoError(
                f"Found no embedder at {self.name}: it needs {WEIGHTS}, or {CHECKPOINT} with config.json. "
                "Check models.embedder."
            ) from None
        config = json.loads(fetch_file(self.name, "config.json").read_bytes())
        return session, min(MOST_TOKENS, config["max_position_embeddings"])

    def embed(self, texts: Sequence[str]) -> Vectors:
        with self._loading:
            tokenizer, session = self._parts
        encodings = tokenizer.encode_batch(list(texts))
        vectors = pooled_states(session, encodings, lambda states: states.mean(axis=0))
        return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True), dtype=np.float32)
