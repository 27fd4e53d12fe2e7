"""The small trained networks that rank evidence, recognise views and decide when to refuse."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from memory.types import Vectors

WEIGHTS = Path(__file__).with_name("scorers.npz")


class Scorers:
    def __init__(self, weights: Mapping[str, Vectors]) -> None:
        self._weights = weights

    def odds(self, name: str, table: Vectors) -> Vectors:
        """A probability for each row of features: a linear term, plus a hidden layer if there is one."""
        weights = self._weights
        logits = table @ weights[f"{name}.linear"] + weights[f"{name}.bias"]
        if f"{name}.hidden" in weights:
            hidden = np.maximum(table @ weights[f"{name}.hidden"] + weights[f"{name}.hidden_bias"], 0)
            logits = logits + hidden @ weights[f"{name}.out"]
        return to_odds(logits)


def to_odds(logits: Vectors) -> Vectors:
    return np.asarray(1 / (1 + np.exp(-np.clip(logits, -30, 30))), dtype=np.float32)


@cache
def shipped_scorers() -> Scorers:
    with np.load(WEIGHTS) as stored:
        return Scorers(dict(stored))
