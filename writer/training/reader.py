"""Training the reader: a LoRA adapter on a cross-encoder that already ranks search results.

It learns from each question's right messages and its likeliest wrong ones, and is never told who spoke.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch.nn import functional

from memory.types import Vectors
from writer.encoders.embedder import load_tokenizer
from writer.encoders.reader import ENCODER, MOST_TOKENS
from writer.models.hub import fetch_checkpoint
from writer.ranking.passages import to_passages, to_query
from writer.training.adapters import descend, to_steps, trained_arrays, with_adapter
from writer.training.cases import Case
from writer.training.hardware import device, mixed_precision

BATCH = 32
LEARNING_RATE = 1e-3
WRONG = 4  # Shown beside a question's right messages, in each epoch.
SHARPNESS = 0.4  # The published model's scores are far too sure for chat.


@dataclass(frozen=True)
class Pair:
    query: str
    passage: str
    answers: bool
    related: bool | None  # None where the labels do not say.


class _Network(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        ranker = transformers.AutoModelForSequenceClassification.from_pretrained(fetch_checkpoint(ENCODER))
        self.encoder = with_adapter(ranker.bert)
        self.head = torch.nn.Linear(ranker.config.hidden_size, 2)
        with torch.no_grad():
            self.head.weight.copy_(SHARPNESS * ranker.classifier.weight)
            self.head.bias.fill_(1)
        self.tokenizer = load_tokenizer(ENCODER, MOST_TOKENS)
        self.tokenizer.enable_padding(pad_to_multiple_of=8)

    def forward(self, pairs: Sequence[Pair]) -> Any:
        encodings = self.tokenizer.encode_batch([(one.query, one.passage) for one in pairs])
        ids, mask, types = (
            torch.tensor([getattr(one, name) for one in encodings], device=device())
            for name in ("ids", "attention_mask", "type_ids")
        )
        with mixed_precision():
            pooled = self.encoder(ids, mask, types).pooler_output
        return self.head(pooled.float())


def train_reader(cases: Sequence[tuple[Case, Vectors]], out: Path, epochs: int, seed: int = 0) -> None:
    """Each case comes with its messages' probabilities so far. The likeliest wrong ones teach the most."""
    torch.manual_seed(seed)
    chance = random.Random(seed)
    batches = [
        batch
        for _ in range(epochs)
        for batch in _batches(
            [pair for case, skimmed in cases for pair in _pairs(case, skimmed, chance)], chance
        )
    ]
    network = _Network().to(device()).train()
    optimiser = torch.optim.AdamW([one for one in network.parameters() if one.requires_grad], LEARNING_RATE)
    descend("Reader", network, optimiser, batches, lambda part: _loss(part, network(part)))
    with out.open("wb") as file:
        np.savez_compressed(file, **trained_arrays(network))


def _pairs(case: Case, skimmed: Vectors, chance: random.Random) -> Iterator[Pair]:
    if case.question.id in ("borrowed", "misnamed"):
        return
    matched, right = case.matched, case.current
    ids, related = [one.id for one in matched.gathered.messages], right | set(case.question.stale)
    wrong = [row for row, id_ in enumerate(ids) if id_ not in right]
    if not right:
        # The reader is blind to who spoke, so another's answer to a wrongly named question is no mistake.
        wrong = [row for row in wrong if matched.by_named[row] or not matched.anchor.named]
    wrong.sort(key=lambda row: -(float(skimmed[row]) ** 0.5) / chance.expovariate(1))
    shown = [row for row, id_ in enumerate(ids) if id_ in right] + wrong[:WRONG]
    for row, passage in zip(shown, to_passages(matched, shown), strict=True):
        yield Pair(
            to_query(matched.anchor), passage, ids[row] in right, ids[row] in related if related else None
        )


def _batches(pairs: list[Pair], chance: random.Random) -> list[list[list[Pair]]]:
    return to_steps(
        pairs, lambda pair: len(pair.query) + len(pair.passage) + chance.uniform(0, 20), BATCH // 2, 2, chance
    )


def _loss(pairs: Sequence[Pair], logits: torch.Tensor) -> Any:
    labels = torch.tensor([[one.answers, bool(one.related)] for one in pairs], device=device()).float()
    weights = torch.tensor([[1, 0.5 * (one.related is not None)] for one in pairs], device=device())
    return functional.binary_cross_entropy_with_logits(logits, 0.02 + 0.96 * labels, weights)
