"""Training the question reader, over the annotator's encoder, which stays as it is."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from writer.annotator.graph import Network
from writer.annotator.questions import (
    KINDS,
    TRAITS,
    QuestionReader,
    Tokens,
    Words,
    read_words,
    spelling_table,
    to_words,
)
from writer.training.graphs import fit_network
from writer.training.phrasings import Asked, Spans
from writer.training.saving import save_weights

BATCH = 48
DROPOUT, UNSPELT, UNREAD, SMOOTHING = 0.15, 0.4, 0.06, 0.05
UNKNOWN = -1


@dataclass(frozen=True)
class _Batch:
    """Questions of one length, so that nothing is padded."""

    states: Any
    spellings: Any
    kinds: Any
    traits: Any
    marks: Any
    weights: Any


def train_questions(
    asked: Sequence[Asked], tokens: Tokens, out: Path, epochs: int, networks: int = 2, seed: int = 0
) -> None:
    batches, weights = _batches(asked, tokens, random.Random(seed)), dict[str, Any]()
    for number in range(networks):
        weights |= fit_network(f"questions{number}", batches, _loss, epochs, seed + number)
    save_weights(out, {name: one.astype(np.float16) for name, one in weights.items()})


def share_right(reader: QuestionReader, asked: Sequence[Asked]) -> float:
    return sum(reader.understand(one.text).kind in one.kinds for one in asked) / max(len(asked), 1)


def _batches(asked: Sequence[Asked], tokens: Tokens, chance: random.Random) -> list[_Batch]:
    by_length, counts = defaultdict(list), Counter(one.kinds for one in asked)
    for one in chance.sample(asked, len(asked)):
        words = to_words(one.text, tokens)
        kinds = [kind in one.kinds for kind in KINDS]
        traits = [int(one.traits.get(trait, UNKNOWN)) for trait in TRAITS]
        # A rare kind counts for more.
        weight = (len(asked) / len(KINDS) / counts[one.kinds]) ** 0.4 if len(one.kinds) == 1 else 1
        row = words.states, words.spellings, kinds, traits, _marks(one, words), np.float32(weight)
        by_length[len(words.spans)].append(row)
    return [
        _Batch(*(torch.as_tensor(np.array(column)) for column in zip(*rows[at : at + BATCH], strict=True)))
        for rows in by_length.values()
        for at in range(0, len(rows), BATCH)
    ]


def _marks(asked: Asked, words: Words) -> list[tuple[int, int]]:
    def holds(spans: Spans, at: int, after: int) -> bool:
        return at < after and any(start <= at < end for start, end in spans)

    otherwise = 0 if asked.wholly_marked else UNKNOWN
    return [
        (1 if holds(asked.topic, *span) else otherwise, holds(asked.left_out, *span)) for span in words.spans
    ]


def _loss(network: Network, batch: _Batch) -> Any:
    spelt = functional.embedding(batch.spellings, spelling_table(network))
    # Without its spelling now and then, a word is read by its meaning, as a new one will have to be.
    spelt = (spelt * (torch.rand(*batch.spellings.shape, 1) > UNSPELT)).sum(2) / (1 - UNSPELT)
    read = (torch.rand(*spelt.shape[:2], 1) > UNREAD).float()
    noise = partial(_dropped, share=DROPOUT)
    kinds, traits, marks = read_words(network, batch.states * read, spelt * read, noise)
    kinds = kinds.log_softmax(-1)
    right = kinds.masked_fill(~batch.kinds, -1e4).logsumexp(-1)
    loss = -((1 - SMOOTHING) * right + SMOOTHING * kinds.mean(-1)) @ batch.weights
    return (loss + 0.5 * _binary(traits, batch.traits) + 0.25 * _binary(marks, batch.marks)) / BATCH


def _dropped(values: Any, share: float) -> Any:
    """The same units for all of a question's words, which takes far fewer random numbers."""
    kept = torch.rand(len(values), *[1] * (values.dim() - 2), values.shape[-1]) > share
    return values * (kept / (1 - share))


def _binary(logits: Any, wanted: Any) -> Any:
    known = (wanted != UNKNOWN).float()
    return functional.binary_cross_entropy_with_logits(logits, wanted * known, known, reduction="sum")
