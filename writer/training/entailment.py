"""Training the entailment check: a LoRA adapter that teaches a published model team chat and its faults."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from memory.chat.labelled import Group
from writer.encoders.adapted import read_weights
from writer.encoders.embedder import load_tokenizer
from writer.encoders.entailment import CONTRADICTED, ENCODER, ENTAILED, MOST_TOKENS, NEUTRAL
from writer.models.hub import fetch_checkpoint
from writer.training.adapters import descend, restore_arrays, to_steps, trained_arrays, with_adapter
from writer.training.hardware import device, mixed_precision
from writer.training.saving import save_weights
from writer.training.wordings import Fault, Wording, ideal, spoiled, yes_or_no

PART = 8  # Pairs of like length. A step takes two parts.
LEARNING_RATE = 8e-4
FROZEN_LAYERS = 2  # Of six. It saves a third of the backward pass.
IDEAL, SPOILED = 450, 200  # Shown in each epoch, beside every written wording.
# Any other fault may be either contradicted or neutral.
_VERDICTS: dict[Fault | None, int] = {
    None: ENTAILED,
    **dict.fromkeys((Fault.REVERSED, Fault.SARCASM, Fault.NUMBER, Fault.NO), CONTRADICTED),
    **dict.fromkeys((Fault.PROPOSAL, Fault.INVENTED, Fault.OPEN), NEUTRAL),
}


class _Network(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        model = transformers.AutoModelForSequenceClassification.from_pretrained(fetch_checkpoint(ENCODER))
        self.encoder = with_adapter(model.roberta)
        layers = self.encoder.encoder.layer
        layers[:FROZEN_LAYERS].requires_grad_(False)
        # Only the first token's last state is read, so the others' are not worked out.
        layers[-1].attention.output.register_forward_pre_hook(
            lambda _, both: tuple(one[:, :1] for one in both)
        )
        self.pooler = model.classifier.dense.requires_grad_(False)
        self.head = model.classifier.out_proj
        self.tokenizer = load_tokenizer(ENCODER, MOST_TOKENS)
        self.tokenizer.enable_padding(pad_id=model.config.pad_token_id)

    def forward(self, wordings: Sequence[Wording]) -> Any:
        """The loss."""
        encodings = self.tokenizer.encode_batch([one.claim.to_pair() for one in wordings])
        ids = torch.tensor([one.ids for one in encodings], device=device())
        with mixed_precision():
            first = self.encoder(ids, ids != self.tokenizer.padding["pad_id"]).last_hidden_state[:, 0]
        verdicts = self.head(self.pooler(first.float()).tanh()).log_softmax(dim=-1)
        right = [
            row[_VERDICTS[one.fault]] if one.fault in _VERDICTS else row[[CONTRADICTED, NEUTRAL]].logsumexp(0)
            for row, one in zip(verdicts, wordings, strict=True)
        ]
        return -torch.stack(right).mean()


def train_entailment(
    wordings: Sequence[Wording], groups: Sequence[Group], out: Path, epochs: int, start: Path | None = None
) -> None:
    """With `start`, it goes on from that adapter."""
    torch.manual_seed(0)
    chance = random.Random(bool(start))
    network = _Network().to(device()).train()
    if start:
        restore_arrays(network, read_weights(start))
    ironic = {one.claim.sources[-1] for one in wordings if one.fault is Fault.SARCASM}
    records, questions = list(ideal(groups)), list(yes_or_no(groups))
    extras = ((records, IDEAL), (list(spoiled(records, chance)), SPOILED), (questions, len(questions) // 2))
    trained = [one for one in network.parameters() if one.requires_grad]
    for _ in range(epochs):  # Each has a schedule of its own, so a stopped run leaves a usable file.
        shown = [*wordings, *(one for one in wordings if one.claim.sources[-1] in ironic)]  # The hardest.
        for pool, most in extras:
            shown += chance.sample(pool, min(most, len(pool)))
        steps = to_steps(
            shown,
            lambda one: len(network.tokenizer.encode(*one.claim.to_pair())) + chance.uniform(0, 3),
            PART,
            2,
            chance,
        )
        descend("Entailment", network, torch.optim.AdamW(trained, LEARNING_RATE), steps, network)
        save_weights(out, trained_arrays(network))
