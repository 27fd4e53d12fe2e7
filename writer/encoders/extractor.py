"""A published encoder that points at the words which answer a question, or at none. It knows English only."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from writer.encoders.adapted import OnDemand, load_adapted
from writer.encoders.embedder import each_alone, token_states

ENCODER = "deepset/tinyroberta-squad2"
MOST_TOKENS = 224
LONGEST_ANSWER = 30  # Tokens.
WITHOUT = "Answers are not checked for the detail that was asked for."


class Extract(NamedTuple):
    words: str
    margin: float  # Log-odds, against there being no answer.


class Extractor:
    def __init__(self) -> None:
        self._encoder = OnDemand(lambda: load_adapted(ENCODER, None, MOST_TOKENS), WITHOUT)

    def extract(self, question: str, passages: Sequence[str]) -> list[Extract]:
        encoder = self._encoder.get()
        encoder.tokenizer.encode_special_tokens = True  # A typed "</s>" must not end the question.

        def best_in(passage: str) -> Extract:
            encoding: Any = encoder.tokenizer.encode(question, passage)
            starts, ends = encoder.head("head", token_states(encoder.session, encoding)).T
            own = [at for at, part in enumerate(encoding.sequence_ids) if part == 1] or [0]
            allowed = np.tril(np.triu(np.ones((len(own), len(own)), bool)), LONGEST_ANSWER)
            spans = np.where(allowed, starts[own, None] + ends[own], -np.inf)
            first, last = (encoding.offsets[own[at]] for at in divmod(int(spans.argmax()), len(own)))
            return Extract(passage[first[0] : last[1]], float(spans.max() - starts[0] - ends[0]))

        return each_alone(best_in, passages)
