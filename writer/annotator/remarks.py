"""An encoder that is tuned for the screen alone. It hears the hints and asides that likeness misses."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from memory.chat.screening import SOMEONE_ELSE
from memory.types import Vectors
from writer.annotator.encoder import to_input
from writer.encoders.adapted import load_adapted
from writer.encoders.embedder import pooled_states

ENCODER = "sentence-transformers/all-MiniLM-L12-v2"
WEIGHTS = Path(__file__).parents[1] / "encoders/weights/remarks.npz"
MOST_TOKENS = 96
SURE = 4  # The logit that training aims for.
_SPOKEN_OF = "John"  # Another name than that of whoever is spoken to.


def to_text(passage: str) -> str:
    return to_input(passage.replace(SOMEONE_ELSE, _SPOKEN_OF))


class RemarkEncoder:
    def __init__(self, path: Path = WEIGHTS) -> None:
        self._encoder = load_adapted(ENCODER, path, MOST_TOKENS)

    def scores(self, passages: Sequence[str]) -> Vectors:
        """The screen's four scores for each, from about -1 to 1."""
        encoder = self._encoder
        encodings = [encoder.tokenizer.encode(to_text(one)) for one in passages]
        means = pooled_states(encoder.session, encodings, lambda states: states.mean(axis=0))
        return encoder.head("head", means) / np.float32(SURE)
