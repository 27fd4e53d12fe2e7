"""Signs that memory holds an answer, or that the question credits the wrong person."""

import numpy as np
from numpy.typing import NDArray

from memory.language.text import commonness, stem
from memory.query.anchor import Anchor
from memory.query.features import Features
from memory.query.odds import Odds, Reading, log_odds
from memory.query.ownership import rivals_lead_in_words
from memory.query.pool import Pool
from memory.types import Vectors

NOTHING = -4.0  # The reader's log-odds for a passage that has nothing to do with the question.


def skimmed_signs(anchor: Anchor, pool: Pool, features: Features, relevance: Vectors) -> Vectors:
    top = np.argsort(-relevance)[:3]
    theirs = features.by_named | features.names_named
    own_best = features.match[features.by_named].max(initial=0)
    named = bool(anchor.named) and not anchor.everyone
    absent = [stem(word) for word in pool.absent]
    return np.array(
        [
            features.meaning.max(),
            features.meaning[top].max(),
            features.coverage.max(),
            features.match.max(),
            max(features.record_match.values(), default=features.match.max()),
            np.sort(features.meaning)[-5:].mean(),
            min(len(pool.rarity), 8) / 8,
            named * own_best,
            relevance.max(),
            min(float(relevance.sum()), 4) / 4,
            sum(pool.rarity[term] for term in absent) / (sum(pool.rarity.values()) or 1),
            max((min(6.5 - commonness(word), 4) / 4 for word in pool.absent), default=0),
            any(
                word in anchor.topic[1:] and word[0].isupper()
                for word in anchor.topic.split()
                if word.lower() in pool.absent
            ),
            anchor.everyone,
            named,
            named * max(0, features.match[~theirs].max(initial=0) - features.match[theirs].max(initial=0)),
            named * max(0, features.match[~features.by_named].max(initial=0) - own_best),
        ],
        dtype=np.float32,
    )


def read_signs(anchor: Anchor, features: Features, skimmed: Vectors, odds: Odds, reading: Reading) -> Vectors:
    """`skimmed` is the odds of an answer before reading, and `odds` are the messages' after it."""
    answers, related = reading.logits.T
    named = bool(anchor.named) and not anchor.everyone
    wrote, theirs = features.by_named[reading.rows], _theirs(anchor, features, reading)
    own, rival = (answers[side].max(initial=NOTHING) for side in (theirs, ~theirs))
    alone = named and len(anchor.named) == 1
    in_words = rivals_lead_in_words(features) if alone else 0.0
    # A rival's lead means more where the person named wrote much of what there is.
    lead = alone * float(np.tanh(rival - own))
    return np.array(
        [
            log_odds(skimmed),
            own,
            related[theirs].max(initial=NOTHING),
            log_odds(odds.evidence.max()),
            min(float(odds.evidence.sum()), 4),
            named * answers[wrote].max(initial=NOTHING),
            named * (rival - own),
            lead,
            lead * features.by_named.mean(),
            named,
            anchor.everyone,
            min(len(anchor.topic.split()), 20) / 20,
            in_words,
            in_words * features.by_named.mean(),
        ],
        dtype=np.float32,
    )


def fits_another_better(anchor: Anchor, features: Features, reading: Reading) -> bool:
    """Whether a simple question names one person, and the best answer is neither by them nor about them."""
    best = reading.logits[:, 0].argmax()
    simple = not anchor.has_several_parts  # Otherwise, others may rightly answer some of it.
    return simple and len(anchor.named) == 1 and not _theirs(anchor, features, reading)[best]


def _theirs(anchor: Anchor, features: Features, reading: Reading) -> NDArray[np.bool_]:
    """Which of the messages that were read could answer for those asked about."""
    for_anyone = anchor.everyone or not anchor.named
    return np.asarray((features.by_named | features.names_named)[reading.rows] | for_anyone)
