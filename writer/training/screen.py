"""Training the screen: its own encoder, and then its heads on frozen ones, by kernel ridge regression.

That gives each example's leave-one-out score for free, and the limit is chosen on those.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.linalg import cholesky, lapack
from scipy.sparse import csr_array

from memory.chat.labelled import Group
from memory.chat.screening import SOMEONE_ELSE, Sensitivity
from memory.types import Vectors
from writer.annotator import remarks
from writer.annotator.annotator import TrainedAnnotator
from writer.annotator.screen import (
    ANOTHERS,
    BUCKETS,
    ENGLISH,
    LEAST_LEVELS,
    OTHER,
    PRIVATE_TO_ANOTHER,
    STEPS,
    WEIGHTS,
    Head,
    TrainedScreen,
    buckets,
    likeness,
    passages,
)
from writer.training.remarks import train_remarks
from writer.training.saving import save_weights
from writer.training.screen_examples import Example, Part, gather, harmless, shuffled, to_parts

RIDGE, WORD_WEIGHT = 0.2, 0.15
MISSED = 0.05  # The share of sensitive remarks on others that may pass for ordinary.
CHAT_PASSAGES = {ENGLISH: 3600, OTHER: 1200}  # Ordinary ones.
HELD_OUT = 7  # One written example in so many is kept from the encoder, to set the limit on.
KINDS = {
    Sensitivity.OF_OTHERS: "sensitive remarks",
    Sensitivity.OF_HEARER: "said to their subject",
    Sensitivity.OWN: "own disclosures",
    Sensitivity.ORDINARY: "harmless remarks",
}


def train_screen(
    groups: Sequence[Group], more: Sequence[Group], folder: Path, out: Path, epochs: int
) -> list[str]:
    """Returns a line of figures for each head. With no epochs, the shipped encoder is kept.

    Nothing in `more` may be sensitive.
    """
    written, chat = gather(groups, folder)
    chat += harmless(more)
    said = sorted(to_parts([one for one in chat if not one.unseen]), key=lambda one: shuffled(one[0]))
    if epochs:
        taught = to_parts([one for one in written if one.english and not _is_judged(one, ENGLISH)])
        train_remarks(
            [(passage, one.level) for passage, one in (*taught, *said)], out / remarks.WEIGHTS.name, epochs
        )
    screen = TrainedScreen(TrainedAnnotator(), out if epochs else WEIGHTS.parent)
    stored, figures = dict[str, Any](), []
    for name, most in CHAT_PASSAGES.items():
        parts = to_parts([one for one in written if one.english or name == OTHER])
        parts += [one for one in said if one[1].level and name == ENGLISH]
        parts += [one for one in said if not one[1].level][:most]
        vectors = screen.features(name, [(passage, one.text) for passage, one in parts])
        scale = np.abs(vectors).max(axis=0).clip(min=1e-6)
        steps = np.round(vectors / scale * STEPS).astype(np.int8)
        judged = [_is_judged(one, name) for _, one in parts]
        rounded = (steps * scale / STEPS).astype(np.float32)
        head, levels = fit(rounded, parts, judged, partial(screen.reread, name))
        if name == ENGLISH:
            levels |= {one: _level(screen, head, one.text) for one in chat if one.unseen}
        kept = {
            "weights": head.weights,
            "lexicon": head.lexicon.astype(np.float16),
            "doubtful": head.doubtful,
        }
        stored |= {f"{name}.{key}": one for key, one in (kept | {"examples": steps, "scale": scale}).items()}
        figures.append(f"{name.capitalize()}: it serves {_counted(levels)}.")
    save_weights(out / WEIGHTS.name, stored)
    return figures


def _is_judged(example: Example, head: str) -> bool:
    """Whether nothing but this head has learned from it."""
    if head == OTHER:
        return example.unseen and not example.english
    return example.unseen and example.english and shuffled(example.text) % HELD_OUT == 0


def fit(
    vectors: Vectors,
    parts: Sequence[Part],
    judged: Sequence[bool],
    reread: Callable[[Sequence[str], Vectors], Vectors],
) -> tuple[Head, dict[Example, Sensitivity]]:
    """Also returns the level that each judged example gets when it is left out."""
    places = [(row, bucket) for row, (passage, _) in enumerate(parts) for bucket in buckets(passage)]
    holds = csr_array((np.ones(len(places), np.float32), np.transpose(places)), (len(parts), BUCKETS))
    kernel = likeness(vectors, vectors) + WORD_WEIGHT * (holds @ holds.T).toarray()
    levels = np.array([one.level for _, one in parts])
    targets = (2 * (levels[:, None] >= np.array(LEAST_LEVELS)) - 1).astype(np.float32)
    weights, left_out = np.zeros_like(targets), np.zeros_like(targets)
    # Whose matter it is has a meaning only for the sensitive ones.
    for rows, columns in ((levels >= 0, slice(0, ANOTHERS)), (levels > 0, slice(ANOTHERS, None))):
        square = kernel[np.ix_(rows, rows)]
        square[np.diag_indices_from(square)] += RIDGE
        root, _ = lapack.strtri(cholesky(square, lower=True, overwrite_a=True), lower=True, overwrite_c=True)
        weights[rows, columns] = root.T @ (root @ targets[rows, columns])
        left_out[:, columns] = kernel @ weights[:, columns]
        diagonal = np.einsum("ij,ij->j", root, root)[:, None]
        left_out[rows, columns] = targets[rows, columns] - weights[rows, columns] / diagonal
    kept = {at: one for at, (passage, one) in enumerate(parts) if judged[at] and passage == one.text}
    whole = list(
        zip(kept.values(), reread([one.text for one in kept.values()], left_out[[*kept]]), strict=True)
    )
    of_others = [scores[PRIVATE_TO_ANOTHER] for one, scores in whole if one.level is Sensitivity.OF_OTHERS]
    head = Head(vectors, weights, WORD_WEIGHT * (holds.T @ weights), float(np.quantile(of_others, MISSED)))
    return head, {one: head.level(one.text, one.text, scores) for one, scores in whole}


def _level(screen: TrainedScreen, head: Head, text: str) -> Sensitivity:
    parts = passages(text)
    scored = head.scores(screen.features(ENGLISH, [(one, text) for one in parts]), parts)
    scored = screen.reread(ENGLISH, parts, scored)
    return max(head.level(one, text, scores) for one, scores in zip(parts, scored, strict=True))


def _counted(levels: Mapping[Example, Sensitivity]) -> str:
    served: dict[str, list[bool]] = defaultdict(list)
    for example, level in levels.items():
        if example.chat:
            kind = f"harmless messages {example.chat}" if example.level <= Sensitivity.OWN else ""
        else:
            kind = KINDS[example.level] if example.level or SOMEONE_ELSE in example.text else ""
        served[kind].append(level <= Sensitivity.OWN)
    return ", ".join(
        f"{sum(them):,} of {len(them):,} {kind}" for kind, them in sorted(served.items()) if kind
    )
