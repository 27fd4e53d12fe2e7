"""Which gathered messages are on one matter, now that what came after each is known too.

A stored discussion grew a message at a time. It may have missed a change of subject, or lost a part to
another channel.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from memory.types import Vectors
from writer.annotator import cues, state
from writer.annotator.graph import Array, Network, exp, rectified, side_by_side, sigmoid, softmax
from writer.annotator.pairs import Pairs, points_at, stacked, unit
from writer.ranking.gathered import Gathered

WIDTH, PAIR_WIDTH, ROUNDS = 32, 28, 3
REACHES = (2.0, 6.0)  # In messages, over which the talk before and after one is compared.
FAR = 60


class Neighbourhood(NamedTuple):
    messages: Array  # (messages, features)
    edges: Array  # (messages, messages, features)
    until: Array  # The column is in the row's channel, and no later.
    here: Array
    likeness: Array
    wording: Array
    weights: Array  # A remark says little of its matter.


def to_neighbourhood(gathered: Gathered) -> Neighbourhood:
    messages, labels, count = gathered.messages, gathered.labels, len(gathered.messages)
    pairs, here = Pairs(messages, gathered.words), gathered.same_channel
    back = np.where(here, gathered.back, 10 * FAR)
    apart, elapsed = np.minimum(np.abs(back), FAR), np.minimum(np.log1p(np.abs(pairs.seconds) / 30), 10) / 4
    answers = points_at([one.parent for one in labels], [one.seq for one in messages])
    leaning = np.tanh(gathered.states[:, state.LEANING.start] / 2)
    likeness, terms = gathered.likeness, pairs.terms
    terms = unit(terms / np.sqrt(np.count_nonzero(terms, axis=0), dtype=np.float32))
    wording, groups = terms @ terms.T, gathered.same_discussion
    names, found = pairs.names | pairs.addresses, gathered.states[:, state.CUES]
    fitting = found[:, cues.ANSWERS] @ found[:, cues.INVITES].T / 8 * (back > 0) * (apart < FAR)
    next_by_speaker = np.where(pairs.same_speaker & here & (back > 0), np.arange(count)[:, None], count).min(
        axis=0
    )
    latest = (
        (np.arange(count)[:, None] <= next_by_speaker) & (back > 0) & here
    )  # The column's speaker said no more.
    line = np.linalg.matrix_power(np.eye(count, dtype=np.float32) + answers, 3).clip(max=1)
    edges = [
        *(np.log1p(apart) / 2, apart == 1, pairs.seconds > 0, here, elapsed, groups, pairs.same_thread),
        *(
            answers,
            answers.T,
            pairs.same_speaker,
            pairs.same_speaker * np.outer(leaning, leaning),
            names | names.T,
        ),
        *(2 * likeness, pairs.shared_words, line @ line.T > 0),
        *(one + one.T for one in (fitting, latest, latest & names, latest & pairs.same_speaker)),
        *(2 * _cosines(groups * gathered.weights, among) for among in (likeness, wording)),
        2 * _cosines(np.exp(-apart / REACHES[0]) * gathered.weights, likeness),
    ]
    turns = [
        (elapsed * (back == 1)).sum(axis=1),
        (pairs.same_speaker & (back == 1)).any(axis=1),
        answers.any(axis=1),
    ]
    for reach in REACHES:
        near = np.exp(-apart / reach) * here
        before, after = near * (back > 0), near * (back <= 0)
        turns += [_across(before, after, among) for among in (likeness, wording, pairs.same_speaker, groups)]
        turns += [3 * (side * likeness * (back != 0)).sum(axis=1) / reach for side in (before, after)]
        turns += [(after @ answers * before).sum(axis=1), before @ gathered.weights / reach]
    matrices = (np.tril(here), here, likeness, wording, gathered.weights)
    return Neighbourhood(
        stacked([*gathered.described, *turns], (count,)),
        stacked(edges, (count, count)),
        *(one.astype(np.float32) for one in matrices),
    )


def kinship_logits(network: Network, around: Neighbourhood) -> Sequence[Array]:
    """After each round. A later one sees whom the last found each message to be kin to."""
    states = rectified(network.two_layers("messages", around.messages, WIDTH, WIDTH))
    turned = around.until @ sigmoid(network.linear("turns", states, 2) - 2)
    unbroken = [exp(-math.log(4) * abs(one[:, None] - one)) * around.here for one in turned.T]
    pairs = network.linear("edges", around.edges, PAIR_WIDTH)
    pairs += network.linear("unbroken", 2 * side_by_side(unbroken), PAIR_WIDTH)
    pairs += network.linear("row", states, PAIR_WIDTH)[:, None]
    pairs += network.linear("column", states, PAIR_WIDTH)
    rounds = []
    for turn in range(ROUNDS):
        found = network.linear(f"round{turn}", rectified(pairs), 2)
        rounds.append(found[..., 0] + found[..., 0].T)
        if turn + 1 < ROUNDS:
            kin = sigmoid(rounds[-1])
            # Each message leans on the few others that say most about its matter.
            leans = softmax(found[..., 1] + rounds[-1] / 2)
            shares = kin**2 * around.weights
            spread = (
                leant := leans @ kin,
                leant @ leans.T,
                _cosines(shares, around.likeness),
                _cosines(shares, around.wording),
            )
            pairs = pairs + network.linear(f"spread{turn}", 3 * side_by_side(spread), PAIR_WIDTH)
    return rounds


def to_kinship(network: Network, around: Neighbourhood) -> Vectors:
    kinship = np.asarray(sigmoid(kinship_logits(network, around)[-1]), np.float32)
    np.fill_diagonal(kinship, 1)
    return kinship


def _cosines(shares: Array, likeness: Array) -> Array:
    """Between each two rows' blends of the messages."""
    products = shares @ likeness @ shares.T
    lengths = (products.diagonal() + 1e-4) ** 0.5
    return products / lengths[:, None] / lengths[None]


def _across(before: Array, after: Array, likeness: Array) -> Array:
    """For each message, the cosine of the talk before it with the talk from it on."""
    earlier, later = before @ likeness, after @ likeness
    return (earlier * after).sum(axis=1) / (
        (earlier * before).sum(axis=1) * (later * after).sum(axis=1) + 1e-3
    ) ** 0.5
