"""Choosing what a survey reads in a large store, where hundreds of scattered messages match a little.

Scoring grows with the square of what is read. So the best hits bring their discussions and the talk around
them, and weaker ones come in only while there is room.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping

from memory.audience import Audience
from memory.index.vectors import best_of
from memory.store import Memory
from memory.types import Message

ROOM = 90  # Messages. A discussion or a thread is never cut short to fit.
SEEDS = 10  # The best hits, which bring their threads and their neighbours.
ALWAYS_WHOLE = 2  # The best hits' discussions are read even without room.
AGREEING_HITS = 5  # So is one that holds this many hits.
# What comes off a hit's score for the messages that it brings.
FOR_KIN, FOR_EACH_LATER, FOR_EACH_EARLIER = 0.05, 0.015, 0.04
AROUND = 25
LONGEST_SPELL = 400


def focus(memory: Memory, audience: Audience, hits: Mapping[int, float]) -> set[int]:
    """The `seq` of each message to read, from the scores of those that were hit."""
    messages, annotations = memory.messages, memory.annotations
    seeds = sorted(messages.numbered(audience, best_of(dict(hits), SEEDS)), key=lambda one: -hits[one.seq])
    discussions = annotations.discussions_of(hits)
    # Each is a score, a message, and whether its whole discussion comes with it.
    offers = [(score, seq, False) for seq, score in hits.items()]
    offers += [(hits[seq] - FOR_KIN, seq, True) for seq in discussions]
    # The hits alone fill the room before a lower offer is reached.
    least = sorted(hits.values())[-ROOM] if len(hits) >= ROOM else -math.inf
    for seed in seeds:
        offers += [
            (score, seq, False) for score, seq in _around(memory, audience, seed, hits[seed.seq], least)
        ]
    chosen: set[int] = set()
    for _, seq, with_kin in sorted(offers, reverse=True):
        if len(chosen) >= ROOM:
            break
        chosen.update(annotations.members([discussions[seq]]) if with_kin else [seq])
    whole = [discussions[seed.seq] for seed in seeds[:ALWAYS_WHOLE] if seed.seq in discussions]
    whole += [one for one, held in Counter(discussions.values()).most_common(SEEDS) if held >= AGREEING_HITS]
    chosen.update(annotations.members(whole))
    chosen.update(messages.seqs_in_threads(audience, {seed.thread or seed.id for seed in seeds}))
    if seeds and seeds[0].seq not in discussions:  # Nothing says yet where its discussion ends.
        chosen.update(messages.spell(audience, seeds[0], LONGEST_SPELL))
    return chosen


def _around(
    memory: Memory, audience: Audience, seed: Message, score: float, least: float
) -> Iterator[tuple[float, int]]:
    """A hit's neighbours with their scores, as far as those are `least` or more."""
    for way, cost in ((1, FOR_EACH_LATER), (-1, FOR_EACH_EARLIER)):
        scores = [one for apart in range(1, AROUND + 1) if (one := score - (FOR_KIN + apart * cost)) >= least]
        if scores:
            yield from zip(scores, memory.messages.spell(audience, seed, way * len(scores)), strict=False)
