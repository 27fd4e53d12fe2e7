"""Training the picker, and then how far to trust it beside the scorers and the reader."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from memory.chat.labelled import Group
from memory.errors import SaysoError
from memory.types import Embedder
from writer.annotator.graph import Network, sigmoid
from writer.encoders.picker import Picker
from writer.encoders.reader import CrossEncoder
from writer.ranking.picking import Picking, likeliest, pick
from writer.ranking.ranker import TrainedRanker
from writer.ranking.rereading import reread
from writer.ranking.scorer import score
from writer.training.annotator.lessons import to_lesson
from writer.training.cached import CachedEmbedder, RememberingAnnotator
from writer.training.cases import Case, anchored_questions, cases_of
from writer.training.examples import split
from writer.training.picker_adapter import best_answers, to_lesson_of, train_adapter
from writer.training.ranker import fit_linear
from writer.training.saving import save_weights

MADE_UP = ("borrowed", "misnamed")


def train_picker(groups: Sequence[Group], embedder: Embedder, out: Path, epochs: int, seed: int = 0) -> None:
    """The adapter never sees the chats on which it is learned how far to trust it."""
    training, validation = split([group for group in groups if group.questions])
    if not (training and validation):
        raise SaysoError("Training needs teams with questions: some to learn from, and some to hold out.")
    ranker, chance = TrainedRanker(RememberingAnnotator(), None), random.Random(seed)
    embedder = CachedEmbedder(embedder)
    lessons = [
        to_lesson_of(case, likeliest(score(ranker.weights, case.matched)).tolist(), chance)
        for case in plain_cases(training, ranker, embedder, chance)
        if case.question.id not in MADE_UP
    ]
    adapter = train_adapter(lessons, epochs, seed)
    save_weights(out, adapter)
    reader, picker = CrossEncoder(), Picker(out)
    picked = []
    for case in plain_cases(validation, ranker, embedder, chance):
        rereading = reread(reader, case.matched, score(ranker.weights, case.matched))
        picked.append((case, pick(picker, rereading, rereading.revised(Network(ranker.weights, "reread")))))
    save_weights(out, adapter | fit_picking(picked))


def plain_cases(
    groups: Sequence[Group], ranker: TrainedRanker, embedder: Embedder, chance: random.Random
) -> Iterator[Case]:
    """Every question but the surveys."""
    for group in groups:
        lesson = to_lesson(group)
        asked = anchored_questions(lesson, groups, ranker, embedder, chance)
        yield from cases_of(lesson, [one for one in asked if not one[1].everyone], ranker, embedder)


def fit_picking(picked: Sequence[tuple[Case, Picking]]) -> dict[str, Any]:
    answered = [(case, one) for case, one in picked if case.current]
    table = np.concatenate([one.table() for _, one in answered])
    answers = [row in best for case, one in answered for best in [best_answers(case)] for row in one.rows]
    stale = [
        case.matched.gathered.messages[row].id in case.question.stale
        for case, one in answered
        for row in one.rows
    ]
    fitted = fit_linear("picked.answers", table, answers) | fit_linear("picked.stale", table, stale)
    first = Network(fitted, "picked")
    signs = [one.signs(sigmoid(first.linear("answers", one.table(), 1)[:, 0])) for _, one in picked]
    return fitted | fit_linear(
        "picked.answerable", np.array(signs), [bool(case.current) for case, _ in picked]
    )
