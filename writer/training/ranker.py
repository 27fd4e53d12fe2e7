"""Training all that ranks evidence: the scorer, the reader, and how far to trust each."""

import random
import shutil
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from memory.chat.labelled import Group
from memory.errors import SaysoError
from memory.types import Embedder, Vectors
from writer.annotator.graph import Network, sigmoid
from writer.encoders import reader
from writer.ranking.kinship import to_kinship, to_neighbourhood
from writer.ranking.ranker import TrainedRanker
from writer.ranking.rereading import reread
from writer.ranking.scorer import score
from writer.training.annotator.lessons import to_lesson, with_variants
from writer.training.cached import CachedEmbedder, RememberingAnnotator
from writer.training.cases import Case, anchored_questions, cases_of
from writer.training.examples import VALIDATION_EVERY, split
from writer.training.excerpts import excerpt_of
from writer.training.reader import train_reader
from writer.training.scorer import to_example, train_kinship, train_scorer
from writer.training.surveys import survey_examples, train_surveys

SCORERS_FILE, READER_FILE = "scorers.npz", "reader.npz"
KINSHIP_PASSES, SCORER_PASSES, SURVEY_PASSES = 4, 7, 5  # For each of the reader's.
EXCERPTED, EXCERPTS, EXCERPT_PASSES = 70, 8, 2  # Chats, excerpts of each, and passes as above.
NOT_UNDERSTOOD = 0.12  # The share of chats that are also shown as if in another language.
Chat = tuple[Group, list[Case]]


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
    chats, taught, held_out = cases_from(asked, ranker, embedder, seed)
    weights = fit_scoring(chats, epochs, seed)
    if keep_reader:
        shutil.copyfile(reader.WEIGHTS, out / READER_FILE)
    else:
        train_reader(
            [(one, score(weights, one.matched).evidence) for one in taught], out / READER_FILE, epochs, seed
        )
    weights |= fit_rereading(held_out, weights, reader.CrossEncoder(out / READER_FILE))
    weights |= fit_small_chats(asked, ranker, embedder, weights, epochs, seed)
    examples = list(survey_examples(split(groups)[0], ranker, embedder, weights, seed))
    weights |= train_surveys(examples, weights, SURVEY_PASSES * epochs, seed)
    np.savez_compressed(out / SCORERS_FILE, **weights)


def is_held_out(group: Group) -> bool:
    """The validation teams, and as many again of the chats that have no records."""
    extra = not group.records and zlib.crc32(group.name.encode()) % VALIDATION_EVERY == 1
    return extra or group in split([group])[1]


def cases_from(
    groups: Sequence[Group], ranker: TrainedRanker, embedder: Embedder, seed: int
) -> tuple[list[Chat], list[Case], list[Case]]:
    """The training chats in each form, then the reader's questions, then those held out from it."""
    chats: list[Chat] = []
    ordinary: dict[bool, list[Case]] = {False: [], True: []}
    for group in groups:
        lesson, chance = to_lesson(group), random.Random(f"{seed}{group.name}")
        questions = anchored_questions(lesson, groups, ranker, embedder, chance)
        cases = list(cases_of(lesson, questions, ranker, embedder))
        ordinary[is_held_out(group)] += [one for one in cases if not one.matched.anchor.everyone]
        if split([group])[0]:
            others = [cases_of(one, questions, ranker, embedder) for one in with_variants(lesson, chance)[1:]]
            if chance.random() < NOT_UNDERSTOOD:
                others.append(cases_of(lesson, questions, ranker, embedder, understood=False))
            chats += [(group, list(each)) for each in (cases, *others)]
    return chats, ordinary[False], ordinary[True]


def fit_scoring(chats: Sequence[Chat], epochs: int, seed: int) -> dict[str, Any]:
    arounds, labelled = [], []
    for group, cases in chats:
        gathered, matters = cases[0].matched.gathered, {one.id: one.matter for one in group.labels}
        arounds.append(around := to_neighbourhood(gathered))
        labelled += [(around, [matters[one.id] for one in gathered.messages])] if matters else []
    if not labelled:
        raise SaysoError("Training needs chats with labels.jsonl and matters.jsonl.")
    weights = train_kinship(labelled, KINSHIP_PASSES * epochs, seed)
    examples = [
        to_example(cases, around, to_kinship(Network(weights, "kinship"), around))
        for (_, cases), around in zip(chats, arounds, strict=True)
    ]
    scorer = train_scorer(examples, SCORER_PASSES * epochs, seed)
    return weights | scorer | _for_small_pools(scorer)


def _for_small_pools(scorer: Mapping[str, Any]) -> dict[str, Any]:
    return {"small" + name.removeprefix("scorer"): one for name, one in scorer.items()}


def fit_small_chats(
    groups: Sequence[Group],
    ranker: TrainedRanker,
    embedder: Embedder,
    weights: Mapping[str, Vectors],
    epochs: int,
    seed: int,
) -> dict[str, Any]:
    """The scorer's last stage, on excerpts. It then serves small pools, and large ones only half way."""
    chance, examples = random.Random(seed), []
    labelled = [group for group in split(groups)[0] if group.labels]
    for group in chance.sample(labelled, min(len(labelled), EXCERPTED)):
        lesson = to_lesson(group)
        questions = anchored_questions(lesson, groups, ranker, embedder, chance)
        for chat, asked in [
            (lesson, questions),
            *(excerpt_of(lesson, questions, chance) for _ in range(EXCERPTS)),
        ]:
            if len(chat.messages) > 1 and (cases := list(cases_of(chat, asked, ranker, embedder))):
                around = to_neighbourhood(cases[0].matched.gathered)
                examples.append(to_example(cases, around, to_kinship(Network(weights, "kinship"), around)))
    tuned = train_scorer(examples, EXCERPT_PASSES * epochs, seed, weights)
    halfway = {name: (one + weights[name]) / 2 for name, one in tuned.items()}
    return halfway | _for_small_pools(tuned)


def fit_rereading(
    cases: Sequence[Case], weights: Mapping[str, Vectors], read_with: reader.CrossEncoder
) -> dict[str, Any]:
    """Linear, since the held-out chats are too few for networks."""
    read = [(one, reread(read_with, one.matched, score(weights, one.matched))) for one in cases]
    answered = [(case, one) for case, one in read if case.current]
    right = [
        one.matched.gathered.messages[row].id in case.current for case, one in answered for row in one.rows
    ]
    fitted = _fit_linear("evidence", np.concatenate([one.table() for _, one in answered]), right)
    first = Network(fitted, "reread")
    signs = [one.signs(sigmoid(first.linear("evidence", one.table(), 1))) for _, one in read]
    return fitted | _fit_linear("answerable", np.array(signs), [bool(case.current) for case, _ in read])


def _fit_linear(name: str, table: Vectors, labels: Sequence[bool]) -> dict[str, Any]:
    mean, spread = table.mean(axis=0), table.std(axis=0) + 0.05
    fitted = LogisticRegression(C=0.3, max_iter=300).fit((table - mean) / spread, labels)
    weights = (fitted.coef_ / spread).T.astype(np.float32)
    bias = (fitted.intercept_ - mean @ weights).astype(np.float32)
    return {f"reread.{name}.{len(weights)}x1": weights, f"reread.{name}.1": bias}
