"""Gathering what might bear on a question from both tracks, each with a budget of its own."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from memory.audience import Audience
from memory.chat.messages import VERY_COMMON, to_weights
from memory.discussions.labels import Annotation
from memory.index.vectors import Among
from memory.language.text import content_words, stem
from memory.query.anchor import Anchor
from memory.query.focus import AROUND, LONGEST_SPELL, focus
from memory.query.threads import whole_thread
from memory.records.chains import Chain
from memory.store import Memory
from memory.types import Message, Record, Vectors

BY_MEANING = 100
BY_WORDS = 60
BY_RECORD = 60
BY_PERSON = 60
BY_KEYWORDS = 20
BY_LATEST = 80
LATEST_SCANNED = 2000
ACTIVE_CHANNELS = 12
CURRENT_FOR = 365 * 86_400  # Before the newest message.
FADES_OVER = 3 * CURRENT_FOR
STALE_PENALTY = 0.3  # Off a cosine.
BY_SECOND_HOP = 50
HOP_SEEDS = 4
HOP_WITHIN = 45 * 86_400
HOP_SCANNED = 1000
PERSON_HISTORY = 4000  # How far back a named person's own messages are scanned, beside the index.
EXPANDED = 24
THREAD_REPLIES = 80
DISCUSSIONS = 10  # Read whole, for a survey.
LARGEST_DISCUSSION = 10_000
LARGE = 3000  # Messages, beyond which a survey reads only the best of its hits.
OLD_LEAD = 0.1  # Of a hit's score. An old one that beats every current one by this is not held back.
WORDS_WEIGHT = 0.25
UNKNOWN_COSINE = 0.15
FOLLOWING = 5
EMBEDDED_ON_DEMAND = 64
MOST_TERMS = 24


@dataclass
class Pool:
    question_vector: Vectors
    topic_vector: Vectors
    rarity: dict[str, float]  # For each stem of the topic.
    absent: set[str]  # Words of the topic that no visible message holds.
    current_since: float = -math.inf  # Older messages count for less.
    messages: dict[str, Message] = field(default_factory=dict)
    vectors: dict[int, Vectors] = field(default_factory=dict)
    annotations: dict[int, Annotation] = field(default_factory=dict)
    word_scores: dict[int, float] = field(default_factory=dict)
    chains: list[Chain] = field(default_factory=list)
    record_vectors: dict[int, Vectors] = field(default_factory=dict)
    withheld: frozenset[str] = frozenset()  # Messages of which a record was removed.

    @classmethod
    def for_words(cls, vectors: Vectors, counts: Mapping[str, int], total: int) -> Self:
        """`counts` has, for each word of the topic, how many of the `total` messages hold it."""
        rarity = {stem(term): math.log(1 + (total + 1) / (count + 1.5)) for term, count in counts.items()}
        return cls(vectors[0], vectors[1], rarity, {term for term, count in counts.items() if not count})

    def add(self, messages: Iterable[Message]) -> None:
        self.messages.update((message.id, message) for message in messages)

    def staleness(self, message: Message) -> float:
        """From 0 to 1. In years of history, something old resembles any question by chance."""
        return self.staleness_at(message.ts)

    def staleness_at(self, ts: float) -> float:
        return min(max((self.current_since - ts) / FADES_OVER, 0), 1)

    def records(self) -> Iterable[tuple[Record, Chain]]:
        return ((record, chain) for chain in self.chains for record in chain)


def gather(memory: Memory, audience: Audience, anchor: Anchor, vectors: Vectors, second_hop: bool) -> Pool:
    """`vectors` are the question's, the topic's and any keywords'."""
    total = memory.messages.count(audience)
    terms = list(dict.fromkeys(content_words(anchor.topic)))[:MOST_TERMS]
    counts = {term: memory.messages.count_holding(audience, term, VERY_COMMON) for term in terms}
    pool = Pool.for_words(vectors, counts, total)
    # Ranking every message that holds a very common word would cost more than the rest of the search.
    telling = {term: count for term, count in counts.items() if count < VERY_COMMON}
    pool.word_scores = memory.messages.matching(
        audience, telling or terms, BY_WORDS, newest_first=not telling, weights=to_weights(telling, total)
    )
    query = (pool.question_vector + 2 * pool.topic_vector) / 3
    by_meaning = memory.message_vectors.nearest(audience, query, BY_MEANING)
    by_record = memory.record_vectors.nearest(audience, query, BY_RECORD)
    if anchor.period is None and (spoke := memory.messages.latest_times(audience)):
        pool.current_since = max(spoke.values()) - CURRENT_FOR
        if total > BY_MEANING:
            by_meaning |= _latest_by_channel(memory, audience, query, spoke, pool.current_since)
    for among in _narrowings(anchor):
        by_meaning |= memory.message_vectors.nearest_among(audience, query, BY_PERSON, among)
        by_record |= memory.record_vectors.nearest_among(audience, query, BY_PERSON // 4, among)
    for keywords in vectors[2:]:
        by_meaning = memory.message_vectors.nearest(audience, keywords, BY_KEYWORDS) | by_meaning
    by_name = memory.messages.matching(
        audience, [one.name for one in anchor.people], BY_PERSON // 2, newest_first=True
    )
    hits, pending = {*by_meaning, *pool.word_scores, *by_name}, memory.indexing.newest_pending(20)
    focused = anchor.everyone and anchor.topic and total > LARGE and not _narrowings(anchor)
    if focused:
        hits = focus(memory, audience, _scored(memory, audience, pool, query, by_meaning, by_record))
    pool.add(memory.messages.numbered(audience, {*hits, *pending}))
    seeds = _best_hits(pool, by_meaning)
    if second_hop and seeds:
        related = _beside_the_best(memory, audience, query, seeds)
        pool.add(related)
        _read_whole(memory, audience, pool, related[:HOP_SEEDS])
    if not focused:
        _expand(memory, audience, pool, seeds)
        if anchor.everyone:
            _read_whole(memory, audience, pool, seeds)
        claims = {
            record.from_ids[0] for chain in memory.records.numbered(audience, by_record) for record in chain
        }
        pool.add(memory.messages.get(audience, claims).values())
    if anchor.thread:
        pool.add(whole_thread(memory, audience, anchor.thread))
    pool.chains = memory.records.claimed_in(audience, [message.seq for message in pool.messages.values()])
    wanted = {id_ for record, _ in pool.records() for id_ in record.from_ids}
    wanted |= {id_ for one in pool.messages.values() for id_ in (one.reply_to, one.thread) if id_}
    pool.add(memory.messages.get(audience, wanted - pool.messages.keys()).values())
    pool.vectors = memory.message_vectors.get(message.seq for message in pool.messages.values())
    # The embedder can lag behind capture, and what was just said matters most.
    lagging = sorted(
        (one for one in pool.messages.values() if one.seq not in pool.vectors), key=lambda one: -one.ts
    )
    if lagging := lagging[:EMBEDDED_ON_DEMAND]:
        fresh = memory.embedder.embed([one.text for one in lagging])
        pool.vectors.update(zip((one.seq for one in lagging), fresh, strict=True))
    pool.record_vectors = memory.record_vectors.get(record.seq for record, _ in pool.records())
    return pool


def _narrowings(anchor: Anchor) -> list[Among]:
    start, end = (anchor.period.start, anchor.period.end) if anchor.period else (None, None)
    within = [Among(None, start, end, PERSON_HISTORY)] if anchor.period else []
    return within + [Among(person.accounts, latest=PERSON_HISTORY) for person in anchor.named[:5]]


def _latest_by_channel(
    memory: Memory, audience: Audience, query: Vectors, spoke: dict[str, float], since: float
) -> dict[int, float]:
    """The active channels' latest messages have a budget too, or a busy past would drown them."""
    active = sorted(
        (one for one in spoke if spoke[one] >= since), key=lambda one: (one != audience.here, -spoke[one])
    )
    active = active[:ACTIVE_CHANNELS]
    return memory.message_vectors.nearest_of_latest(
        Audience(frozenset(active)), query, BY_LATEST, since, LATEST_SCANNED // len(active)
    )


def _scored(
    memory: Memory,
    audience: Audience,
    pool: Pool,
    query: Vectors,
    by_meaning: Mapping[int, float],
    by_record: Mapping[int, float],
) -> dict[int, float]:
    """Every hit's score, without reading its message."""
    only_words = memory.message_vectors.get(pool.word_scores.keys() - by_meaning.keys())
    scores = {seq: float(vector @ query) for seq, vector in only_words.items()} | dict(by_meaning)
    for record, seq in memory.records.claims_of(by_record).items():
        scores[seq] = max(scores.get(seq, 0), by_record[record])
    best_words = max(pool.word_scores.values(), default=0) or 1
    for seq, score in pool.word_scores.items():
        scores[seq] = scores.get(seq, UNKNOWN_COSINE) + WORDS_WEIGHT * score / best_words
    fading = {seq: pool.staleness_at(ts) for seq, ts in memory.messages.times(audience, scores).items()}
    current = max((scores[seq] for seq, faded in fading.items() if not faded), default=0)
    penalty = STALE_PENALTY if max(scores.values(), default=0) < current + OLD_LEAD else 0
    return {seq: scores[seq] - penalty * faded for seq, faded in fading.items()}


def _best_hits(pool: Pool, by_meaning: dict[int, float]) -> list[Message]:
    best_words = max(pool.word_scores.values(), default=0) or 1
    return sorted(
        pool.messages.values(),
        key=lambda one: (
            STALE_PENALTY * pool.staleness(one)
            - by_meaning.get(one.seq, UNKNOWN_COSINE)
            - WORDS_WEIGHT * pool.word_scores.get(one.seq, 0) / best_words
        ),
    )[:EXPANDED]


def _beside_the_best(
    memory: Memory, audience: Audience, query: Vectors, seeds: list[Message]
) -> list[Message]:
    """The second hop: search the best hits' channels and weeks, in the words of their discussions."""
    seeds = seeds[:HOP_SEEDS]
    labelled = memory.annotations.of(seeds).values()
    kin = memory.annotations.in_discussions(audience, {one.discussion for one in labelled})
    theirs = list(
        memory.message_vectors.get({one.seq for one in (*seeds, *(each.message for each in kin))}).values()
    )
    hop = query + np.mean(theirs, axis=0) if theirs else query
    near = replace(audience, channels=frozenset(one.channel for one in seeds))
    weeks = Among(None, seeds[0].ts - HOP_WITHIN, seeds[0].ts + HOP_WITHIN, HOP_SCANNED)
    found = memory.message_vectors.nearest_among(near, hop, BY_SECOND_HOP, weeks)
    return sorted(memory.messages.numbered(near, found), key=lambda one: -found[one.seq])


def _expand(memory: Memory, audience: Audience, pool: Pool, seeds: list[Message]) -> None:
    """Add the threads and followers of the best hits, where a bare "+1" or "nah" would be."""
    for thread in dict.fromkeys(seed.thread or seed.id for seed in seeds):
        pool.add(memory.messages.in_thread(audience, thread, THREAD_REPLIES))
    for rank, seed in enumerate(seeds):
        pool.add(memory.messages.before(audience, seed, 1))
        pool.add(memory.messages.after(audience, seed, 4 * FOLLOWING if rank < 3 else FOLLOWING))


def _read_whole(memory: Memory, audience: Audience, pool: Pool, seeds: list[Message]) -> None:
    """Add all of the best hits' discussions, threads, and spells of talk."""
    labelled = memory.annotations.of(seeds)
    discussions = dict.fromkeys(labelled[seed.seq].discussion for seed in seeds if seed.seq in labelled)
    pool.add(
        one.message for one in memory.annotations.in_discussions(audience, list(discussions)[:DISCUSSIONS])
    )
    for thread in list(dict.fromkeys(seed.thread or seed.id for seed in seeds))[:DISCUSSIONS]:
        pool.add(memory.messages.in_thread(audience, thread, LARGEST_DISCUSSION))
    # A discussion may not be built yet, or may have lost a part to the talk around it.
    for rank, seed in enumerate(seeds[:DISCUSSIONS]):
        reach = LONGEST_SPELL if rank == 0 and seed.seq not in labelled else AROUND
        spell = [seq for way in (-AROUND, reach) for seq in memory.messages.spell(audience, seed, way)]
        pool.add(memory.messages.numbered(audience, spell))
