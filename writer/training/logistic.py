"""Logistic regression, for the small scorers that ship as lists of weights."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from memory.errors import SaysoError
from memory.types import Vectors


class Lesson(NamedTuple):
    features: Vectors  # They bring their own constant.
    answer: int
    weight: float = 1


def fit_classes(lessons: Sequence[Lesson], looseness: float, classes: int) -> Vectors:
    """A row for each class, or with two classes one for the second."""
    if len({one.answer for one in lessons}) < classes:
        raise SaysoError("Training needs more teams: those to validate on have too few records of some sort.")
    features, answers, weights = map(np.array, zip(*lessons, strict=True))
    fitted = LogisticRegression(C=looseness, fit_intercept=False, max_iter=2000).fit(
        features, answers, weights
    )
    return np.asarray(fitted.coef_, np.float32)


def fit_logistic(lessons: Sequence[Lesson], looseness: float) -> Vectors:
    return fit_classes(lessons, looseness, 2).ravel()


def write_weights(weights: Mapping[str, Vectors], out: Path) -> None:
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(
        json.dumps({name: one.astype(float).round(4).tolist() for name, one in weights.items()}) + "\n"
    )
