"""Training advice's skimmer and judge."""

import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from memory.advice import skimmer
from memory.advice.facets import Facet
from memory.advice.judgement import LABELS
from memory.language.text import commonness, content_words
from memory.types import Embedder, Vectors
from writer.encoders import advice_judge as judge
from writer.training import advice_texts as texts
from writer.training.advice_judge import train_judge
from writer.training.advice_texts import Example
from writer.training.saving import save_weights

EPOCHS = 4
TALK_PER_EPOCH = 700
REHEARSED = 0.3  # The share of the other examples in each epoch of a touch-up.
TERMS = 12
WORD_SCALE = 0.2  # Of a phrase's feature, beside a unit vector.
LOOSENESS = 10.0  # The inverse of the penalty on weights.
Epoch = dict[str, list[Example]]


def epochs(count: int, share: float = 1.0) -> list[Epoch]:
    """Each has the hard examples and a share of the rest, combined afresh, and some ordinary talk."""
    chance = random.Random(0)
    # Only the examples in passing have their clauses marked, so they count twice.
    written = texts.read_examples("statements", "in_passing", "in_passing", "development")
    asked = texts.read_examples("requests")
    hard, hard_asked = texts.read_examples("hard_statements"), texts.read_examples("hard_requests")
    talk, questions, names = texts.work_talk(), texts.ordinary_questions(), texts.first_names()

    def some(examples: Sequence[Example], most: int) -> list[Example]:
        return chance.sample(examples, int(share * most))

    return [
        {
            "statements": texts.statements(hard + some(written, len(written)), talk, names, chance)
            + some(talk, TALK_PER_EPOCH),
            "requests": texts.requests(hard_asked + some(asked, len(asked)), chance)
            + some(questions, len(questions) * 2 // 3),
        }
        for _ in range(count)
    ]


def fit(name: str, examples: Sequence[Example], vectors: Vectors) -> dict[str, Any]:
    counter = CountVectorizer(analyzer=skimmer.phrases, min_df=3)
    features = sparse.hstack([vectors, WORD_SCALE * counter.fit_transform(one.text for one in examples)])
    fitted = [
        LogisticRegression(C=LOOSENESS, solver="liblinear", intercept_scaling=5, random_state=0).fit(
            features, [one.has(label) for one in examples]
        )
        for label in LABELS[name]
    ]
    meaning, words = np.split(np.array([one.coef_[0] for one in fitted]).T, [vectors.shape[1]])
    parts = {"meaning": meaning, "words": WORD_SCALE * words, "bias": [one.intercept_[0] for one in fitted]}
    halved = {f"{name}.{part}": np.array(values, dtype=np.float16) for part, values in parts.items()}
    return {**halved, f"{name}.phrases": counter.get_feature_names_out().astype(str)}


def searches(examples: Sequence[Example], vectors: Vectors) -> dict[str, Any]:
    """For each facet, its mean vector, and the uncommon words that most set it apart."""
    everywhere = Counter(word for one in examples for word in content_words(one.text))
    found: dict[str, Any] = {}
    for facet in Facet:
        rows = [row for row, one in enumerate(examples) if facet in one.labels]
        probe = vectors[rows].mean(axis=0) - vectors.mean(axis=0)
        said = (word for row in rows for word in content_words(examples[row].text))
        counts = Counter(word for word in said if commonness(word) < 4.6)
        terms = sorted(counts, key=lambda word: -counts[word] / (everywhere[word] + 4))[:TERMS]
        found |= {f"probe.{facet}": probe / np.linalg.norm(probe), f"terms.{facet}": np.array(terms)}
    return found


def train_skimmer(epoch: Epoch, embedder: Embedder) -> dict[str, Any]:
    vectors = {name: embedder.embed([one.text for one in examples]) for name, examples in epoch.items()}
    weights = {"embedder": embedder.name, **searches(epoch["statements"], vectors["statements"])}
    for name, examples in epoch.items():
        weights |= fit(name, examples, vectors[name])
    return weights


def train_advice(out: Path, embedder: Embedder, *, touch_up: bool) -> None:
    skimming = train_skimmer(epochs(1)[0], embedder)
    if touch_up:
        with np.load(judge.WEIGHTS) as shipped:
            judging = train_judge(epochs(EPOCHS, REHEARSED), skimming, dict(shipped))
    else:
        judging = train_judge(epochs(EPOCHS), skimming)
    save_weights(out / judge.SKIMMER_WEIGHTS.name, skimming)
    save_weights(out / judge.WEIGHTS.name, judging)
