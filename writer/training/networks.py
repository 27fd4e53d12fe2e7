"""Fitting the small networks that `memory.query.scorers` runs."""

from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from memory.types import Vectors

NETWORKS = 3
HIDDEN = 24


def fit_linear(name: str, table: Vectors, labels: Any, seed: int) -> dict[str, Any]:
    mean, spread = table.mean(axis=0), table.std(axis=0) + 0.05
    linear = LogisticRegression(C=0.3, max_iter=300, random_state=seed).fit((table - mean) / spread, labels)
    direct = linear.coef_[0] / spread
    fitted = {"linear": direct, "bias": linear.intercept_[0] - mean @ direct}
    return {f"{name}.{part}": np.asarray(values, dtype=np.float32) for part, values in fitted.items()}


def fit_networks(name: str, table: Vectors, labels: Any, seed: int) -> dict[str, Any]:
    """Average a linear model with a few small networks, folded into one hidden layer."""
    mean, spread = table.mean(axis=0), table.std(axis=0) + 0.05
    scaled = (table - mean) / spread
    linear = LogisticRegression(max_iter=300).fit(scaled, labels)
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
            network.partial_fit(scaled, labels, classes=[False, True])
    share = 1 / (NETWORKS + 1)
    hidden = np.hstack([network.coefs_[0] for network in networks]) / spread[:, None]
    direct = share * linear.coef_[0] / spread
    biases = linear.intercept_[0] + sum(network.intercepts_[1][0] for network in networks)
    fitted = {
        "linear": direct,
        "bias": share * biases - mean @ direct,
        "hidden": hidden,
        "hidden_bias": np.hstack([network.intercepts_[0] for network in networks]) - mean @ hidden,
        "out": share * np.hstack([network.coefs_[1][:, 0] for network in networks]),
    }
    return {f"{name}.{part}": np.asarray(values, dtype=np.float32) for part, values in fitted.items()}
