"""Sentence embeddings on onnxruntime."""

import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from memory.errors import SaysoError
from memory.types import Vectors
from writer.models.hub import fetch_file

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
WEIGHTS = "onnx/model_quantized.onnx"
MOST_TOKENS = 256


def onnx_session(model: str | bytes) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    # Idle threads that spin would take the cores from the language model.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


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


class OnnxEmbedder:
    """Mean-pooled unit vectors from a repository or folder with `tokenizer.json` and quantised weights."""

    def __init__(self, name: str = DEFAULT_EMBEDDER) -> None:
        self.name = name
        self._loading = threading.Lock()

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        weights = fetch_file(self.name, WEIGHTS)
        try:
            return load_tokenizer(self.name, MOST_TOKENS), onnx_session(str(weights))
        except SaysoError:
            raise
        except Exception as error:  # Neither library has an error class of its own.
            raise SaysoError(
                f"The embedder in {weights.parent.parent} is damaged. Delete it, and retry."
            ) from error

    def embed(self, texts: Sequence[str]) -> Vectors:
        with self._loading:
            tokenizer, session = self._parts
        # One at a time: a quantised model scales a whole batch together, so a text's vector would
        # depend on its neighbours.
        vectors = np.array(
            [token_states(session, one).mean(axis=0) for one in tokenizer.encode_batch(list(texts))]
        )
        return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True), dtype=np.float32)
