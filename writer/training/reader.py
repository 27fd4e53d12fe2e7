"""Training the reader: a LoRA adapter on a cross-encoder that already ranks search results."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch.nn import functional

from memory.query.passages import to_passages, to_query
from memory.types import Vectors
from writer.encoders.embedder import load_tokenizer
from writer.encoders.reader import ENCODER, MOST_TOKENS
from writer.models.hub import fetch_checkpoint
from writer.training.adapters import descend, trained_arrays, with_adapter
from writer.training.cases import Case
from writer.training.hardware import device, mixed_precision

BATCH = 32
LEARNING_RATE = 1e-3
WRONG_FOR_A_SURVEY, WRONG_FOR_OTHERS = 12, 4  # Shown beside a question's right messages, in each epoch.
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
    """Each case comes with its messages' odds so far. The likeliest wrong ones teach the most."""
    torch.manual_seed(seed)
    chance = random.Random(seed)
    batches = [
        batch
        for _ in range(epochs)
        for batch in _batches([pair for case, odds in cases for pair in _pairs(case, odds, chance)], chance)
    ]
    network = _Network().to(device()).train()
    optimiser = torch.optim.AdamW([one for one in network.parameters() if one.requires_grad], LEARNING_RATE)
    descend("Reader", network, optimiser, batches, lambda part: _loss(part, network(part)))
    with out.open("wb") as file:
        np.savez_compressed(file, **trained_arrays(network))


def _pairs(case: Case, odds: Vectors, chance: random.Random) -> Iterator[Pair]:
    survey, messages = case.question.people is not None, case.features.messages
    if survey != case.anchor.everyone or case.question.id in ("borrowed", "misnamed"):
        return
    right = case.wanted("view" if survey else "evidence")
    related = case.wanted("topic" if survey else "first")
    wrong = [row for row, message in enumerate(messages) if message.id not in right]
    if not right:
        # The reader is blind to who spoke, so another's answer to a wrongly named question is no mistake.
        wrong = [row for row in wrong if case.features.by_named[row] or not case.anchor.named]
    wrong.sort(key=lambda row: -(float(odds[row]) ** 0.5) / chance.expovariate(1))
    shown = [message for message in messages if message.id in right]
    shown += [messages[row] for row in wrong[: WRONG_FOR_A_SURVEY if survey else WRONG_FOR_OTHERS]]
    for message, passage in zip(shown, to_passages(case.anchor, case.pool, shown), strict=True):
        known = message.id in related if related else message.id in right or None
        yield Pair(to_query(case.anchor), passage, message.id in right, known)


def _batches(pairs: list[Pair], chance: random.Random) -> list[list[list[Pair]]]:
    pairs.sort(key=lambda pair: len(pair.query) + len(pair.passage) + chance.uniform(0, 20))
    halves = [pairs[start : start + BATCH // 2] for start in range(0, len(pairs), BATCH // 2)]
    chance.shuffle(halves)
    return [halves[start : start + 2] for start in range(0, len(halves), 2)]


def _loss(pairs: Sequence[Pair], logits: torch.Tensor) -> Any:
    labels = torch.tensor([[one.answers, bool(one.related)] for one in pairs], device=device()).float()
    weights = torch.tensor([[1, 0.5 * (one.related is not None)] for one in pairs], device=device())
    return functional.binary_cross_entropy_with_logits(logits, 0.02 + 0.96 * labels, weights)
