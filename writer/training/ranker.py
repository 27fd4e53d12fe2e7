"""Training all that ranks evidence: the scorer, the reader, and how far to trust each."""

import random
import shutil
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from memory.chat.labelled import Group, Question
from memory.errors import SaysoError
from memory.query.anchor import Anchor
from memory.types import Embedder, Vectors
from writer.annotator.graph import Network, sigmoid
from writer.encoders import reader
from writer.ranking.kinship import to_neighbourhood
from writer.ranking.ranker import TrainedRanker
from writer.ranking.rereading import reread
from writer.ranking.scorer import score
from writer.training.annotator.lessons import to_lesson
from writer.training.cached import CachedEmbedder, RememberingAnnotator
from writer.training.cases import Case, anchored_questions, cases_of, forms_of
from writer.training.examples import VALIDATION_EVERY, split
from writer.training.excerpts import EXCERPTS, excerpt_of
from writer.training.reader import train_reader
from writer.training.scorer import Example, to_example, train_kinship, train_scorer, train_small
from writer.training.surveys import survey_examples, train_surveys

SCORERS_FILE, READER_FILE = "scorers.npz", "reader.npz"
KINSHIP_PASSES, SCORER_PASSES, SURVEY_PASSES = 4, 7, 5  # For each of the reader's.


def train_ranker(
    groups: Sequence[Group],
    embedder: Embedder,
    out: Path,
    epochs: int,
    *,
    keep_reader: bool = False,
    seed: int = 0,
) -> None:
    """The reader never sees the chats on which it is learned how far to trust it."""
    asked = [group for group in groups if group.questions]
    if len({is_held_out(group) for group in asked}) < 2:
        raise SaysoError(
            "Training needs more teams with questions: some to learn from, and some to hold out."
        )
    out.mkdir(parents=True, exist_ok=True)
    ranker, embedder = TrainedRanker(RememberingAnnotator(), None), CachedEmbedder(embedder)
    training = split(asked)[0]
    weights = fit_kinship(training, ranker, embedder, KINSHIP_PASSES * epochs, seed)
    examples, taught, held_out = cases_from(asked, ranker, embedder, weights, seed)
    weights |= train_scorer(examples, SCORER_PASSES * epochs, seed)
    weights |= train_small(examples, weights, SCORER_PASSES * epochs, seed)
    examples = list(survey_examples(training, ranker, embedder, weights, seed))
    weights |= train_surveys(examples, weights, SURVEY_PASSES * epochs, seed)
    if keep_reader:
        shutil.copyfile(reader.WEIGHTS, out / READER_FILE)
    else:
        train_reader(
            [(one, score(weights, one.matched).evidence) for one in taught], out / READER_FILE, epochs, seed
        )
    weights |= fit_rereading(held_out, weights, reader.CrossEncoder(out / READER_FILE))
    np.savez_compressed(out / SCORERS_FILE, **weights)


def is_held_out(group: Group) -> bool:
    """The validation teams, and as many again of the chats that have no records."""
    extra = not group.records and zlib.crc32(group.name.encode()) % VALIDATION_EVERY == 1
    return extra or group in split([group])[1]


def fit_kinship(
    groups: Sequence[Group], ranker: TrainedRanker, embedder: Embedder, passes: int, seed: int
) -> dict[str, Any]:
    chance, labelled = random.Random(seed), []
    anything = [(Question(id="any", question=""), Anchor("", ""))]
    for group in (one for one in groups if one.labels):
        matters = {one.id: one.matter for one in group.labels}
        for chat, understood in forms_of(to_lesson(group), chance):
            [case] = cases_of(chat, anything, ranker, embedder, understood=understood)
            gathered = case.matched.gathered
            labelled.append((to_neighbourhood(gathered), [matters[one.id] for one in gathered.messages]))
    if not labelled:
        raise SaysoError("Training needs chats with labels.jsonl and matters.jsonl.")
    return train_kinship(labelled, passes, seed)


def cases_from(
    groups: Sequence[Group],
    ranker: TrainedRanker,
    embedder: Embedder,
    weights: Mapping[str, Vectors],
    seed: int,
) -> tuple[list[Example], list[Case], list[Case]]:
    """The scorer's examples, then the reader's questions, then those held out from it."""
    examples: list[Example] = []
    whole: dict[bool, list[Case]] = {False: [], True: []}
    for group in groups:
        lesson, chance = to_lesson(group), random.Random(f"{seed}{group.name}")
        asked = anchored_questions(lesson, groups, ranker, embedder, chance)
        chats = [(chat, asked, understood) for chat, understood in forms_of(lesson, chance)]
        chats += [(*excerpt_of(lesson, asked, chance), True) for _ in range(EXCERPTS * bool(group.labels))]
        is_training = bool(split([group])[0])
        for chat, theirs, understood in chats if is_training else chats[:1]:
            ordinary = [(question, anchor) for question, anchor in theirs if not anchor.everyone]
            if ordinary and len(chat.messages) > 1:
                cases = list(cases_of(chat, ordinary, ranker, embedder, understood=understood))
                examples += [to_example(cases, weights)] if is_training else []
                whole[is_held_out(group)] += cases if chat is lesson and understood else []
    return examples, whole[False], whole[True]


def fit_rereading(
    cases: Sequence[Case], weights: Mapping[str, Vectors], read_with: reader.CrossEncoder
) -> dict[str, Any]:
    """Linear, since the held-out chats are too few for networks."""
    read = [(one, reread(read_with, one.matched, score(weights, one.matched))) for one in cases]
    answered = [(case, one) for case, one in read if case.current]
    right = [
        one.matched.gathered.messages[row].id in case.current for case, one in answered for row in one.rows
    ]
    fitted = fit_linear("reread.evidence", np.concatenate([one.table() for _, one in answered]), right)
    first = Network(fitted, "reread")
    signs = [one.signs(sigmoid(first.linear("evidence", one.table(), 1))) for _, one in read]
    return fitted | fit_linear("reread.answerable", np.array(signs), [bool(case.current) for case, _ in read])


def fit_linear(name: str, table: Vectors, labels: Sequence[bool]) -> dict[str, Any]:
    mean, spread = table.mean(axis=0), table.std(axis=0) + 0.05
    fitted = LogisticRegression(C=0.3, max_iter=300).fit((table - mean) / spread, labels)
    weights = (fitted.coef_ / spread).T.astype(np.float32)
    bias = (fitted.intercept_ - mean @ weights).astype(np.float32)
    return {f"{name}.{len(weights)}x1": weights, f"{name}.1": bias}
