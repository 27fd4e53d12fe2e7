"""The annotator's encoder, which reads one text at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from memory.language.text import LINK, one_line
from memory.types import Vectors
from writer.annotator.graph import sigmoid
from writer.encoders.adapted import AdaptedEncoder
from writer.encoders.embedder import each_alone, token_states

MOST_TOKENS = 128
LONGEST = 8 * MOST_TOKENS  # Characters.
# The vocabulary has no emoji, and these are votes.
_EMOJI = str.maketrans({"👍": " +1 ", "➕": " +1 ", "👎": " -1 ", "✅": " ok ", "❌": " no ", "💯": " 100% "})


@dataclass(frozen=True)
class Encoded:
    topic: Vectors  # A unit vector, near for texts on one matter.
    cues: Vectors
    offsets: Sequence[tuple[int, int]]  # Of each token, in `to_input` of the text.
    words: Vectors  # For each token, the probability of each kind of word.


def to_input(text: str) -> str:
    return one_line(LINK.sub("link", text[:LONGEST]).translate(_EMOJI))


def encode(encoder: AdaptedEncoder, texts: Sequence[str]) -> list[Encoded]:
    def one(encoding: Any) -> Encoded:
        states = token_states(encoder.session, encoding)
        mean = states.mean(axis=0)
        cues = encoder.head("heads.cues", np.concatenate([states[0], mean]))
        words = sigmoid(encoder.head("heads.words", states[1:-1]))
        return Encoded(mean / np.linalg.norm(mean), cues, encoding.offsets[1:-1], words)

    return each_alone(one, [encoder.tokenizer.encode(to_input(text)) for text in texts])
