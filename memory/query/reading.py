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


def read_likeliest(
    anchor: Anchor,
    pool: Pool,
    features: Features,
    odds: Odds,
    scorers: Scorers,
    read_messages: Callable[[Sequence[Message]], Vectors],
) -> tuple[Odds, Reading]:
    """The reading, and the skimmed odds that it goes with: a survey's are made again once it is in focus."""
    known: dict[int, Vectors] = {}

    def read(rows: list[int]) -> Vectors:
        if unread := [row for row in rows if row not in known]:
            known.update(zip(unread, read_messages([features.messages[row] for row in unread]), strict=True))
        return np.array([known[row] for row in rows])

    opener = find_opener(pool, features, odds, read) if anchor.everyone else None
    if opener is not None:
        focused = Features(anchor, in_words_of(opener, pool, features))
        odds = skim(focused, focused.table(), scorers)
    rows = worth_reading(anchor, features, odds)
    return odds, Reading(rows, read(rows), opener)
