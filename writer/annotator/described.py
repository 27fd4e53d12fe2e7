"""Annotations as arrays, and the small models that weigh whole matters by them."""

from collections.abc import Mapping, Sequence

import numpy as np

from memory.discussions.labels import ACTS, VIEWS, Act, Annotation
from memory.types import Vectors
from writer.annotator import cues, state
from writer.annotator.graph import Array, sigmoid


class Described:
    """Each array has a row for every message."""

    def __init__(self, annotations: Sequence[Annotation]) -> None:
        self.annotations = annotations
        self.acts = np.array([one.acts for one in annotations])
        self.states = np.array([one.state * one.understood for one in annotations])
        self.topics = self.states[:, state.TOPIC]
        self.times = np.array([one.message.ts for one in annotations])
        self.views, self.decisions = self.of(*VIEWS), self.of(Act.DECISION)
        self.weights = 1.1 - self.of(Act.REMARK)  # How much each says of its matter.
        self.opens = sigmoid(self.states[:, cues.OPENS.start])
        self.chatter = sigmoid(self.states[:, cues.CHATTER.start])
        self.sided = sigmoid(self.states[:, state.SIDED.start])
        self.leaning = np.tanh(self.states[:, state.LEANING.start] / 2)
        self.agreement = np.array([one.agreement for one in annotations])
        self.reversal = np.array([one.reversal for one in annotations])

    def of(self, *acts: Act) -> Array:
        return self.acts[:, [ACTS.index(act) for act in acts]].sum(axis=1)


def predict(weights: Mapping[str, Vectors], name: str, table: Array) -> Array:
    """A probability for each row, from the model of that name. It may have a hidden layer."""
    if f"{name}.hidden" in weights:
        table = (table @ weights[f"{name}.hidden"] + weights[f"{name}.hidden_bias"]).clip(min=0)
    return sigmoid(table @ weights[f"{name}.out"] + weights[f"{name}.bias"])
