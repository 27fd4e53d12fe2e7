"""Having the reader read a question's likeliest messages, in training and in serving alike."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from memory.query.anchor import Anchor
from memory.query.features import Features
from memory.query.focus import Arbiter, find_opener, in_words_of
from memory.query.odds import Odds, Reading, skim, worth_reading
from memory.query.passages import to_items, to_passages, to_query
from memory.query.pool import Pool
from memory.query.scorers import Scorers
from memory.types import Message, Vectors
from memory.writing.job import Item

Read = Callable[[Sequence[Message]], Vectors]


class Reader(Protocol):
    def read(self, query: str, passages: Sequence[str]) -> Vectors:
        """For each passage, the log-odds that it answers the query and that it bears on it at all."""

    def kinds(self, items: Sequence[Item]) -> Vectors:
        """For each message, the odds that it is a stance, a decision, hearsay and so on."""


def read_with(reader: Reader, anchor: Anchor, pool: Pool, messages: Sequence[Message]) -> Vectors:
    """The reader's two log-odds for each message, and then, for a survey, the odds of its kinds."""
    logits = reader.read(to_query(anchor), to_passages(anchor, pool, messages))
    return np.hstack([logits, reader.kinds(to_items(pool, messages))]) if anchor.everyone else logits


def remembering(read: Read, known: dict[str, Vectors]) -> Read:
    """Reading is the costly step, and one question comes back to the same messages."""

    def read_once(messages: Sequence[Message]) -> Vectors:
        if unread := [one for one in messages if one.id not in known]:
            known.update(zip((one.id for one in unread), read(unread), strict=True))
        return np.array([known[one.id] for one in messages])

    return read_once


def read_likeliest(
    anchor: Anchor,
    pool: Pool,
    features: Features,
    odds: Odds,
    scorers: Scorers,
    read_messages: Read,
    arbiter: Arbiter | None = None,
) -> tuple[Odds, Reading]:
    """The reading, and the skimmed odds that it goes with: a survey's are made again once it is in focus."""

    def read(rows: list[int]) -> Vectors:
        return read_messages([features.messages[row] for row in rows])

    opener = find_opener(pool, features, odds, read, arbiter) if anchor.everyone else None
    if opener is not None:
        focused = Features(anchor, in_words_of(opener, pool, features))
        odds = skim(focused, focused.table(), scorers)
    rows = worth_reading(anchor, features, odds)
    found = read(rows)
    return odds, Reading(rows, found[:, :2], found[:, 2:], opener)
