"""SaliMory's stage-wise rewards and contrastive pairs. Every function is pure.

The formulas and constants of its paper are not known to us. All of these are our own choice.
"""

import math
from collections.abc import Collection, Sequence
from itertools import permutations

from memory.chat.labelled import IdealRecord
from memory.records.scoring import Records, similarity
from writer.training.grpo.rewards import DISCOUNT, evidence_recall

VAGUE_BELOW = 0.3  # Similarity to the ideal record of the same message.
VAGUE_COST = 0.5
JACCARD_GATE = 0.7
LEAST_GAP = 0.05  # Between the two sides of a pair.
PAIR_SHARPNESS = 2.0
PAIR_WEIGHT = 0.5

Pair = tuple[int, int]  # The better rollout, then the worse.


def response_reward(correct: float, credited: Collection[str], speakers: Collection[str]) -> float:
    """R1. Half is for naming just the people who gave the evidence, and correctness gates all of it.

    A right answer that credits Ana and Bob with what Ana said earns 0.75. A wrong one earns nothing.
    """
    return correct * (1 + jaccard(credited, speakers)) / 2


def memory_reward(written: Records, ideal: Records) -> float:
    """R2. A faithful record earns its similarity, a vague or unfounded one costs, and an omission is free.

    Of two ideal records, writing one exactly earns 0.5. Adding the other vaguely brings that down to 0.25.
    """
    unclaimed, total = list(ideal), 0.0
    for record in written:
        scored = [(similarity(record.content, one.content), one) for one in unclaimed if _same(one, record)]
        fidelity, nearest = max(scored, key=lambda pair: pair[0], default=(0.0, None))
        if nearest is None or fidelity < VAGUE_BELOW:
            total -= VAGUE_COST
        else:
            total += fidelity
            unclaimed.remove(nearest)
    return total / max(len(written), len(ideal), 1)


def filter_accuracy(written: Records, ideal: Records, messages: Collection[str]) -> float:
    """The share of messages that were rightly kept or rightly skipped."""
    kept, wanted = ({record.from_ids[0] for record in side} for side in (written, ideal))
    return 1 - len(kept ^ wanted) / len(messages) if messages else 1.0


def profile_reward(cited: Collection[str], evidence: Collection[str], filtered: float) -> float:
    """R3. The answer's coverage of the evidence, its freedom from distractors, and the filter's accuracy.

    Citing all the evidence and as much again, with half the messages rightly filtered: 0.4 + 0.15 + 0.15.
    """
    undistracted = len(set(cited) & set(evidence)) / len(set(cited)) if cited else float(not evidence)
    return 0.4 * evidence_recall(cited, evidence) + 0.3 * undistracted + 0.3 * filtered


def writer_bonus(memory: float, response: float, profile: float, segments_left: int) -> float:
    """What the three add to a segment's reward."""
    return 0.2 * memory + 0.1 * DISCOUNT**segments_left * (response + profile)


def answer_reward(response: float, profile: float) -> float:
    return (response + profile) / 2


def writer_pairs(memory_rewards: Sequence[float]) -> list[Pair]:
    """Ranked by R2 alone, so a lucky answer cannot promote a poor store."""
    return _ranked(memory_rewards)


def answer_pairs(profile_rewards: Sequence[float], stores: Sequence[Records]) -> list[Pair]:
    """Ranked by R3, and only where the stores are so alike that the answerer made the difference."""
    claims = [{(record.owner, record.from_ids[0]) for record in store} for store in stores]
    return [
        pair for pair in _ranked(profile_rewards) if jaccard(*(claims[at] for at in pair)) >= JACCARD_GATE
    ]


def pair_advantages(pairs: Sequence[Pair], drifts: Sequence[float]) -> list[float]:
    """The slope of the pairs' loss, -log sigmoid(2 * (better's drift - worse's)), to add to the advantages.

    A rollout's drift is its tokens' mean log-ratio to the reference policy. One pair with no drift gives
    0.5 and -0.5, and less once the policy has come to prefer the better side.
    """
    found = [0.0] * len(drifts)
    for better, worse in pairs:
        doubt = (1 - math.tanh(PAIR_SHARPNESS * (drifts[better] - drifts[worse]) / 2)) / 2
        push = PAIR_WEIGHT * PAIR_SHARPNESS * doubt / (len(drifts) - 1)
        found[better] += push
        found[worse] -= push
    return found


def jaccard(first: Collection[object], second: Collection[object]) -> float:
    either = {*first, *second}
    return len(set(first) & set(second)) / len(either) if either else 1.0


def _ranked(scores: Sequence[float]) -> list[Pair]:
    return [(a, b) for a, b in permutations(range(len(scores)), 2) if scores[a] - scores[b] >= LEAST_GAP]


def _same(first: IdealRecord, second: IdealRecord) -> bool:
    return (first.owner, first.from_ids[0]) == (second.owner, second.from_ids[0])
