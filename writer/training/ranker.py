"""Training all that ranks evidence: the scorers that skim, the reader, and the scorers that weigh the two."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from memory.chat.labelled import Group
from memory.errors import SaysoError
from memory.query.answerable import read_signs, skimmed_signs
from memory.query.odds import Odds, Reading, reading_table, reread, skim
from memory.query.reading import Reader, read_likeliest, read_with, remembering
from memory.query.scorers import Scorers
from memory.types import Embedder, Vectors
from writer.encoders.reader import CrossEncoder
from writer.training.cases import Case, cases_of
from writer.training.examples import VALIDATION_EVERY, split
from writer.training.networks import fit_linear, fit_networks
from writer.training.reader import train_reader

SCORERS_FILE, READER_FILE = "scorers.npz", "reader.npz"
# Each scorer that follows the reader: the labels that it learns, and whether it is for surveys.
AFTER_READING = {
    "read_evidence": ("evidence", False),
    "read_current": ("evidence", True),
    "read_view": ("view", True),
    "read_topic": ("topic", True),
}


@dataclass
class ReadCase:
    case: Case
    odds: Odds
    answerable: Vectors
    reading: Reading


def train_ranker(groups: Sequence[Group], embedder: Embedder, out: Path, epochs: int, seed: int = 0) -> None:
    """The reader never sees the chats on which the scorers learn how far to trust it."""
    taught: list[Case] = []
    held_out: list[Case] = []
    for group in groups:
        held = is_held_out(group)
        cases = cases_of(group, groups, embedder, seed, with_records=held or bool(group.records))
        (held_out if held else taught).extend(cases)
    if not taught or not held_out:
        raise SaysoError(
            "Training needs more teams with questions: some to learn from, and some to hold out."
        )
    out.mkdir(parents=True, exist_ok=True)
    weights = fit_skimming(taught + held_out, seed)
    lessons = [(one, Scorers(weights).odds("first", one.table)) for one in taught if not one.written]
    train_reader(lessons, out / READER_FILE, epochs, seed)
    read = read_cases(held_out, Scorers(weights), CrossEncoder(out / READER_FILE))
    np.savez_compressed(out / SCORERS_FILE, **weights, **fit_rereading(read, seed))


def is_held_out(group: Group) -> bool:
    """The validation teams, and as many again of the chats that have no records."""
    extra = not group.records and zlib.crc32(group.name.encode()) % VALIDATION_EVERY == 1
    return extra or group in split([group])[1]


def fit_skimming(cases: Sequence[Case], seed: int) -> dict[str, Any]:
    weights = fit_networks("first", *_labelled("first", [(one, one.table, None) for one in cases]), seed)
    refined = [
        (one, one.features.refine(one.table, Scorers(weights).odds("first", one.table)), None)
        for one in cases
    ]
    for name in ("evidence", "view", "topic"):
        weights |= fit_networks(name, *_labelled(name, refined), seed)
    signs = [
        skimmed_signs(one.anchor, one.pool, one.features, Scorers(weights).odds("evidence", table))
        for one, table, _ in refined
    ]
    return weights | fit_networks("answerable", np.array(signs), _answerable(cases), seed)


def read_cases(cases: Sequence[Case], scorers: Scorers, reader: Reader) -> list[ReadCase]:
    known: dict[tuple[str, str], dict[str, Vectors]] = defaultdict(dict)  # Most questions are asked twice.
    found = []
    for case in cases:
        odds = skim(case.features, case.table, scorers)
        signs = skimmed_signs(case.anchor, case.pool, case.features, odds.evidence)
        read = partial(read_with, reader, case.anchor, case.pool)
        once = remembering(read, known[case.group.name, case.question.question])
        odds, reading = read_likeliest(case.anchor, case.pool, case.features, odds, scorers, once)
        found.append(ReadCase(case, odds, scorers.odds("answerable", signs), reading))
    return found


def fit_rereading(cases: Sequence[ReadCase], seed: int) -> dict[str, Any]:
    """Linear, since the held-out chats are too few for networks."""
    tables = [
        (one.case, reading_table(one.case.anchor, one.case.features, one.odds, one.reading), one.reading.rows)
        for one in cases
    ]
    weights: dict[str, Any] = {}
    for name, (labels, for_surveys) in AFTER_READING.items():
        fitting = [one for one in tables if one[0].anchor.everyone == for_surveys]
        weights |= fit_linear(name, *_labelled(labels, fitting), seed)
    signs = []
    for one in cases:
        anchor, features = one.case.anchor, one.case.features
        odds = reread(anchor, features, one.odds, one.reading, Scorers(weights))
        signs.append(read_signs(anchor, features, one.answerable, odds, one.reading))
    return weights | fit_linear(
        "read_answerable", np.array(signs), _answerable([one.case for one in cases]), seed
    )


def _answerable(cases: Sequence[Case]) -> Any:
    return np.array([bool(case.question.evidence) for case in cases])


def _labelled(
    labels: str, tables: Sequence[tuple[Case, Vectors, Sequence[int] | None]]
) -> tuple[Vectors, Any]:
    """Each table describes these rows of its case's messages, or all of them."""
    kept, picked = [], []
    for case, table, rows in tables:
        if wanted := case.wanted(labels):
            kept.append(table)
            picked += [case.features.messages[row].id in wanted for row in rows or range(len(table))]
    if not kept:
        raise SaysoError(f"No question teaches the scorer {labels!r}. Add chats with surveys and records.")
    return np.concatenate(kept), np.array(picked)
