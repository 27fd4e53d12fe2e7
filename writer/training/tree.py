"""Many continuations of one preamble, evaluated as a tree so that no shared token is evaluated twice."""

import copy
from collections.abc import Sequence
from typing import Any

import torch
import transformers

from writer.training.hardware import device, mixed_precision
from writer.training.tokens import Path

_ROOT = -1


def read_preamble(model: Any, tokens: Sequence[int]) -> Any:
    """Its keys and values. No gradient passes through them, which would double a step."""
    cache = transformers.DynamicCache(config=model.config)
    with torch.no_grad(), mixed_precision():
        model(_tensor(tokens)[None], cache=cache, use_cache=True, logits_to_keep=_tensor([0]))
    return cache


class Tree:
    """All paths lie in one sequence, under a mask that shows a token only the preamble and its own path."""

    def __init__(self, model: Any, preamble: Any) -> None:
        self._model, self._cache = model, copy.deepcopy(preamble)
        self._start = preamble.get_seq_length()
        self._children: dict[tuple[int, int], int] = {}
        self._tokens: list[int] = []
        self._lineages: list[list[int]] = []  # Each node's ancestors, and then itself.

    def logits(self, paths: Sequence[Path]) -> torch.Tensor:
        """The logits after each path, as (paths, vocabulary). Only new tokens are evaluated."""
        done, start = len(self._tokens), self._start
        ends = [self._grow(path, done) - done for path in paths]
        lineages = self._lineages[done:]
        visible = torch.zeros(len(lineages), start + len(self._tokens), dtype=torch.bool, device=device())
        visible[:, :start] = True
        rows = [row for row, lineage in enumerate(lineages) for _ in lineage]
        visible[_tensor(rows), start + _tensor([node for lineage in lineages for node in lineage])] = True
        with mixed_precision():
            logits: torch.Tensor = self._model(
                _tensor(self._tokens[done:])[None],
                attention_mask=visible[None, None],
                position_ids=_tensor([start + len(lineage) - 1 for lineage in lineages])[None],
                cache=self._cache,
                use_cache=True,
                logits_to_keep=_tensor(ends),
            ).logits
        return logits[0].float()

    def _grow(self, path: Path, done: int) -> int:
        parent = _ROOT
        for depth, token in enumerate(path, 1):
            node = self._children.get((parent, token))
            if node is None or (depth == len(path) and node < done):  # Earlier logits are not kept.
                node = self._children[parent, token] = len(self._tokens)
                self._tokens.append(token)
                self._lineages.append([*(self._lineages[parent] if parent != _ROOT else ()), node])
            parent = node
        return parent


def _tensor(values: Sequence[int]) -> torch.Tensor:
    return torch.tensor(values, device=device())
