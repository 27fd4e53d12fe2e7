"""Finding the discussion that a survey means, and searching again in its words.

A question about "paying up front" shares no word with the thread about deposits. One message says too little
to tell, but a discussion's messages together usually do.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from memory.query.features import Features
from memory.query.odds import Odds
from memory.query.pool import STALE_PENALTY, Pool
from memory.types import Message, Vectors

Read = Callable[[list[int]], Vectors]  # The reader's log-odds for these rows.
Arbiter = Callable[[Sequence[Message]], list[float]]  # The topic's log-likelihood after each opener.

DISCUSSIONS = 8
READ_OF_EACH = 4
OPENER_WORDS = 6
LIKENESS_WEIGHT = 5.0  # Beside the reader's log-odds.
UNREAD = -1.5  # Counts as one more reading, so that a lone message needs to be all the clearer.
CLEAR_FIT, CLEAR_LEAD = 4.0, 1.9  # With neither, a quarter of first choices are wrong.
ARBITRATED = 3
ARBITER_WEIGHT = 0.5
OPENER_WEIGHT = 0.7
BORROWED_WORDS = 6


@dataclass(frozen=True)
class _Discussion:
    rows: list[int]  # The opener first.
    likeness: float


def find_opener(
    pool: Pool, features: Features, odds: Odds, read: Read, arbiter: Arbiter | None
) -> int | None:
    """The row that opens the discussion which best fits the question."""
    best = sorted(_discussions(pool, features, odds), key=lambda one: -one.likeness)[:DISCUSSIONS]
    if not best:
        return None
    rows = [row for one in best for row in one.rows]
    related = dict(zip(rows, read(rows)[:, 1].tolist(), strict=True))

    def fit(one: _Discussion) -> float:
        return LIKENESS_WEIGHT * one.likeness + float(np.mean([UNREAD, *(related[row] for row in one.rows)]))

    best = sorted(best, key=fit, reverse=True)[:ARBITRATED]
    fits = np.array([fit(one) for one in best])
    if arbiter and len(best) > 1 and fits[0] < min(CLEAR_FIT, fits[1] + CLEAR_LEAD):
        fits += ARBITER_WEIGHT * np.array(arbiter([features.messages[one.rows[0]] for one in best]))
    return best[int(fits.argmax())].rows[0]


def in_words_of(opener: int, pool: Pool, features: Features) -> Pool:
    """The pool, with the opener's meaning and rarest recurring words added to the topic's."""

    def blended(vector: Vectors) -> Vectors:
        both = vector + OPENER_WEIGHT * features.matrix[opener]
        return np.asarray(both / np.linalg.norm(both), dtype=np.float32)

    uses = Counter(term for found in features.telling for term in found & features.telling[opener])
    recurring = sorted((count, term) for term, count in uses.items() if count > 1)[:BORROWED_WORDS]
    borrowed = {
        term: math.log(1 + (len(features.messages) + 1) / (count + 1.5)) / 2 for count, term in recurring
    }
    return replace(
        pool,
        question_vector=blended(pool.question_vector),
        topic_vector=blended(pool.topic_vector),
        rarity=borrowed | pool.rarity,
    )


def _discussions(pool: Pool, features: Features, odds: Odds) -> list[_Discussion]:
    threads: dict[str, list[int]] = defaultdict(list)
    for row, message in enumerate(features.messages):
        threads[message.thread or message.id].append(row)
    found = []
    for rows in threads.values():
        if worded := [row for row in rows if len(features.words[row]) >= OPENER_WORDS]:
            meaning = features.matrix[rows].sum(axis=0) + features.matrix[worded[0]]
            likeness = meaning @ pool.topic_vector / (np.linalg.norm(meaning) or 1) + 0.05 * math.log(
                len(rows)
            )
            likeness += 0.3 * features.coverage[rows].max() + 0.15 * odds.topic[rows].max()
            likeness -= STALE_PENALTY * features.staleness[rows[-1]]
            found.append(_Discussion(worded[:READ_OF_EACH], float(likeness)))
    return found
