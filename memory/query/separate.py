"""Step 2, Separate: score what was gathered, and sort it by person so that quiet members are not drowned."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from memory.audience import Audience
from memory.errors import SaysoError
from memory.language.text import language_of
from memory.query.anchor import Anchor
from memory.query.answerable import fits_another_better, read_signs, skimmed_signs
from memory.query.features import Features
from memory.query.focus import Arbiter
from memory.query.odds import Odds, Reading, reread, skim
from memory.query.pool import Pool, add_previous, gather
from memory.query.reading import Read, Reader, read_likeliest, read_with, remembering
from memory.query.scorers import Scorers, shipped_scorers
from memory.records.chains import Chain
from memory.store import Memory
from memory.types import Kind, Message, Purpose, Record, Vectors

LANGUAGE_SAMPLE = 12
PLAIN_VIEW = 0.5
ANSWERABLE_ABOVE = 0.3
CONTESTED_ABOVE = 0.7  # Crediting the wrong person is worse than any other wrong answer.
READ_SURVEY_ABOVE = 0.7  # Below this, the discussion that the reader chose is mostly another one.
OLD_MARGIN = 0.4  # By which older chat's odds of an answer must beat recent chat's.
IN_PERIOD = 3.0  # How much a loose period favours its messages.
PERIOD_GRACE = 7 * 86_400  # Events are often told a few days later.


@dataclass(frozen=True)
class Ranking:
    reader: Reader | None = None
    second_hop: bool = False
    scorers: Scorers = field(default_factory=shipped_scorers)
    arbiter: Arbiter | None = None  # Settles which discussion a survey means, where the reader is unsure.


@dataclass(frozen=True)
class Candidate:
    message: Message
    relevance: float  # The odds that it is evidence for the question.
    view: float  # The odds that it gives its speaker's own view on the topic.
    topical: float  # The odds that it is on the topic at all.
    match: float  # How well its own words or records match the topic.
    names_asked: bool  # It names someone whom the question names.
    claims: tuple[tuple[Record, Chain], ...]
    decision: float  # The odds that it announces a decision.


@dataclass
class Separated:
    candidates: list[Candidate] = field(default_factory=list)  # Best first.
    messages: dict[str, Message] = field(default_factory=dict)
    answerable: float = 0.0
    was_read: bool = False
    opener: Message | None = None  # Of the discussion that a survey was taken to mean.
    least_odds: float = ANSWERABLE_ABOVE

    @property
    def holds_an_answer(self) -> bool:
        return self.answerable >= self.least_odds

    def by_person(self) -> dict[int, list[Candidate]]:
        found: dict[int, list[Candidate]] = {}
        for candidate in sorted(self.candidates, key=lambda one: -one.view):
            found.setdefault(candidate.message.person, []).append(candidate)
        return found


def gather_features(
    memory: Memory, audience: Audience, anchor: Anchor, second_hop: bool = False
) -> tuple[Pool, Features | None]:
    vectors = memory.indexing.embed(
        [anchor.question, anchor.topic or anchor.question, *filter(None, [anchor.keywords])]
    )
    if anchor.channels:
        audience = Audience(audience.channels & anchor.channels, audience.here)
    with memory.db.snapshot():
        pool = gather(memory, audience, anchor, vectors, second_hop)
        withheld = {message for message, _ in memory.messages.withheld(pool.messages)}
    _narrow(pool, anchor, withheld)
    return pool, Features(anchor, pool) if pool.messages else None


def separate(memory: Memory, audience: Audience, anchor: Anchor, ranking: Ranking) -> Separated:
    """Recent chat comes first. Where that holds no clear answer, older chat is weighed on equal terms."""
    pool, features = gather_features(memory, audience, anchor, ranking.second_hop)
    if features is None:
        return Separated()
    read = (
        remembering(partial(_read, memory, audience, anchor, pool, ranking.reader), {})
        if ranking.reader
        else None
    )
    recent = _scored(anchor, ranking, read, pool, features)
    if recent.answerable + OLD_MARGIN >= 1 or not features.staleness.any():
        return recent
    pool = replace(pool, current_since=-math.inf)
    timeless = _scored(anchor, ranking, read, pool, Features(anchor, pool))
    return timeless if timeless.answerable > recent.answerable + OLD_MARGIN else recent


def _read(
    memory: Memory,
    audience: Audience,
    anchor: Anchor,
    pool: Pool,
    reader: Reader,
    messages: Sequence[Message],
) -> Vectors:
    add_previous(memory, audience, pool, messages)
    return read_with(reader, anchor, pool, messages)


def _scored(anchor: Anchor, ranking: Ranking, read: Read | None, pool: Pool, features: Features) -> Separated:
    scorers = ranking.scorers
    scored = skim(features, features.table(), scorers)
    answerable = scorers.odds("answerable", skimmed_signs(anchor, pool, features, scored.evidence))
    reading = None
    if read and _is_readable(anchor, features, scored):
        # A reader that cannot load has said why, and a skimmed answer is better than none.
        with suppress(SaysoError):
            skimmed, reading = read_likeliest(anchor, pool, features, scored, scorers, read, ranking.arbiter)
            scored = reread(anchor, features, skimmed, reading, scorers)
            signs = read_signs(anchor, features, answerable, scored, reading)
            answerable = scorers.odds("read_answerable", signs)
    candidates = _candidates(anchor, features, scored)
    opener = features.messages[reading.opener] if reading and reading.opener is not None else None
    odds = float(answerable) if anchor.topic else 1.0
    return Separated(
        candidates, pool.messages, odds, bool(reading), opener, _least_odds(anchor, features, reading)
    )


def _least_odds(anchor: Anchor, features: Features, reading: Reading | None) -> float:
    if reading is None:
        return ANSWERABLE_ABOVE
    if anchor.everyone:
        return READ_SURVEY_ABOVE
    return CONTESTED_ABOVE if fits_another_better(anchor, features, reading) else ANSWERABLE_ABOVE


def _is_readable(anchor: Anchor, features: Features, odds: Odds) -> bool:
    """The reader knows only English."""
    likeliest = (features.messages[row] for row in np.argsort(-odds.evidence)[:LANGUAGE_SAMPLE])
    sample = " ".join(message.text[:200] for message in likeliest)
    return bool(anchor.topic) and anchor.language == language_of(sample) == "en"


def _candidates(anchor: Anchor, features: Features, scored: Odds) -> list[Candidate]:
    # The scorers learned from small teams, and doubt the twentieth voice for being the twentieth.
    views = np.maximum(scored.view, PLAIN_VIEW * features.plainly_take_sides()).tolist()
    relevance, topical = scored.evidence.tolist(), scored.topic.tolist()
    period, candidates = anchor.period, []
    for row, message in enumerate(features.messages):
        odds, view = relevance[row], views[row]
        if period and period.strict and not period.holds(message.ts):
            continue
        if (
            period
            and not period.strict
            and (period.holds(message.ts) or period.holds(message.ts - PERIOD_GRACE))
        ):
            odds = IN_PERIOD * odds / (1 + (IN_PERIOD - 1) * odds)
        claims = tuple(features.claims.get(message.id, ()))
        match = max(float(features.match[row]), features.best_record_match(message))
        recorded = any(record.kind is Kind.DECISION for record, _ in claims)
        decision = float(recorded if scored.decision is None else scored.decision[row])
        if claims or message.purpose is Purpose.CHAT:
            candidates.append(
                Candidate(
                    message, odds, view, topical[row], match, features.names_named[row], claims, decision
                )
            )
    return sorted(candidates, key=lambda one: (-one.relevance, -one.message.ts))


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
