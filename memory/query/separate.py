"""Step 2, Separate: score what was gathered, and sort it by person so that quiet members are not drowned."""

from dataclasses import dataclass, field

import numpy as np

from memory.audience import Audience
from memory.query.anchor import Anchor
from memory.query.features import Features
from memory.query.pool import Pool, gather
from memory.query.scorers import Scorers
from memory.records import Chain
from memory.store import Memory
from memory.text import commonness, stem
from memory.types import Message, Purpose, Record, Vectors

IN_PERIOD = 3.0  # How much a loose period favours its messages.
PERIOD_GRACE = 7 * 86_400  # Events are often told a few days later.


@dataclass(frozen=True)
class Candidate:
    message: Message
    relevance: float  # The odds that it is evidence for the question.
    view: float  # The odds that it gives its speaker's own view on the topic.
    topical: float  # The odds that it is on the topic at all.
    match: float  # How well its own words or records match the topic.
    names_asked: bool  # It names someone whom the question names.
    claims: tuple[tuple[Record, Chain], ...]


@dataclass
class Separated:
    candidates: list[Candidate] = field(default_factory=list)  # Best first.
    messages: dict[str, Message] = field(default_factory=dict)
    answerable: float = 0.0

    def by_person(self) -> dict[int, list[Candidate]]:
        found: dict[int, list[Candidate]] = {}
        for candidate in sorted(self.candidates, key=lambda one: -one.view):
            found.setdefault(candidate.message.person, []).append(candidate)
        return found


def gather_features(memory: Memory, audience: Audience, anchor: Anchor) -> tuple[Pool, Features | None]:
    vectors = memory.indexing.embed([anchor.question, anchor.topic or anchor.question])
    if anchor.channels:
        audience = Audience(audience.channels & anchor.channels, audience.here)
    with memory.db.snapshot():
        pool = gather(memory, audience, anchor, vectors)
        withheld = {message for message, _ in memory.messages.withheld(pool.messages)}
    _narrow(pool, anchor, withheld)
    return pool, Features(anchor, pool) if pool.messages else None


def separate(memory: Memory, audience: Audience, anchor: Anchor, scorers: Scorers) -> Separated:
    pool, features = gather_features(memory, audience, anchor)
    if features is None:
        return Separated()
    table = features.table()
    table = features.refine(table, scorers.odds("first", table))
    relevance, views = scorers.odds("evidence", table), scorers.odds("view", table)
    answerable = float(scorers.odds("answerable", question_features(anchor, pool, features, relevance)))
    period, candidates = anchor.period, []
    topical = scorers.odds("topic", table).tolist()
    for row, message in enumerate(features.messages):
        odds, view = float(relevance[row]), float(views[row])
        if period and period.strict and not period.holds(message.ts):
            continue
        if (
            period
            and not period.strict
            and (period.holds(message.ts) or period.holds(message.ts - PERIOD_GRACE))
        ):
            odds = IN_PERIOD * odds / (1 + (IN_PERIOD - 1) * odds)
        claims = tuple(features.claims.get(message.id, ()))
        match = max([float(features.match[row]), *(features.record_match(record) for record, _ in claims)])
        if claims or message.purpose is Purpose.CHAT:
            candidates.append(
                Candidate(message, odds, view, topical[row], match, features.names_named[row], claims)
            )
    candidates.sort(key=lambda one: (-one.relevance, -one.message.ts))
    return Separated(candidates, pool.messages, answerable if anchor.topic else 1.0)


def question_features(anchor: Anchor, pool: Pool, features: Features, relevance: Vectors) -> Vectors:
    """Signs that memory holds an answer, or that the question credits the wrong person."""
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
            max(
                (features.record_match(record) for record, _ in pool.records()), default=features.match.max()
            ),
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


def _narrow(pool: Pool, anchor: Anchor, withheld: set[str]) -> None:
    """Drop what came after the time asked about, and messages whose records were removed."""
    end = anchor.period.end if anchor.period and anchor.period.strict else None
    if end is not None:
        pool.chains = [kept for chain in pool.chains if (kept := [one for one in chain if one.ts < end])]
    still_claimed = {record.from_ids[0] for record, _ in pool.records()}
    pool.messages = {
        id_: message
        for id_, message in pool.messages.items()
        if (end is None or message.ts < end) and (id_ not in withheld or id_ in still_claimed)
    }
