"""Training the classifiers behind advice: `python -m writer.training.advice` replaces the shipped weights."""

import json
import random
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from memory.advice import cues
from memory.advice.classifier import FACETS, PLANS, WEIGHTS, word_features
from memory.speech import only_asks, own_words, sentences
from memory.types import Embedder, Vectors
from writer.embedder import OnnxEmbedder

HERE = Path(__file__).parent
NO_NEED = "none"
SMALL_TALK = 6000
SMALL_TALK_WEIGHT = 0.15
MEANING_SCALE = 4.0  # A unit vector's parts are small beside features of 0 and 1.
# Nearly every example holds a listed word. Seen without them too, it teaches the words that no list has.
UNLISTED_WEIGHT = 0.5


def read_examples(name: str) -> list[tuple[str, str]]:
    """(text, label) for each example in a file."""
    examples, label = [], ""
    for line in (HERE / "advice_examples" / name).read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            label = line.strip("[]")
        elif label:
            examples += [(text.strip(), label) for text in line.split("|")]
    return examples


def small_talk() -> list[str]:
    """Sentences of the bundled chats, from messages that say nothing lasting of any person."""
    found = []
    for folder in sorted((HERE / "chats").iterdir()):
        records, messages = (
            [json.loads(line) for line in (folder / name).read_text(encoding="utf-8").splitlines()]
            for name in ("records.jsonl", "messages.jsonl")
        )
        personal = {one["from_ids"][0] for one in records if one["kind"] in ("fact", "preference")}
        said = (own_words(one["text"]) for one in messages if one["id"] not in personal)
        found += [one for text in said for one in sentences(text) if not only_asks(one)]
    random.Random(0).shuffle(found)
    own = [one for one in found if cues.SELF.search(one)][: SMALL_TALK // 2]
    return own + [one for one in found if not cues.SELF.search(one)][: SMALL_TALK - len(own)]


def fit_statements(vectors: Vectors | None, texts: list[str], labels: Any, weights: Any) -> Vectors:
    features = word_features(texts)
    if vectors is None:
        return _fit(features, labels, weights)
    unlisted = features.copy()
    unlisted[:, : 2 * len(FACETS)] = 0
    table = np.vstack([np.hstack([MEANING_SCALE * vectors, one]) for one in (features, unlisted)])
    fitted = _fit(table, np.tile(labels, 2), np.concatenate([weights, UNLISTED_WEIGHT * weights]))
    fitted[: vectors.shape[1]] *= MEANING_SCALE
    return fitted


def train(embedder: Embedder) -> dict[str, Any]:
    examples, chat = read_examples("statements.txt"), small_talk()
    texts = [text for text, _ in examples] + chat
    labels = np.array([[*FACETS, NO_NEED].index(label) for _, label in examples] + [len(FACETS)] * len(chat))
    weights = np.array([1.0] * len(examples) + [SMALL_TALK_WEIGHT] * len(chat))
    vectors = embedder.embed(texts)
    probes = np.array([vectors[labels == index].mean(axis=0) for index in range(len(FACETS))]) - vectors.mean(
        0
    )
    requests = read_examples("requests.txt")
    asked = MEANING_SCALE * embedder.embed([text for text, _ in requests])
    return {
        "embedder": embedder.name,
        "statements": fit_statements(vectors, texts, labels, weights),
        "statement_words": fit_statements(None, texts, labels, weights),
        "probes": probes / np.linalg.norm(probes, axis=1, keepdims=True),
        "requests": _fit(asked, [list(map(str, PLANS)).index(label) for _, label in requests], None),
    }


def _fit(table: Vectors, labels: Any, weights: Any) -> Vectors:
    fitted = LogisticRegression(fit_intercept=False, max_iter=500).fit(table, labels, weights)
    return np.asarray(fitted.coef_.T, dtype=np.float32)


if __name__ == "__main__":
    np.savez_compressed(WEIGHTS, **train(OnnxEmbedder()))
