"""What a model makes of a question or a message, in the form that advice needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from memory.advice.facets import Facet
from memory.types import Vectors

if TYPE_CHECKING:
    from memory.advice.skimmer import Skimmer

ADVICE = "advice"  # "Where should we eat?"
NEEDS = "needs"  # "Anything Kai can't eat?"
DETAIL = "detail"  # "Can Kai eat nuts?"
NEED = "need"  # It is a need of some facet, which is easier to tell than of which.
CHANGE = "change"  # The statement replaces an earlier one.
PRIVATE = "private"  # The word is nobody else's business.
KINDS = (ADVICE, NEEDS, DETAIL)
LABELS = {
    "requests": (*Facet, *KINDS),
    "statements": (*Facet, CHANGE, NEED),
    "tokens": (*Facet, PRIVATE, NEED),
}
ANYONE = "Sam"  # Stands for every name in a question.
Probabilities = Mapping[str, float]


@dataclass(frozen=True, eq=False)
class Judgement:
    """How likely a text is to state a need of each facet, and each token to be part of it or private."""

    probabilities: Probabilities
    starts: Sequence[int]  # Of the tokens, in the text.
    tokens: Vectors

    def within(self, start: int, end: int, label: str) -> Vectors:
        rows = slice(*np.searchsorted(self.starts, (start, end)))
        return self.tokens[rows, LABELS["tokens"].index(label)]


class Judge(Protocol):
    def skimmer(self, embedder: str) -> "Skimmer": ...

    def request(self, question: str) -> Probabilities: ...

    def statements(self, texts: Sequence[str]) -> list[Judgement]: ...


def to_probabilities(logits: Vectors) -> Vectors:
    return np.asarray((1 + np.tanh(logits / 2)) / 2, dtype=np.float32)
