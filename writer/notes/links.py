"""How likely it is that a new claim continues an earlier one with the same owner and source."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from memory.language.dates import MONTHS
from memory.language.text import commonness, content_words, stem
from memory.types import Kind, Vectors
from memory.writing.job import Item
from writer.encoders.saliency import Saliency

_MOVES_ON = re.compile(
    r"\b(still|now|again|no longer|any ?more|after all|instead|actually|back|wrong|done|finished|new date"
    r"|tak(e|ing) over|(chang|mov|slip|push|revers|updat|revis|hand|withdraw|convert|postpon|delay)\w*)\b",
    re.IGNORECASE,
)
_MONTH = "|".join(month[:3] for month in MONTHS)
_DATE = re.compile(rf"\b\d\d?(st|nd|rd|th)\b|\b({_MONTH})\w* \d|\d ({_MONTH})", re.IGNORECASE)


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
            bool(_MOVES_ON.search(new.item.passage.said)),
            new.of_group and all(_DATE.search(claim.item.passage.said) for claim in (old, new)),
        ],
        dtype=np.float32,
    )


def _weighted(text: str) -> dict[str, float]:
    return {stem(word): min(4.0, max(0.5, 6.5 - commonness(word))) for word in content_words(text)}


def _overlap(first: dict[str, float], second: dict[str, float]) -> float:
    shared = sum(first[word] * second[word] for word in first.keys() & second.keys())
    sizes = np.linalg.norm(list(first.values())) * np.linalg.norm(list(second.values()))
    return float(np.sqrt(shared / sizes)) if shared else 0.0
