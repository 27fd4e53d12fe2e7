"""What to record of a message, by the filter's reading and the annotator's labels together."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from memory.discussions.labels import Act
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
CAUTION = 3  # To call a decision a fact is no error, and the reverse is one.


@cache
def read_scorers(path: Path = NOTE_SCORERS) -> dict[str, Vectors]:
    return {name: np.array(rows, np.float32) for name, rows in json.loads(path.read_text()).items()}


def owner_features(labels: Labels, reading: Saliency) -> Vectors:
    owners = [sum(reading.probabilities[label] for label in kin) for kin in BY_OWNER]
    # To the annotator, "I don't drive" is small talk.
    of_self = reading.probabilities[Label.FACT] + reading.probabilities[Label.PREFERENCE]
    aside = -math.log(1.01 - of_self) * labels.probability(Act.REMARK, Act.FACT)
    return np.array([1, aside, *np.log(np.add(owners, 1e-6)), *np.log(np.add(labels.acts, 0.01))], np.float32)


def kind_features(labels: Labels, reading: Saliency) -> Vectors:
    filtered = np.log([reading.probabilities[label] + 1e-4 for label in Label]) / 2
    return np.array([*owner_features(labels, reading), *filtered], np.float32)


def weighed(item: Item, reading: Saliency) -> Saliency:
    """One trained scorer gives each owner's probability, and another shares that among its kinds."""
    if (labels := item.known_labels) is None:
        shares = reading.probabilities | {Label.SKIP: reading.probabilities[Label.SKIP] * SKIP_DISCOUNT}
        return replace(reading, probabilities=_normalised(shares))
    owners = np.exp(read_scorers()["owners"] @ owner_features(labels, reading))
    odds = np.exp(read_scorers()["kinds"] @ kind_features(labels, reading))
    kinds = dict(zip(Label, odds.tolist(), strict=True))
    kinds[Label.EVENT] *= CAUTION
    found = {
        label: share * part
        for kin, share in zip(BY_OWNER, owners.tolist(), strict=True)
        for label, part in _normalised({one: kinds[one] for one in kin}).items()
    }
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
