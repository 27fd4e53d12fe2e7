"""A small network over messages, in which each attends to others by how the two stand to each other.

It uses only what NumPy arrays and PyTorch tensors share, so serving and training run the same lines.
"""

import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Array = Any


def exp(values: Array) -> Array:
    return values.exp() if hasattr(values, "exp") else np.exp(values)


def sigmoid(logits: Array) -> Array:
    return 1 / (1 + exp(-logits.clip(-30, 30)))


def rectified(values: Array) -> Array:
    return values.clip(0, math.inf)  # NumPy is twice as fast with both bounds.


def softmax(logits: Array) -> Array:
    raised = exp((logits - largest(logits, -1)[..., None]).clip(-60, 0))
    return raised / raised.sum(-1)[..., None]


def largest(values: Array, axis: int) -> Array:
    return values.amax(axis) if hasattr(values, "amax") else values.max(axis)


def side_by_side(matrices: Sequence[Array]) -> Array:
    """Stacked along a new last axis."""
    library = sys.modules[type(matrices[0]).__module__]
    return library.moveaxis(library.stack(list(matrices)), 0, -1)


@dataclass(frozen=True)
class Network:
    """Layers by name. Training hands it weights that come into being as they are first asked for."""

    weights: Mapping[str, Array]
    name: str

    def linear(self, layer: str, inputs: Array, width: int) -> Array:
        name = f"{self.name}.{layer}"
        matrix, bias = self.weights[f"{name}.{inputs.shape[-1]}x{width}"], self.weights[f"{name}.{width}"]
        if not isinstance(inputs, np.ndarray):
            return inputs @ matrix + bias
        # NumPy is far faster when each feature lies in one piece, and keeps that order in later steps.
        features = inputs.reshape(-1, len(matrix)).T
        outputs = matrix.T @ features if len(matrix) > 1 else matrix.T * features  # `@` is slow for one.
        outputs += bias[:, None]
        return outputs.T.reshape(*inputs.shape[:-1], width)

    def two_layers(self, layer: str, inputs: Array, hidden: int, width: int) -> Array:
        return self.linear(f"{layer}.out", rectified(self.linear(f"{layer}.in", inputs, hidden)), width)

    def heard(self, layer: str, states: Array, attention: Array) -> Array:
        """What each message gathers from the others. `attention` is (heads, listeners, messages)."""
        *batch, count, width = states.shape
        heads = attention.shape[0]
        values = self.linear(layer, states, width).reshape(*batch, count, heads, width // heads)
        gathered = (attention @ values.swapaxes(-2, -3)).swapaxes(-2, -3)
        return gathered.reshape(*batch, attention.shape[1], width)


def attention_from(logits: Array, allowed: Array) -> Array:
    """(listeners, messages, heads) to (heads, listeners, messages). A head may attend to nothing."""
    raised = exp(logits.swapaxes(0, 2).swapaxes(1, 2).clip(-30, 20)) * allowed
    return raised / (1 + raised.sum(-1)[..., None])
