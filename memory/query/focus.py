"""Choosing what a survey reads in a large store, where hundreds of scattered messages match a little.

Scoring grows with the square of what is read. So the best hits bring their discussions and the talk around
them, and weaker ones come in only while there is room.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from memory.audience import Audience
from memory.store import Memory
from memory.types import Message

ROOM = 120  # Messages. A discussion or a thread is never cut short to fit.
ALWAYS_WHOLE = 2  # The best hits' discussions.
THREADS = 10
AGREEING_HITS = 5  # So many show that a discussion is on the topic, and it is read even without room.
# What comes off a hit's score for the messages that it brings.
FOR_KIN, FOR_EACH_LATER, FOR_EACH_EARLIER = 0.05, 0.015, 0.04
AROUND = 25
LONGEST_SPELL = 400
SPELL_ENDS_AFTER = 3 * 3600


def focus(memory: Memory, audience: Audience, scores: Mapping[int, float], seeds: Sequence[Message]) -> set[int]:
    """The `seq` of each message to read. `seeds` are the best of the hits in `scores`, best first."""
    discussions = memory.annotations.discussions_of(scores)
    members = memory.annotations.members(set(discussions.values()))
    offers = [(score, [seq]) for seq, score in scores.items()]
    offers += [(scores[seq] - FOR_KIN, members[discussion]) for seq, discussion in discussions.items()]
    offers += [offer for seed in seeds for offer in _around(memory, audience, seed, scores[seed.seq])]
    chosen: set[int] = set()
    for _, seqs in sorted(offers, key=lambda offer: -offer[0]):
        if len(chosen) >= ROOM:
            break
        chosen.update(seqs)
    whole = [discussions[seed.seq] for seed in seeds[:ALWAYS_WHOLE] if seed.seq in discussions]
    whole += [one for one, hits in Counter(discussions.values()).most_common(THREADS) if hits >= AGREEING_HITS]
    chosen.update(seq for discussion in whole for seq in members[discussion])
    threads = list(dict.fromkeys(seed.thread or seed.id for seed in seeds))[:THREADS]
    chosen.update(memory.messages.seqs_in_threads(audience, threads))
    if seeds and seeds[0].seq not in discussions:  # Nothing says yet where its discussion ends.
        chosen.update(memory.messages.spell(audience, seeds[0], LONGEST_SPELL, SPELL_ENDS_AFTER))
    return chosen


def _around(memory: Memory, audience: Audience, seed: Message, score: float) -> Iterator[tuple[float, list[int]]]:
    for reach, cost in ((AROUND, FOR_EACH_LATER), (-AROUND // 2, FOR_EACH_EARLIER)):
        for apart, seq in enumerate(memory.messages.spell(audience, seed, reach, SPELL_ENDS_AFTER), 1):
            yield score - FOR_KIN - apart * cost, [seq]
