"""The third stage: the network that says whether two views are on one side."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from torch.nn import functional

from memory.discussions.labels import Annotator
from writer.annotator.graph import Network
from writer.annotator.pairs import same
from writer.annotator.sides import pair_table, same_side
from writer.training.annotator.lessons import Lesson
from writer.training.annotator.texts import side_of
from writer.training.graphs import fit_network, tensor

BATCH = 256


def side_pairs(lesson: Lesson, annotator: Annotator) -> Iterator[tuple[Any, Any]]:
    """For each matter, the features of its pairs of views, and whether each pair agrees."""
    labels, by_matter = lesson.labels, defaultdict(list)
    read = [one for channel in lesson.channels for one in annotator.annotate(channel, {})]
    for one in sorted(read, key=lambda one: one.message.order):
        if side_of(label := labels[one.message.id]):
            by_matter[label.matter].append(one)
    for views in by_matter.values():
        pairs = np.tril_indices(len(views), -1)
        yield pair_table(views)[pairs], same(labels[one.message.id].option for one in views)[pairs]


def train_sides(pairs: Sequence[tuple[Any, Any]], epochs: int, seed: int) -> dict[str, Any]:
    table, agree = (np.concatenate(part) for part in zip(*pairs, strict=True))
    batches = np.array_split(np.random.default_rng(seed).permutation(len(table)), len(table) // BATCH + 1)

    def loss(network: Network, rows: Any) -> Any:
        logits = same_side(network, tensor(table[rows]))
        return functional.binary_cross_entropy_with_logits(logits, tensor(agree[rows]))

    return fit_network("sides", batches, loss, epochs, seed)
