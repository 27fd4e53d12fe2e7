"""Training the judge behind advice: a LoRA adapter on a sentence encoder, and a head for each job."""

import random
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import torch
import transformers
from torch.nn import functional

from memory.advice.judgement import LABELS
from writer.encoders.advice_judge import ENCODER, MOST_TOKENS
from writer.encoders.embedder import load_tokenizer
from writer.models.hub import fetch_checkpoint
from writer.training.adapters import descend, trained_arrays, with_adapter
from writer.training.advice_texts import Example
from writer.training.hardware import device, mixed_precision

PART = 16  # Texts of one kind and length. A step takes two parts.
LEARNING_RATE = 2.2e-3
HEAD_RATES = {"requests": 1e-2, "statements": 1e-2, "tokens": 2e-3}
TOKENS_WEIGHT = 0.7
GENTLER = 0.5  # The rates, when training goes on from earlier weights.
Part = tuple[str, Sequence[Example]]


class _Network(torch.nn.Module):
    def __init__(self, skimmer: Mapping[str, Any]) -> None:
        super().__init__()
        encoder = transformers.AutoModel.from_pretrained(fetch_checkpoint(ENCODER), add_pooling_layer=False)
        self.encoder = with_adapter(encoder)
        self.heads = torch.nn.ModuleDict(
            {name: torch.nn.Linear(encoder.config.hidden_size, len(one)) for name, one in LABELS.items()}
        )
        # Heads that start out right do not drag the encoder away from what it knows.
        for name, head in self.heads.items():
            start, scale = ("statements", 0.1) if name == "tokens" else (name, 1.0)
            weight = scale * skimmer[f"{start}.meaning"].T.astype(np.float32)
            head.load_state_dict({"weight": torch.tensor(weight), "bias": torch.full((len(weight),), -4.0)})
        self.tokenizer = load_tokenizer(ENCODER, MOST_TOKENS)
        self.tokenizer.enable_padding()

    def forward(self, name: str, examples: Sequence[Example]) -> Any:
        """The loss."""
        encodings = self.tokenizer.encode_batch([one.text for one in examples])
        ids = torch.tensor([one.ids for one in encodings], device=device())
        mask = torch.tensor([one.attention_mask for one in encodings], device=device())
        with mixed_precision():
            states = self.encoder(ids, mask).last_hidden_state.float()
        pooled = functional.normalize((states * mask[..., None]).sum(dim=1), dim=-1)
        labels = [[one.has(label) for label in LABELS[name]] for one in examples]
        loss = _loss(self.heads[name](pooled), np.array(labels, dtype=np.float32))
        if name == "statements":
            targets = np.array(list(map(_token_targets, examples, encodings)))
            loss += TOKENS_WEIGHT * _loss(self.heads["tokens"](states), targets)
        return loss


def _token_targets(example: Example, encoding: Any) -> Any:
    rows = [[piece.target(label) for label in LABELS["tokens"]] for piece in example.pieces]
    ends = list(accumulate(len(piece.text) for piece in example.pieces))
    pieces = np.searchsorted(ends, [start for start, _ in encoding.offsets], "right")
    targets = np.array(rows, dtype=np.float32)[pieces]  # None becomes NaN.
    targets[np.array(encoding.special_tokens_mask, dtype=bool)] = np.nan
    return targets


def _loss(logits: torch.Tensor, targets: Any) -> Any:
    wanted = torch.tensor(targets, device=device())
    known = ~wanted.isnan()
    losses = functional.binary_cross_entropy_with_logits(
        logits, 0.002 + 0.978 * wanted.nan_to_num(), known.float(), reduction="sum"
    )
    return losses / known.any(dim=-1).sum().clamp(min=1)


def _parts(epoch: Mapping[str, Sequence[Example]], chance: random.Random) -> list[Part]:
    parts: list[Part] = []
    for name, examples in epoch.items():
        ordered = sorted(examples, key=lambda one: len(one.text) + chance.uniform(0, 8))
        parts += [(name, ordered[start : start + PART]) for start in range(0, len(ordered), PART)]
    chance.shuffle(parts)
    return parts


def train_judge(
    epochs: Sequence[Mapping[str, Sequence[Example]]],
    skimmer: Mapping[str, Any],
    earlier: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    torch.manual_seed(0)
    chance = random.Random(0)
    parts = [part for epoch in epochs for part in _parts(epoch, chance)]
    steps = [parts[start : start + 2] for start in range(0, len(parts), 2)]
    network = _Network(skimmer).to(device()).train()
    if earlier:
        trained = (one for one in network.parameters() if one.requires_grad)
        for name, weights in zip(trained_arrays(network), trained, strict=True):
            weights.data.copy_(torch.tensor(earlier[name]))
    scale = GENTLER if earlier else 1.0
    groups: list[dict[str, Any]] = [
        {"params": [one for one in network.encoder.parameters() if one.requires_grad]},
        *(
            {"params": network.heads[name].parameters(), "lr": scale * rate}
            for name, rate in HEAD_RATES.items()
        ),
    ]
    optimiser = torch.optim.AdamW(groups, scale * LEARNING_RATE)
    descend("Judge", network, optimiser, steps, lambda part: network(*part))
    return trained_arrays(network)
