"""A small cross-encoder with a trained adapter, which reads a question and a message together."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from memory.types import Vectors
from writer.encoders.adapted import OnDemand, load_adapted
from writer.encoders.embedder import pooled_states

ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
WEIGHTS = Path(__file__).parent / "weights/reader.npz"
MOST_TOKENS = 160
WITHOUT = "Answers are ranked without the reader."


class CrossEncoder:
    def __init__(self, path: Path = WEIGHTS) -> None:
        self._encoder = OnDemand(lambda: load_adapted(ENCODER, path, MOST_TOKENS), WITHOUT)

    def read(self, query: str, passages: Sequence[str]) -> Vectors:
        encoder = self._encoder.get()
        encodings = [encoder.tokenizer.encode(query, passage) for passage in passages]
        first = pooled_states(encoder.session, encodings, lambda states: states[0])
        return encoder.head("head", np.tanh(encoder.head("pooler.dense", first)))
