"""The model in training: it samples replies, and says how likely it now finds what it sampled."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from memory.errors import SaysoError
from writer.runtime.prompt import Preamble, Prompt
from writer.runtime.template import shared_length
from writer.training.grpo.sampling import ENDS_HERE, Decision, Outlook, Sampling
from writer.training.grpo.settings import Settings
from writer.training.tokens import Path, Tokens
from writer.training.tree import Tree, read_preamble

WAVE = 16  # Prompts that are sampled together, each for every rollout.
TREE_TOKENS = 512  # In one backward pass, which bounds its memory.


class Policy:
    def __init__(self, model: Any, tokenizer: Any, settings: Settings) -> None:
        if "ByteLevel" not in str(tokenizer.backend_tokenizer.decoder):
            raise SaysoError("Cannot train this model: only byte-level BPE tokenizers are supported.")
        self.model, self.settings, self._tokens = model, settings, Tokens(tokenizer)
        self.trained = [weights for weights in model.parameters() if weights.requires_grad]
        self.reference = [weights.detach().clone() for weights in self.trained]
        self._preambles: dict[Preamble, Any] = {}
        self._reference_preambles = self._preambles  # The same, until the first update.

    def moved(self) -> None:
        """Call this whenever the weights have changed."""
        self._preambles = {}

    @torch.no_grad()
    def sample(
        self, prompts: Sequence[Prompt], copies: int, chance: np.random.Generator
    ) -> list[list[Sampling]]:
        """So many independent replies to each prompt."""
        found = []
        for preamble, alike in groupby(prompts, lambda prompt: prompt.preamble):
            samplings = []
            for prompt in alike:
                path = self._tokens.of_prompt(preamble, prompt.text)
                samplings.append(
                    [Sampling(prompt, path, self._tokens, self.settings, chance) for _ in range(copies)]
                )
            for start in range(0, len(samplings), WAVE):
                self._run(
                    self._tree(preamble), [one for ones in samplings[start : start + WAVE] for one in ones]
                )
            found += samplings
        return found

    def log_probabilities(self, decisions: Sequence[Decision]) -> Iterator[tuple[list[int], torch.Tensor]]:
        """A few decisions at a time, as their indexes and what each choice's log-probability is now."""
        for batch in _batches(decisions):
            some = [decisions[at] for at in batch]
            rows = {path: row for row, path in enumerate(dict.fromkeys(one.path for one in some))}
            logits = self._tree(some[0].preamble).logits(list(rows))
            yield (
                batch,
                _of_choices(logits, [rows[one.path] for one in some], some, self.settings.temperature),
            )

    def reference_log_probabilities(self, decisions: Sequence[Decision]) -> torch.Tensor:
        found = torch.zeros(len(decisions))
        with torch.no_grad(), self._as_reference():
            for batch, values in self.log_probabilities(decisions):
                found[batch] = values.cpu()
        return found

    @contextmanager
    def _as_reference(self) -> Iterator[None]:
        current, preambles = [weights.data for weights in self.trained], self._preambles
        self._put(self.reference, self._reference_preambles)
        try:
            yield
        finally:
            self._put(current, preambles)

    def _put(self, values: Sequence[torch.Tensor], preambles: dict[Preamble, Any]) -> None:
        for weights, value in zip(self.trained, values, strict=True):
            weights.data = value
        self._preambles = preambles

    def _tree(self, preamble: Preamble) -> Tree:
        if preamble not in self._preambles:
            self._preambles[preamble] = read_preamble(self.model, self._tokens.of_preamble(preamble))
        return Tree(self.model, self._preambles[preamble])

    def _run(self, tree: Tree, samplings: Sequence[Sampling]) -> None:
        waiting = {steps: path for one in samplings if (path := next(steps := one.steps(), None))}
        while waiting:
            paths = list(dict.fromkeys(waiting.values()))
            outlooks = dict(zip(paths, map(Outlook, tree.logits(paths).cpu().numpy()), strict=True))
            for steps in list(waiting):
                with suppress(StopIteration):
                    waiting[steps] = steps.send(outlooks[waiting.pop(steps)])


def _batches(decisions: Sequence[Decision]) -> Iterator[list[int]]:
    """In the order of their paths, so that those with a prompt in common share a tree."""
    order = sorted(
        range(len(decisions)), key=lambda at: (decisions[at].preamble.instructions, decisions[at].path)
    )
    for _, alike in groupby(order, lambda at: decisions[at].preamble):
        batch: list[int] = []
        last: Path = ()
        size = 0
        for at in alike:
            path = decisions[at].path
            size += len(path) - shared_length(last, path)
            if batch and size > TREE_TOKENS:
                yield batch
                batch, size = [], len(path)
            batch.append(at)
            last = path
        yield batch


def _of_choices(
    logits: torch.Tensor, rows: Sequence[int], decisions: Sequence[Decision], temperature: float
) -> torch.Tensor:
    def padded(values: Sequence[Sequence[float]], padding: float) -> torch.Tensor:
        return pad_sequence([torch.tensor(one) for one in values], True, padding).to(logits.device)

    options = padded([one.options for one in decisions], 0)  # (decisions, most options)
    scores = logits[torch.tensor(rows, device=logits.device)[:, None], options]
    for at, decision in enumerate(decisions):
        if ENDS_HERE in decision.options:
            others = torch.ones_like(logits[0], dtype=torch.bool)
            others[[token for token in decision.options if token != ENDS_HERE]] = False
            scores[at, decision.options.index(ENDS_HERE)] = logits[rows[at], others].logsumexp(0)
    scores = (scores + padded([one.priors for one in decisions], -torch.inf)) / temperature
    return scores.log_softmax(-1)[range(len(decisions)), [one.chosen for one in decisions]]
