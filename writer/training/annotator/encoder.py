"""The first stage: a LoRA adapter on a sentence encoder, with a head for cues and one for words."""

import random
from collections.abc import Sequence
from typing import Any

import torch
import transformers
from torch.nn import functional

from memory.chat.labelled import Group
from memory.discussions.labels import Act
from writer.annotator import cues
from writer.encoders.embedder import OnnxEmbedder, load_tokenizer
from writer.models.hub import fetch_checkpoint
from writer.training.adapters import descend, trained_arrays, with_adapter
from writer.training.annotator.texts import Stretch, Text, stretches
from writer.training.cached import CachedEmbedder
from writer.training.hardware import device, mixed_precision

ROW = 80  # Tokens. Texts are packed into rows, hidden from each other, so that little is padding.
LEARNING_RATE = 1.2e-3
SHARPNESS = 14.0  # From cosines to logits.
ANCHORING = 3.0  # How much a topic vector is held to the published encoder's, which knows far more topics.
LINKED_WITHIN = 12
CHOICES = {cues.ACT.start: (cues.ACT, 1.5), cues.RESPONSE.start: (cues.RESPONSE, 0.7)}
FLAGS = (cues.PRO, cues.SENSITIVE, cues.PASTED, cues.OPENS, cues.CHATTER, cues.SURVEY, cues.ONE_VIEW)
FLAG_WEIGHTS = (0.5, 0.7, 0.2, 0.3, 0.3, 0.3, 0.15)
WORD_WEIGHTS = (0.4, 1.0, 1.0)


class _Network(torch.nn.Module):
    def __init__(self, repository: str) -> None:
        super().__init__()
        encoder = transformers.AutoModel.from_pretrained(
            fetch_checkpoint(repository), add_pooling_layer=False
        )
        self.encoder, width = with_adapter(encoder), encoder.config.hidden_size
        self.heads = torch.nn.ModuleDict(
            {"cues": torch.nn.Linear(2 * width, cues.CUES), "words": torch.nn.Linear(width, 3)}
        )
        self.tokenizer = load_tokenizer(repository, ROW)
        self.published = CachedEmbedder(OnnxEmbedder(repository))

    def forward(self, encodings: Sequence[Any]) -> tuple[Any, Any, Any]:
        """Each text's topic and cues, and the word logits of all their tokens in order."""
        rows: list[int] = []
        starts = [0] * len(encodings)
        for at in sorted(range(len(encodings)), key=lambda at: -len(encodings[at])):
            row = next((row for row, used in enumerate(rows) if used + len(encodings[at]) <= ROW), len(rows))
            rows += [0] * (row == len(rows))
            starts[at], rows[row] = row * ROW + rows[row], rows[row] + len(encodings[at])
        tokens = torch.tensor(
            [
                (starts[at] + place, id_, place, at)
                for at, one in enumerate(encodings)
                for place, id_ in enumerate(one.ids)
            ],
            device=device(),
        )
        packed = torch.zeros(len(rows) * ROW, 3, dtype=torch.long, device=device())
        packed[:, 2] = -1
        packed[tokens[:, 0]] = tokens[:, 1:]
        ids, places, owners = packed.view(len(rows), ROW, 3).unbind(-1)
        mask = owners[:, None, :, None] == owners[:, None, None, :]
        with mixed_precision():
            states = self.encoder(ids, mask, torch.zeros_like(ids), places).last_hidden_state
        states = states.float().flatten(0, 1)
        own, shares = states[tokens[:, 0]], functional.one_hot(tokens[:, 3]).T.float()
        means = shares @ own / shares.sum(1, keepdim=True)
        pooled = functional.dropout(torch.cat([states[starts], means], 1), 0.1, self.training)
        return functional.normalize(means), self.heads["cues"](pooled), self.heads["words"](own)

    def loss(self, stretch: Stretch) -> Any:
        texts = [*stretch.messages, *(text for text, _ in stretch.queries), *stretch.singles]
        encodings = [self.tokenizer.encode(one.text) for one in texts]
        topics, found, words = self(encodings)
        count = len(stretch.messages)
        published = _tensor(self.published.embed([one.text for one in texts]))
        return (
            _class_loss(texts, found)
            + _word_loss(texts, encodings, words)
            + ANCHORING * (1 - (topics * published).sum(1)).mean()
            + 0.3 * _reply_loss(stretch, found[:count])
            + self._topic_loss(stretch, topics[:count], topics[count : count + len(stretch.queries)])
        )

    def _topic_loss(self, stretch: Stretch, messages: Any, queries: Any) -> Any:
        """A question should pick its messages, and a message the rest of its matter."""
        labels = stretch.labels
        matters = sorted({one.matter for one in labels if one.matter})
        if not matters:
            return 0.0
        member = _tensor([[one.matter == matter for one in labels] for matter in matters])
        sums = member @ messages
        wholes = functional.normalize(sums)
        rest = functional.normalize(sums[None] - member.T[:, :, None] * messages[:, None], dim=-1)
        fits = (rest * messages[:, None]).sum(-1)
        telling = _tensor([one.act is not Act.REMARK for one in labels])
        loss = 0.25 * _picking(fits, member.T * (member.sum(1) > 1) * telling[:, None])
        if stretch.queries:
            wanted = _tensor([[one.id in ids for one in labels] for _, ids in stretch.queries])
            loss += 0.3 * _picking(queries @ messages.T, wanted)
            loss += 0.3 * _picking(queries @ wholes.T, (wanted @ member.T).sign())
        return loss


def train_encoder(
    repository: str, groups: Sequence[Group], singles: Sequence[Text], epochs: int, seed: int
) -> dict[str, Any]:
    torch.manual_seed(seed)
    chance = random.Random(seed)
    steps = [[one] for _ in range(epochs) for one in stretches(groups, singles, chance)]
    network = _Network(repository).to(device()).train()
    optimiser = torch.optim.AdamW(
        [one for one in network.parameters() if one.requires_grad], LEARNING_RATE, fused=True
    )
    descend("Encoder", network, optimiser, steps, network.loss)
    return trained_arrays(network)


def _tensor(values: Any) -> Any:
    return torch.tensor(values, dtype=torch.float32, device=device())


def _picking(cosines: Any, right: Any) -> Any:
    """How unlikely each row is to pick a right column."""
    picked = ((SHARPNESS * cosines).softmax(1) * right).sum(1)[right.sum(1) > 0]
    return -(picked + 1e-6).log().sum() / max(len(picked), 1)


def _class_loss(texts: Sequence[Text], found: Any) -> Any:
    loss: Any = 0.0
    for part, weight in (*CHOICES.values(), *zip(FLAGS, FLAG_WEIGHTS, strict=True)):
        if rows := [row for row, one in enumerate(texts) if part.start in one.classes]:
            right, logits = _tensor([texts[row].classes[part.start] for row in rows]), found[rows, part]
            if part.start in CHOICES:
                each = functional.cross_entropy(logits, right.long(), reduction="sum", label_smoothing=0.02)
            else:
                each = functional.binary_cross_entropy_with_logits(logits[:, 0], right, reduction="sum")
            loss += weight * each / (len(rows) + 2)
    return loss


def _word_loss(texts: Sequence[Text], encodings: Sequence[Any], logits: Any) -> Any:
    right = _tensor(
        [
            [
                any(start <= at < end for start, end in text.spans[kind])
                if kind in text.spans and until
                else -1
                for kind in range(len(WORD_WEIGHTS))
            ]
            for text, encoding in zip(texts, encodings, strict=True)
            for at, until in encoding.offsets
        ]
    )
    known = right >= 0
    each = functional.binary_cross_entropy_with_logits(logits, right.clamp(min=0), reduction="none") * known
    return (each.sum(0) / (known.sum(0) + 20)) @ _tensor(WORD_WEIGHTS)


def _reply_loss(stretch: Stretch, found: Any) -> Any:
    rows = torch.arange(len(found), device=device())
    back = rows[:, None] - rows[None]
    right = _tensor([[one.parent == other.id for other in stretch.labels] for one in stretch.labels])
    near = (back > 0) & (back <= LINKED_WITHIN)
    logits = found[:, cues.ANSWERS] @ found[:, cues.INVITES].T / 4 - back.clamp(min=1).log()
    return _picking(logits.masked_fill(~near, -1e4) / SHARPNESS, right * near)
