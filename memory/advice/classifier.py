"""Linear classifiers: which facet a statement is a need about, and which plan a request is for.

`python -m writer.training.advice` trains them. Their vectors are one embedder's, so with any other
the words alone decide.
"""

import zlib
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from memory.advice import cues
from memory.advice.facets import WORDS, Facet
from memory.advice.requests import Plan
from memory.text import commonness, words
from memory.types import Vectors

WEIGHTS = Path(__file__).with_name("weights.npz")
FACETS = tuple(Facet)  # The columns of a statement's odds. One more follows, for no need at all.
PLANS = tuple(Plan)
PHRASE_BUCKETS = 512
EVERYDAY = 5.0  # Zipf frequency.
_CUES = (cues.SELF, cues.FIRM, cues.SOFT, cues.HABIT, cues.PAST, cues.JOKE, cues.PROMISE, cues.TEAM)


def word_features(texts: Sequence[str]) -> Vectors:
    rows = []
    for text in texts:
        named = [bool(WORDS[facet].search(text)) for facet in FACETS]
        cued = [bool(cue.search(text)) for cue in _CUES]
        own, firm, soft, habit = cued[:4]
        personal = own and (firm or soft or habit)
        rows.append([*named, *(one and personal for one in named), *cued, personal, True])
    return np.hstack([np.array(rows, dtype=np.float32), np.array(list(map(_phrasing, texts)))])


def _phrasing(text: str) -> Vectors:
    """Its everyday words and their pairs. A vector has the subject, and blurs "I can't eat" into "I ate"."""
    shape = ["^", *(word if commonness(word) >= EVERYDAY else "_" for word in words(text))]
    row = np.zeros(PHRASE_BUCKETS, dtype=np.float32)
    for phrase in (*shape, *map(" ".join, pairwise(shape))):
        row[zlib.crc32(phrase.encode()) % PHRASE_BUCKETS] = 0.5
    return row


class Classifier:
    def __init__(self, weights: Mapping[str, Any], embedder: str) -> None:
        self._weights = weights
        self.reads_meaning = str(weights["embedder"]) == embedder

    def facet_odds(self, texts: Sequence[str], vectors: Vectors) -> Vectors:
        """For each text, the odds of each facet. The rest, up to 1, is the odds that it states no need."""
        features = word_features(texts)
        if self.reads_meaning:
            return _softmax(np.hstack([vectors, features]) @ self._weights["statements"])[:, :-1]
        return _softmax(features @ self._weights["statement_words"])[:, :-1]

    def plan(self, vector: Vectors) -> Plan:
        return PLANS[int(np.argmax(vector @ self._weights["requests"]))] if self.reads_meaning else Plan.OTHER

    def probe(self, facet: Facet) -> Vectors:
        """A vector to search by. "Where for dinner?" is nothing like "I'm coeliac", and this is."""
        return np.asarray(self._weights["probes"][FACETS.index(facet)], dtype=np.float32)


@cache
def shipped_classifier(embedder: str) -> Classifier:
    with np.load(WEIGHTS) as stored:
        return Classifier(dict(stored), embedder)


def _softmax(logits: Vectors) -> Vectors:
    raised = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(raised / raised.sum(axis=1, keepdims=True), dtype=np.float32)
