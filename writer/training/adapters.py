"""LoRA adapters on the small BERT encoders, in the form that serving merges into their weights."""

import logging
import random
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any, TypeVar

import peft
import torch
import transformers

logger = logging.getLogger(__name__)

RANK = 16
Part = TypeVar("Part")
Lesson = TypeVar("Lesson")


def with_adapter(encoder: Any) -> Any:
    for module in encoder.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0  # On a CPU, drawing the masks costs as much as the layers.
    adapter = peft.LoraConfig(r=RANK, lora_alpha=RANK, target_modules=["query", "key", "value", "dense"])
    return peft.inject_adapter_in_model(adapter, encoder)


def to_steps(
    lessons: Sequence[Lesson], size: Callable[[Lesson], float], part: int, parts: int, chance: random.Random
) -> list[list[list[Lesson]]]:
    """One epoch, in steps of so many `parts`, each with `part` lessons of like size."""
    by_size = sorted(lessons, key=size)
    alike = [by_size[start : start + part] for start in range(0, len(by_size), part)]
    chance.shuffle(alike)
    return [alike[start : start + parts] for start in range(0, len(alike), parts)]


def descend(
    name: str,
    network: torch.nn.Module,
    optimiser: torch.optim.Optimizer,
    steps: Sequence[Sequence[Part]],
    loss_of: Callable[[Part], Any],
) -> None:
    """A step comes in parts of like length, or much of the work would be padding."""
    schedule = transformers.get_linear_schedule_with_warmup(optimiser, len(steps) // 20, len(steps))
    losses = []
    for step, parts in enumerate(steps, 1):
        for part in parts:
            loss = loss_of(part)
            loss.backward()
            losses.append(loss.item())
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        if step % 50 == 0:
            logger.info("%s, step %d of %d: loss %.3f", name, step, len(steps), fmean(losses[-100:]))


def trained_arrays(network: torch.nn.Module) -> dict[str, Any]:
    """What training changed. Each adapted layer gains `up @ down`."""
    return {name: weights.detach().cpu().half().numpy() for name, weights in _trained(network).items()}


@torch.no_grad()
def restore_arrays(network: torch.nn.Module, arrays: Mapping[str, Any]) -> None:
    for name, weights in _trained(network).items():
        weights.copy_(torch.from_numpy(arrays[name]))


def _trained(network: torch.nn.Module) -> dict[str, torch.nn.Parameter]:
    return {
        name.removeprefix("encoder.")
        .replace(".lora_A.default.weight", ".down")
        .replace(".lora_B.default.weight", ".up"): weights
        for name, weights in network.named_parameters()
        if weights.requires_grad
    }
