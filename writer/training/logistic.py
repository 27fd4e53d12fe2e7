"""Logistic regression, for the small scorers that ship as a list of weights."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from memory.types import Vectors


def fit_logistic(features: Vectors, labels: list[bool], looseness: float = 10) -> Vectors:
    """The features bring their own constant column."""
    fitted = LogisticRegression(C=looseness, fit_intercept=False, max_iter=2000).fit(features, labels)
    return np.asarray(fitted.coef_[0], dtype=np.float32)
