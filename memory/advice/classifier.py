"""Two small networks: what a question asks for, and what a statement is a need about.

`python -m writer.training.advice` trains them. They read a text's vector and its words. The vectors are
one embedder's, so with any other the words alone decide.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from memory.advice.facets import Facet
from memory.text import commonness, stem, words
from memory.types import Vectors

WEIGHTS = Path(__file__).with_name("weights.npz")
CHANGE = "change"  # The statement replaces an earlier one.
ADVICE = "advice"  # "Where should we eat?"
NEEDS = "needs"  # "Anything Kai can't eat?"
DETAIL = "detail"  # "Can Kai eat nuts?"
LABELS = {"statements": (*Facet, CHANGE), "requests": (*Facet, ADVICE, NEEDS, DETAIL)}
ANYONE = "Sam"  # Stands for every name in a question.
EVERYDAY = 5.0  # Zipf frequency.
LONGEST = 80  # Words.
Odds = Mapping[str, float]


def phrases(text: str) -> set[str]:
    """Stems, and pairs of everyday words. A vector has the subject, and blurs "I can't eat" into "I ate"."""
    said = words(text)[:LONGEST]
    shape = ["^", *(word if commonness(word) >= EVERYDAY else "_" for word in said), "$"]
    return {one.replace("'", "") for one in (*map(stem, said), *map(" ".join, pairwise(shape)))}


def word_features(texts: Sequence[str], columns: Mapping[str, int]) -> Vectors:
    table = np.zeros((len(texts), len(columns)), dtype=np.float32)
    for row, found in zip(table, map(phrases, texts), strict=True):
        row[[columns[one] for one in found if one in columns]] = max(len(found) / 2, 4) ** -0.25
    return table


class Classifier:
    def __init__(self, weights: Mapping[str, Any], embedder: str) -> None:
        self._weights = weights
        self.reads_meaning = str(weights["embedder"]) == embedder
        self._columns = {
            network: {str(phrase): at for at, phrase in enumerate(weights[f"{network}.phrases"])}
            for network in LABELS
        }

    def statements(self, texts: Sequence[str], vectors: Vectors) -> list[Odds]:
        return self._run("statements", texts, vectors)

    def request(self, text: str, vector: Vectors) -> Odds:
        return self._run("requests", [text], vector[None])[0]

    def probe(self, facet: Facet) -> Vectors:
        """A vector to search by. "Where for dinner?" is nothing like "I'm coeliac", and this is."""
        return np.asarray(self._weights[f"probe.{facet}"], dtype=np.float32)

    def terms(self, facet: Facet) -> list[str]:
        """Words to search by."""
        return list(map(str, self._weights[f"terms.{facet}"]))

    def _run(self, network: str, texts: Sequence[str], vectors: Vectors) -> list[Odds]:
        def part(name: str) -> Any:
            return self._weights[f"{network}.{name}"]

        hidden = word_features(texts, self._columns[network]) @ part("words") + part("hidden_bias")
        if self.reads_meaning:
            hidden += vectors @ part("meaning")
        odds = (1 + np.tanh((np.maximum(hidden, 0) @ part("out") + part("bias")) / 2)) / 2
        return [dict(zip(LABELS[network], row, strict=True)) for row in odds.tolist()]


@cache
def shipped_classifier(embedder: str) -> Classifier:
    with np.load(WEIGHTS) as stored:
        weights = {
            name: one.astype(np.float32) if one.dtype == np.float16 else one for name, one in stored.items()
        }
    return Classifier(weights, embedder)
