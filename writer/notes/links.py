"""How likely it is that a new claim continues an earlier one with the same owner and source."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from memory.discussions.labels import VIEWS, Act
from memory.language.text import commonness, content_words, stem
from memory.types import Kind, Vectors
from memory.writing.job import Item, Labels
from writer.encoders.saliency import Saliency
from writer.notes.choosing import read_scorers

LINK_SCORER = Path(__file__).parents[1] / "encoders/weights/link_scorer.json"


@dataclass(frozen=True)
class Claim:
    item: Item
    reading: Saliency
    kind: Kind
    of_group: bool

    @cached_property
    def own_words(self) -> dict[str, float]:
        return _weighted(self.item.passage.said)

    @cached_property
    def all_words(self) -> dict[str, float]:
        return _weighted(" ".join(one.said for one in (self.item.passage, *self.item.parents)))

    @property
    def thread(self) -> str:
        return self.item.message.thread or self.item.message.id

    @property
    def labels(self) -> Labels | None:
        return self.item.known_labels


def link_log_odds(old: Claim, new: Claim) -> float:
    weights = read_scorers(LINK_SCORER)["labelled" if old.labels and new.labels else "unlabelled"]
    return float(weights @ link_features(old, new))


def link_features(old: Claim, new: Claim) -> Vectors:
    """They rest on the messages alone, so they mean the same whichever model words the records."""
    likeness = float(old.reading.matter @ new.reading.matter)
    return np.array(
        [
            1,
            likeness,
            likeness * new.of_group,
            new.of_group,
            _overlap(old.own_words, new.own_words),
            _overlap(old.all_words, new.all_words),
            old.thread == new.thread,
            old.item.message.channel == new.item.message.channel,
            old.kind is new.kind,
            old.kind is new.kind is Kind.STANCE,
            old.kind is new.kind is Kind.DECISION,
            (old.kind is Kind.STANCE) != (new.kind is Kind.STANCE),
            Kind.FACT in (old.kind, new.kind),
            *_label_features(old, new),
        ],
        dtype=np.float32,
    )


def _label_features(old: Claim, new: Claim) -> list[bool]:
    """All false unless both are labelled."""
    before, after = (claim.labels.act if claim.labels else None for claim in (old, new))
    together = bool(old.labels and new.labels and old.labels.discussion == new.labels.discussion)
    moves = [
        before in VIEWS and after in VIEWS,
        before is not None and after is Act.DECISION and new.of_group,
        before is Act.COMMITMENT and after is Act.COMMITMENT,
        before is Act.COMMITMENT and after is Act.DONE,
    ]
    return [together, together and new.of_group, *moves, *(together and move for move in moves)]


def _weighted(text: str) -> dict[str, float]:
    return {stem(word): min(4.0, max(0.5, 6.5 - commonness(word))) for word in content_words(text)}


def _overlap(first: dict[str, float], second: dict[str, float]) -> float:
    shared = sum(first[word] * second[word] for word in first.keys() & second.keys())
    sizes = np.linalg.norm(list(first.values())) * np.linalg.norm(list(second.values()))
    return float(np.sqrt(shared / sizes)) if shared else 0.0
