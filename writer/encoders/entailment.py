"""A small cross-encoder that says whether one text follows from another. It knows English only."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from memory.types import Vectors
from writer.encoders.adapted import OnDemand, load_adapted
from writer.encoders.embedder import pooled_states

ENCODER = "cross-encoder/nli-MiniLM2-L6-H768"
WEIGHTS = Path(__file__).parent / "weights/entailment.npz"
MOST_TOKENS = 512
CONTRADICTED, ENTAILED, NEUTRAL = range(3)  # The published model's order.
WITHOUT = "Meaning cannot be checked, so people are quoted instead."


class Entailment:
    def __init__(self, path: Path | None = None) -> None:
        """With no adapter, it is the published model."""
        self._encoder = OnDemand(lambda: load_adapted(ENCODER, path, MOST_TOKENS), WITHOUT)

    def judge(self, pairs: Sequence[tuple[str, str]]) -> Vectors:
        """A row of (entailed, contradicted) probabilities for each (premise, hypothesis).

        Both are 0 for a pair that is too long to read whole. Raises `SaysoError` without the encoder.
        """
        if not pairs:
            return np.zeros((0, 2), np.float32)
        encoder = self._encoder.get()
        encoder.tokenizer.encode_special_tokens = True  # A typed "</s>" must not end the premise.
        encodings = [encoder.tokenizer.encode(*pair) for pair in pairs]
        first = pooled_states(encoder.session, encodings, lambda states: states[0])
        odds = np.exp(encoder.head("head", np.tanh(encoder.head("pooler.dense", first))))
        whole = np.array([[len(one) < MOST_TOKENS] for one in encodings])
        return np.asarray(whole * odds[:, [ENTAILED, CONTRADICTED]] / odds.sum(axis=1)[:, None], np.float32)
