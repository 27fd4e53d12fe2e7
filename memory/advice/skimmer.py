"""A linear first look at a text's vector and words, which spares the judge most questions and messages.

The vectors are one embedder's, so with any other the words alone decide.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from memory.advice.facets import Facet
from memory.advice.judgement import KINDS, LABELS, Probabilities, to_probabilities
from memory.language.text import commonness, stem, words
from memory.types import Vectors

EVERYDAY = 5.0  # Zipf frequency.
LONGEST = 80  # Words.
WORTH_READING = 0.004  # A probability.


def phrases(text: str) -> set[str]:
    """Stems, and pairs of everyday words. A vector has the subject, and blurs "I can't eat" into "I ate"."""
    said = words(text)[:LONGEST]
    shape = ["^", *(word if commonness(word) >= EVERYDAY else "_" for word in said), "$"]
    return {one.replace("'", "") for one in (*map(stem, said), *map(" ".join, pairwise(shape)))}


class Skimmer:
    def __init__(self, weights: Mapping[str, Any], embedder: str) -> None:
        self._weights = weights
        self.reads_meaning = str(weights["embedder"]) == embedder
        # Words alone put texts in order, but their probabilities mean little.
        self.worth_reading = WORTH_READING if self.reads_meaning else 0.0
        self._rows = {
            name: {str(phrase): at for at, phrase in enumerate(weights[f"{name}.phrases"])}
            for name in ("requests", "statements")
        }

    def statements(self, texts: Sequence[str], vectors: Vectors) -> list[Probabilities]:
        return self._run("statements", texts, vectors)

    def asks(self, question: str, vector: Vectors) -> float | None:
        """The probability that a profile could help with a question. Words alone cannot say."""
        [probabilities] = self._run("requests", [question], vector[None])
        return sum(probabilities[kind] for kind in KINDS) if self.reads_meaning else None

    def probe(self, facet: Facet) -> Vectors:
        """A vector to search by. "Where for dinner?" is nothing like "I'm coeliac", and this is."""
        return np.asarray(self._weights[f"probe.{facet}"], dtype=np.float32)

    def terms(self, facet: Facet) -> list[str]:
        """Words to search by."""
        return list(map(str, self._weights[f"terms.{facet}"]))

    def _run(self, name: str, texts: Sequence[str], vectors: Vectors) -> list[Probabilities]:
        rows, table = self._rows[name], self._weights[f"{name}.words"]
        known = [[rows[one] for one in phrases(text) if one in rows] for text in texts]
        logits = np.array([table[one].sum(axis=0) for one in known]) + self._weights[f"{name}.bias"]
        if self.reads_meaning:
            logits += vectors @ self._weights[f"{name}.meaning"]
        return [dict(zip(LABELS[name], row, strict=True)) for row in to_probabilities(logits).tolist()]
