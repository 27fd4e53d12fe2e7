"""Fitting the networks that `writer.annotator.graph` runs."""

import logging
import random
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any, TypeVar

import torch

from writer.annotator.graph import Network

logger = logging.getLogger(__name__)

LEARNING_RATE = 4e-3
DECAY = 0.1
Example = TypeVar("Example")


class _Growing(dict[str, Any]):
    """A weight's name ends in its shape."""

    def __missing__(self, name: str) -> Any:
        shape = [int(size) for size in name.rpartition(".")[2].split("x")]
        self[name] = (torch.randn(shape) * 0.7 / shape[0] ** 0.5 * (len(shape) - 1)).requires_grad_()
        return self[name]


def fit_network(
    name: str,
    examples: Sequence[Example],
    loss_of: Callable[[Network, Example], Any],
    epochs: int,
    seed: int,
    start: Mapping[str, Any] | None = None,
    pace: float = 1,
) -> dict[str, Any]:
    """They are too small for a GPU to help. `pace` scales the steps."""
    torch.manual_seed(seed)
    own = {
        key: tensor(one).clone().requires_grad_()
        for key, one in (start or {}).items()
        if key.startswith(name)
    }
    chance, network = random.Random(seed), Network(_Growing(own), name)
    rate = LEARNING_RATE * pace
    loss_of(network, examples[0])
    weights = list(network.weights.values())
    optimiser = torch.optim.AdamW(weights, weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, epochs * len(examples) + 20, pct_start=0.1, cycle_momentum=False
    )
    for epoch in range(epochs):
        losses = []
        for example in chance.sample(examples, len(examples)):
            loss = loss_of(network, example)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            losses.append(loss.item())
        logger.info("The %s network, pass %d of %d: loss %.3f", name, epoch + 1, epochs, fmean(losses))
    return {name: one.detach().half().float().numpy() for name, one in network.weights.items()}


def tensor(values: Any) -> Any:
    return torch.as_tensor(values).float()
