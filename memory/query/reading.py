"""Having the reader read a question's likeliest messages, in training and in serving alike."""

from collections.abc import Callable, Sequence

import numpy as np

from memory.query.anchor import Anchor
from memory.query.features import Features
from memory.query.focus import find_opener, in_words_of
from memory.query.odds import Odds, Reading, skim, worth_reading
from memory.query.pool import Pool
from memory.query.scorers import Scorers
from memory.types import Message, Vectors

Read = Callable[[Sequence[Message]], Vectors]


def remembering(read: Read) -> Read:
    """Reading is the costly step, and one question comes back to the same messages."""
    known: dict[str, Vectors] = {}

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
) -> tuple[Odds, Reading]:
    """The reading, and the skimmed odds that it goes with: a survey's are made again once it is in focus."""

    def read(rows: list[int]) -> Vectors:
        return read_messages([features.messages[row] for row in rows])

    opener = find_opener(pool, features, odds, read) if anchor.everyone else None
    if opener is not None:
        focused = Features(anchor, in_words_of(opener, pool, features))
        odds = skim(focused, focused.table(), scorers)
    rows = worth_reading(anchor, features, odds)
    return odds, Reading(rows, read(rows), opener)
