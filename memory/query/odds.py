"""Each gathered message's odds: first from cheap features, then from reading the likeliest."""

from dataclasses import dataclass

import numpy as np

from memory.query.anchor import Anchor
from memory.query.features import Features
from memory.query.scorers import Scorers, to_odds
from memory.types import Vectors

READ_FOR_A_SURVEY = 48
READ_FOR_SEVERAL_PARTS = 40
READ_FOR_OTHERS = 24
RIVALS = 5  # Other people's best matches, which show when a question names the wrong person.
DECISION = 6  # Its column among a reading's kinds.
UNRELATED_BELOW = -2.5  # The reader's log-odds.


@dataclass(frozen=True)
class Odds:
    evidence: Vectors  # That it is evidence for the question.
    view: Vectors  # That it gives its speaker's own view on the topic.
    topic: Vectors  # That it is on the topic at all.
    decision: Vectors | None = None  # That it announces a decision. Known only once a survey is read.


@dataclass(frozen=True)
class Reading:
    rows: list[int]
    logits: Vectors  # The reader's, for each of the rows.
    kinds: Vectors  # For each of the rows. Only a survey's has any columns.
    opener: int | None = None  # The row that opens the discussion which a survey was taken to mean.


def skim(features: Features, table: Vectors, scorers: Scorers) -> Odds:
    table = features.refine(table, scorers.odds("first", table))
    return Odds(*(scorers.odds(name, table) for name in ("evidence", "view", "topic")))


def worth_reading(anchor: Anchor, features: Features, odds: Odds) -> list[int]:
    if anchor.everyone:
        return _best(odds.view + odds.topic * np.float32(0.25), READ_FOR_A_SURVEY)
    rivals = (
        _best(np.where(features.by_named, np.float32(-1), features.match), RIVALS) if anchor.named else []
    )
    count = READ_FOR_SEVERAL_PARTS if anchor.has_several_parts else READ_FOR_OTHERS
    return list(dict.fromkeys(_best(odds.evidence, count) + rivals))


def reread(anchor: Anchor, features: Features, odds: Odds, reading: Reading, scorers: Scorers) -> Odds:
    table = reading_table(anchor, features, odds, reading)

    def revised(name: str, before: Vectors) -> Vectors:
        after = before.copy()
        after[reading.rows] = scorers.odds(name, table)
        return after

    if not anchor.everyone:
        return Odds(revised("read_evidence", odds.evidence), odds.view, odds.topic)
    decision = np.zeros_like(odds.topic)
    decision[reading.rows] = reading.kinds[:, DECISION] * _may_settle(features, reading)
    return Odds(
        revised("read_current", odds.evidence),
        revised("read_view", odds.view),
        revised("read_topic", odds.topic),
        decision,
    )


def reading_table(anchor: Anchor, features: Features, odds: Odds, reading: Reading) -> Vectors:
    """One row for each message that was read: both opinions of it, and of those around it."""
    rows, (answers, related) = reading.rows, reading.logits.T

    def agreed(skimmed: Vectors, read: Vectors) -> Vectors:
        both = np.zeros_like(skimmed)
        both[rows] = to_odds((log_odds(skimmed[rows]) + read) / 2)
        return both

    right = agreed(odds.view if anchor.everyone else odds.evidence, answers)
    topical = agreed(odds.topic if anchor.everyone else odds.evidence, related)
    columns = [
        *map(log_odds, (odds.evidence, odds.view, odds.topic)),
        features.likeness_to(topical**2),
        *features.layout.around(topical),
        *features.layout.among_own(right),
        features.by_named,
        features.names_named,
        bool(anchor.named) & ~features.by_named & ~features.names_named,
    ]
    if anchor.everyone:
        columns += [features.described, *features.layout.beside(reading.opener, features.matrix)]
    read = [answers, related, answers - answers.max(), reading.kinds, log_odds(reading.kinds)]
    return np.column_stack([np.column_stack(columns)[rows], *read]).astype(np.float32)


def log_odds(odds: Vectors) -> Vectors:
    odds = np.clip(odds, 1e-3, 1 - 1e-3)
    return np.asarray(np.log(odds / (1 - odds)), dtype=np.float32)


def _may_settle(features: Features, reading: Reading) -> list[bool]:
    """A decision on another matter often scores as topical, for being near the views and sounding final."""
    opener = reading.opener
    opening_words = set() if opener is None else features.telling[opener]
    return [
        related > UNRELATED_BELOW
        and (opener is None or row > opener)
        and bool(features.coverage[row] or features.telling[row] & opening_words)
        for row, related in zip(reading.rows, reading.logits[:, 1].tolist(), strict=True)
    ]


def _best(score: Vectors, count: int) -> list[int]:
    return list(np.argsort(-score)[:count].tolist())
