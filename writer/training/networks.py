"""Fitting the small networks that `memory.query.scorers` runs."""

from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from memory.types import Vectors

NETWORKS = 3
HIDDEN = 24


def fit_linear(name: str, table: Vectors, labels: Any, seed: int) -> dict[str, Any]:
    scale = _Scale(table)
    linear = LogisticRegression(C=0.3, max_iter=300, random_state=seed).fit(scale.scaled, labels)
    weights, bias = scale.folded(linear.coef_[0], linear.intercept_[0])
    return _named(name, linear=weights, bias=bias)


def fit_networks(name: str, table: Vectors, labels: Any, seed: int) -> dict[str, Any]:
    """Average a linear model with a few small networks, folded into one hidden layer."""
    scale = _Scale(table)
    linear = LogisticRegression(max_iter=300).fit(scale.scaled, labels)
    epochs = max(4, 1_000_000 // len(table))
    networks = [
        MLPClassifier(
            (HIDDEN,),
            alpha=0.05,
            batch_size=min(512, len(table)),
            learning_rate_init=3e-3,
            random_state=seed + n,
        )
        for n in range(NETWORKS)
    ]
    for network in networks:
        for _ in range(min(epochs, 80)):
            network.partial_fit(scale.scaled, labels, classes=[False, True])
    share = 1 / (NETWORKS + 1)
    biases = linear.intercept_[0] + sum(network.intercepts_[1][0] for network in networks)
    weights, bias = scale.folded(share * linear.coef_[0], share * biases)
    hidden, hidden_bias = scale.folded(
        np.hstack([network.coefs_[0] for network in networks]),
        np.hstack([network.intercepts_[0] for network in networks]),
    )
    out = share * np.hstack([network.coefs_[1][:, 0] for network in networks])
    return _named(name, linear=weights, bias=bias, hidden=hidden, hidden_bias=hidden_bias, out=out)


class _Scale:
    def __init__(self, table: Vectors) -> None:
        self._mean, self._spread = table.mean(axis=0), table.std(axis=0) + 0.05
        self.scaled = (table - self._mean) / self._spread

    def folded(self, weights: Any, bias: Any) -> tuple[Any, Any]:
        """A layer that was fitted to the scaled table, as one that takes the table itself."""
        direct = (weights.T / self._spread).T
        return direct, bias - self._mean @ direct


def _named(name: str, **parts: Any) -> dict[str, Any]:
    return {f"{name}.{part}": np.asarray(values, dtype=np.float32) for part, values in parts.items()}
