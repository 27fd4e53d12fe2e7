"""What to record of a message, by the filter's reading and the annotator's labels together."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from memory.discussions.labels import ACTS, VIEWS, Act
from memory.types import Vectors
from memory.writing.job import Item, Labels
from writer.encoders.labels import BY_OWNER, Label
from writer.encoders.saliency import Saliency
from writer.notes.prompts import Choice

NOTE_SCORERS = Path(__file__).parents[1] / "encoders/weights/note_scorers.json"
# How much the filter's log-odds count beside the model's. Small models differ by a few nats between their
# choices and so follow the filter; strong ones differ by more than the floor, and can overrule it.
FILTER_WEIGHT = 6.0
PRIOR_FLOOR = -12.0
SKIP_DISCOUNT = 0.4  # The filter alone skips too readily, by its record F1 on the validation teams.
POSSIBLE = 0.4
CAUTION = 5  # To call a decision or a norm a fact is no error, and the reverse is one.
_ACTS_BEHIND = {
    Label.STANCE: VIEWS,
    Label.FACT: (Act.FACT, Act.DONE),
    Label.PREFERENCE: (Act.FACT, Act.VIEW),
    Label.COMMITMENT: (Act.COMMITMENT, Act.DONE),
    Label.DECISION: (Act.DECISION,),
    Label.EVENT: (Act.FACT, Act.DONE, Act.HEARSAY, Act.DECISION),
    Label.NORM: (Act.FACT, Act.DECISION),
    Label.RELATION: (Act.FACT, Act.DECISION, Act.HEARSAY),
}


@cache
def note_scorers() -> dict[str, Vectors]:
    return {name: np.array(rows, np.float32) for name, rows in json.loads(NOTE_SCORERS.read_text()).items()}


def owner_features(labels: Labels, reading: Saliency) -> Vectors:
    owners = [sum(reading.probabilities[label] for label in kin) for kin in BY_OWNER]
    # To the annotator, "I don't drive" is small talk.
    of_self = reading.probabilities[Label.FACT] + reading.probabilities[Label.PREFERENCE]
    aside = -math.log(1.01 - of_self) * labels.probability(Act.REMARK, Act.FACT)
    return np.array([1, aside, *np.log(np.add(owners, 1e-6)), *np.log(np.add(labels.acts, 0.01))], np.float32)


def weighed(item: Item, reading: Saliency) -> Saliency:
    """A trained scorer gives each owner's probability, and the kinds that both readers allow share it."""
    if (labels := item.known_labels) is None:
        shares = reading.probabilities | {Label.SKIP: reading.probabilities[Label.SKIP] * SKIP_DISCOUNT}
        return replace(reading, probabilities=_normalised(shares))
    logits = note_scorers()["owners"] @ owner_features(labels, reading)
    found: dict[Label, float] = {}
    for kin, share in zip(BY_OWNER, np.exp(logits - np.logaddexp.reduce(logits)).tolist(), strict=True):
        kinds = {
            one: reading.probabilities[one] * (labels.probability(*_ACTS_BEHIND.get(one, ACTS)) ** 2 + 1e-6)
            for one in kin
        }
        if Label.EVENT in kinds:
            kinds[Label.EVENT] *= CAUTION
            # Or a view would be the team's decision, whenever the filter took it for one.
            share *= (labels.probability(*_ACTS_BEHIND[Label.EVENT]) >= POSSIBLE) + 1e-6
        found |= {label: share * part for label, part in _normalised(kinds).items()}
    return replace(reading, probabilities=_normalised(found))


def priors(options: Mapping[str, Choice], reading: Saliency) -> dict[str, float]:
    """Rank the openings by the probability of their owner first, since several kinds share each owner's."""
    scores = {}
    for opening, choice in options.items():
        kin: Sequence[Label] = next(labels for labels in BY_OWNER if choice.label in labels)
        probabilities = [reading.probabilities[label] for label in kin]
        share = reading.probabilities[choice.label] / max(probabilities)
        scores[opening] = FILTER_WEIGHT * math.log(sum(probabilities) * share + 1e-9)
    return {opening: max(score - max(scores.values()), PRIOR_FLOOR) for opening, score in scores.items()}


def _normalised(shares: Mapping[Label, float]) -> dict[Label, float]:
    total = sum(shares.values())
    return {label: share / total for label, share in shares.items()}
