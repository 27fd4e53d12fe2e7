"""Training the screen's own encoder: a LoRA adapter, and a head with the screen's four scores."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from torch.nn import functional

from memory.chat.screening import Sensitivity
from writer.annotator.remarks import ENCODER, MOST_TOKENS, to_text
from writer.annotator.screen import ANOTHERS, LEAST_LEVELS
from writer.encoders.embedder import load_tokenizer
from writer.models.hub import fetch_checkpoint
from writer.training.adapters import descend, to_steps, trained_arrays, with_adapter
from writer.training.hardware import device, mixed_precision
from writer.training.saving import save_weights

PART, PARTS = 12, 3
LEARNING_RATE = 2e-3
SMOOTHING, WHOSE_WEIGHT = 0.02, 0.5

Lesson = tuple[str, Sensitivity]


class _Network(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        published = transformers.AutoModel.from_pretrained(
            fetch_checkpoint(ENCODER), add_pooling_layer=False, attn_implementation="eager"
        )
        self.encoder = with_adapter(published)
        self.head = torch.nn.Linear(published.config.hidden_size, len(LEAST_LEVELS))
        self.tokenizer = load_tokenizer(ENCODER, MOST_TOKENS)
        self.tokenizer.enable_padding(pad_id=published.config.pad_token_id)

    def loss(self, lessons: Sequence[Lesson]) -> Any:
        encodings = self.tokenizer.encode_batch([to_text(passage) for passage, _ in lessons])
        ids = torch.tensor([one.ids for one in encodings], device=device())
        mask = torch.tensor([one.attention_mask for one in encodings], device=device())
        with mixed_precision():
            states = self.encoder(ids, mask).last_hidden_state.float()
        logits = self.head((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))
        levels = torch.tensor([[level] for _, level in lessons], device=device())
        wanted = torch.where(levels >= levels.new_tensor(LEAST_LEVELS), 1 - SMOOTHING, SMOOTHING)
        weights = torch.ones_like(wanted)
        weights[:, ANOTHERS:] = WHOSE_WEIGHT * (levels > 0)  # An ordinary remark is nobody's secret.
        return functional.binary_cross_entropy_with_logits(logits, wanted, weights)


def train_remarks(lessons: Sequence[Lesson], out: Path, epochs: int) -> None:
    torch.manual_seed(0)
    network, chance, steps = _Network().to(device()).train(), random.Random(0), []
    for _ in range(epochs):
        steps += to_steps(
            lessons,
            lambda one: len(network.tokenizer.encode(one[0])) + chance.uniform(0, 3),
            PART,
            PARTS,
            chance,
        )
    optimiser = torch.optim.AdamW([one for one in network.parameters() if one.requires_grad], LEARNING_RATE)
    descend("Screen", network, optimiser, steps, network.loss)
    save_weights(out, trained_arrays(network))
