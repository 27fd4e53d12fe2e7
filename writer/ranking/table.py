"""The table that the scorers read, with a row for each message."""

import numpy as np

from memory.discussions.labels import ACTS, Act
from memory.query.anchor import Anchor
from memory.query.cues import QUESTION_WORD, TAKES_YES_OR_NO
from memory.types import Vectors
from writer.annotator.graph import Array, softmax
from writer.annotator.pairs import stacked
from writer.ranking.features import SHARPNESS, Matched, blend_cosine

REACHES = (2.0, 8.0)  # In messages.
LONG_ENOUGH = 30  # Words, beyond which a message says no more of its matter.


def to_table(matched: Matched, kinship: Vectors) -> Vectors:
    """`kinship` is the probability that each two messages are on one matter."""
    columns = [*matched.columns(kinship), *_stretches(matched, kinship), *_asked_for(matched)]
    return stacked(columns, (len(kinship),))


def _stretches(matched: Matched, kinship: Vectors) -> list[Array]:
    """How well the talk around each fits. One team's messages are all alike, so their middle is taken off."""
    gathered, count = matched.gathered, len(kinship)
    both = np.hstack([gathered.topics, gathered.vectors]) / 2**0.5
    middle = both.sum(axis=0) / (count + 5)
    both, query = both - middle, np.concatenate([matched.query, matched.pool.topic_vector]) / 2**0.5 - middle
    own, products = both @ query / np.linalg.norm(query), both @ both.T
    lengths = np.array([min(len(one), LONG_ENOUGH) for one in gathered.words], np.float32)
    weights, here, back = gathered.weights * np.sqrt(lengths + 0.1), gathered.same_channel, gathered.back
    stretches = [np.exp(-np.abs(back) / reach) * here for reach in REACHES]
    columns: list[Array] = [3 * own, 5 * np.maximum(own - own.max(), -0.5)]
    for members in (kinship**2, stretches[0], stretches[1] * kinship, stretches[1] * (back >= 0)):
        whole, covered = blend_cosine(members * weights, own, products), matched.covered_by(members)
        fit = whole + 0.3 * covered
        columns += [3 * whole, covered, 5 * np.maximum(fit - fit.max(), -0.5)]
        columns += [2 * softmax(SHARPNESS * fit) @ kinship]
    return [*columns, np.log(min(count, 200) / 50), 1 / np.sqrt(kinship.sum(axis=1))]


def question_form(anchor: Anchor) -> list[bool]:
    """Whether it asks who, when, why, how many, or whether."""
    question = "" if anchor.everyone else anchor.question
    asking = QUESTION_WORD.search(question)
    return [*(bool(asking and asking[at]) for at in range(1, 5)), bool(TAKES_YES_OR_NO.match(question))]


def _asked_for(matched: Matched) -> list[Array]:
    """The question's form, and whether each message has a thing of the sort asked for."""
    gathered, form = matched.gathered, question_form(matched.anchor)
    who, when, _, count, _ = form
    acting = gathered.acts[:, [ACTS.index(Act.COMMITMENT), ACTS.index(Act.DONE)]].sum(axis=1)
    return [
        *form,
        who * acting,
        when and gathered.dated,
        count and [any(map(str.isdigit, found)) for found in gathered.words],
    ]
