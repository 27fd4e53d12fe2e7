"""Training the saliency filter: a LoRA adapter on the sentence encoder."""

import json
import logging
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from torch.nn import functional

from memory.chat.labelled import Group
from memory.errors import SaysoError
from memory.language.text import language_of
from writer.encoders.embedder import DEFAULT_EMBEDDER, OnnxEmbedder, load_tokenizer
from writer.encoders.labels import BY_OWNER, Label
from writer.encoders.saliency import MOST_TOKENS, to_pair
from writer.models.hub import fetch_checkpoint
from writer.training.adapters import trained_arrays, with_adapter
from writer.training.examples import Example, examples_of, split
from writer.training.hardware import device, mixed_precision
from writer.training.saving import save_weights

logger = logging.getLogger(__name__)

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"  # The same weights as the ONNX embedder.
BATCH = 32
LEARNING_RATE = 1.5e-3
MATTER_WEIGHT = 0.3
MATTER_TEMPERATURE = 0.1
LABELS = list(Label)


class _Network(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        encoder = transformers.AutoModel.from_pretrained(fetch_checkpoint(ENCODER), add_pooling_layer=False)
        self.encoder = with_adapter(encoder)
        self.head = torch.nn.Linear(encoder.config.hidden_size, len(LABELS) + 1)
        self.tokenizer = load_tokenizer(DEFAULT_EMBEDDER, MOST_TOKENS)
        self.tokenizer.enable_padding(pad_to_multiple_of=8)

    def forward(self, examples: Sequence[Example]) -> tuple[torch.Tensor, torch.Tensor]:
        pairs = [to_pair(example.item) for example in examples]
        # Short and long pairs go separately, or most of the work would be padding.
        order = torch.tensor([sum(map(len, pair)) for pair in pairs]).argsort()
        parts = [self._pool([pairs[index] for index in part]) for part in order.chunk(2)]
        own, matter = (torch.cat(pooled)[order.argsort()] for pooled in zip(*parts, strict=True))
        return self.head(functional.dropout(own, 0.1, self.training)), functional.normalize(matter)

    def _pool(self, pairs: list[tuple[str, str]]) -> tuple[torch.Tensor, torch.Tensor]:
        encodings = self.tokenizer.encode_batch(pairs)
        ids, mask, types = (
            torch.tensor([getattr(one, name) for one in encodings], device=device())
            for name in ("ids", "attention_mask", "type_ids")
        )
        with mixed_precision():
            states = self.encoder(ids, mask, types).last_hidden_state.float()
        return _mean(states, mask * (1 - types)), _mean(states, mask)


def train_filter(groups: Sequence[Group], out: Path, epochs: int, seed: int = 0) -> float:
    """Write a filter to `out`, and return its record F1 on the validation teams."""
    training, validation = ([examples_of(group, OnnxEmbedder()) for group in side] for side in split(groups))
    if not training or not validation:
        raise SaysoError("Training needs more teams: some to learn from, and some to validate on.")
    torch.manual_seed(seed)
    shuffler = random.Random(seed)
    network = _Network().to(device())
    steps = epochs * len(list(_batches(training, shuffler)))
    optimiser = torch.optim.AdamW([one for one in network.parameters() if one.requires_grad], LEARNING_RATE)
    schedule = transformers.get_linear_schedule_with_warmup(optimiser, steps // 15, steps)
    score = 0.0
    for epoch in range(epochs):
        network.train()
        for batch in _batches(training, shuffler):
            _loss(batch, *network(batch)).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
        score = _owner_f1(network, validation)
        logger.info("Epoch %d of %d: validation record F1 %.3f", epoch + 1, epochs, score)
    languages = {language_of(" ".join(one.item.passage.said for one in team)) for team in training}
    arrays = trained_arrays(network)
    arrays["about"] = json.dumps({"encoder": DEFAULT_EMBEDDER, "languages": sorted(languages)})
    save_weights(out, arrays)
    return score


def _mean(states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


def _batches(teams: Sequence[Sequence[Example]], shuffler: random.Random) -> Iterator[list[Example]]:
    """Each batch is one team's, so that its matters are told apart from each other."""
    batches = []
    for team in teams:
        mixed, count = shuffler.sample(team, len(team)), max(1, round(len(team) / BATCH))
        batches += [mixed[start::count] for start in range(count)]
    yield from shuffler.sample(batches, len(batches))


def _owner_log_odds(logits: torch.Tensor) -> torch.Tensor:
    log_probabilities = logits[:, :-1].log_softmax(-1)
    return torch.stack(
        [log_probabilities[:, [LABELS.index(one) for one in labels]].logsumexp(-1) for labels in BY_OWNER], -1
    )


def _owners(batch: Sequence[Example]) -> torch.Tensor:
    return torch.tensor(
        [[one.label in labels for labels in BY_OWNER].index(True) for one in batch], device=device()
    )


def _loss(batch: Sequence[Example], logits: torch.Tensor, matters: torch.Tensor) -> Any:
    labels = torch.tensor([LABELS.index(one.label) for one in batch], device=device())
    loss = functional.cross_entropy(logits[:, :-1], labels, label_smoothing=0.03)
    loss = (loss + functional.nll_loss(_owner_log_odds(logits), _owners(batch))) / 2
    kept = {index: one.record for index, one in enumerate(batch) if one.record}
    if not kept:
        return loss
    needs_context = torch.tensor(
        [float(len(record.from_ids) > 1) for record in kept.values()], device=device()
    )
    loss = loss + 0.3 * functional.binary_cross_entropy_with_logits(logits[list(kept), -1], needs_context)
    topics = [record.topic or record.id for record in kept.values()]
    itself = torch.eye(len(kept), dtype=torch.bool, device=device())
    same = torch.tensor([[a == b for b in topics] for a in topics], device=device()) & ~itself
    if same.any():
        likeness = matters[list(kept)] @ matters[list(kept)].T / MATTER_TEMPERATURE
        loss = loss - MATTER_WEIGHT * likeness.masked_fill(itself, -1e4).log_softmax(-1)[same].mean()
    return loss


@torch.no_grad()
def _owner_f1(network: _Network, teams: Sequence[Sequence[Example]]) -> float:
    network.eval()
    guessed = torch.cat([_owner_log_odds(network(team)[0]).argmax(-1) for team in teams])
    wanted = torch.cat([_owners(team) for team in teams])
    return float(2 * ((guessed == wanted) & (wanted > 0)).sum() / ((guessed > 0).sum() + (wanted > 0).sum()))
