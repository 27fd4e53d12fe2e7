"""Step 2, Separate: score what was gathered, and sort it by person so that quiet members are not drowned."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from memory.audience import Audience
from memory.discussions.annotating import annotated
from memory.discussions.labels import ACTS, LIKELY, Act, Annotation, Annotator
from memory.language.speech import negates, own_words
from memory.language.text import stems
from memory.query.anchor import Anchor, Intent
from memory.query.passages import Splitting
from memory.query.pool import Pool, gather
from memory.records.chains import Chain
from memory.store import Memory
from memory.types import Message, Purpose, Record

ANSWERABLE_ABOVE = 0.3
OLD_MARGIN = 0.4  # By which older chat's probability of an answer must beat recent chat's.
IN_PERIOD = 3.0  # How much a loose period favours its messages.
PERIOD_GRACE = 7 * 86_400  # Events are often told a few days later.


@dataclass(frozen=True)
class Candidate:
    message: Message
    relevance: (
        float  # The probability that it answers the question now. In a survey: that it is a standing view.
    )
    view: float  # The probability that it does so, or once did.
    topical: float  # The probability that it is on the topic at all.
    match: float  # How well its own words or records match the topic.
    names_asked: bool  # It names someone whom the question names.
    claims: tuple[tuple[Record, Chain], ...] = ()
    labels: Annotation | None = None  # A correction has none.

    @property
    def is_sensitive(self) -> bool:
        return self.message.sensitive or bool(self.labels and self.labels.sensitive >= LIKELY)


@dataclass
class Separated:
    candidates: list[Candidate] = field(default_factory=list)  # Best first.
    messages: dict[str, Message] = field(default_factory=dict)
    answerable: float = 0.0
    was_read: bool = False  # The reader has been over the likeliest.
    least_answerable: float = ANSWERABLE_ABOVE
    withheld: frozenset[str] = frozenset()  # One of their records was removed, so only the others may show.

    @property
    def holds_an_answer(self) -> bool:
        return self.answerable >= self.least_answerable

    def by_person(self) -> dict[int, list[Candidate]]:
        found: dict[int, list[Candidate]] = {}
        for candidate in sorted(self.candidates, key=lambda one: -one.view):
            found.setdefault(candidate.message.person, []).append(candidate)
        return found


class Ranker(Protocol):
    @property
    def annotator(self) -> Annotator: ...

    def understand(self, question: str) -> Intent: ...

    def score(self, anchor: Anchor, pool: Pool) -> Separated:
        """A candidate for each of the pool's messages, in any order."""

    def whether(self, claim: str, said: str) -> bool | None:
        """Whether English words bear a claim out, or deny it. None if they do neither for sure."""


@dataclass(frozen=True)
class Ranking:
    ranker: Ranker
    second_hop: bool = False


def gather_labelled(memory: Memory, audience: Audience, anchor: Anchor, ranking: Ranking) -> Pool:
    vectors = memory.indexing.embed(
        [anchor.question, anchor.topic or anchor.question, *filter(None, [anchor.keywords])]
    )
    if anchor.channels:
        audience = replace(audience, channels=audience.channels & anchor.channels)
    with memory.db.snapshot():
        pool = gather(memory, audience, anchor, vectors, ranking.second_hop)
        pool.withheld = frozenset(id_ for id_, _ in memory.messages.withheld(pool.messages))
    _narrow(pool, anchor)
    pool.annotations = annotated(memory, ranking.ranker.annotator, pool.messages.values())
    return pool


def separate(memory: Memory, audience: Audience, anchor: Anchor, ranking: Ranking) -> Separated:
    """Recent chat comes first. Where that holds no clear answer, older chat is weighed on equal terms."""
    if anchor.everyone and anchor.topic:  # A survey is the same however it was asked.
        anchor = replace(anchor, question=anchor.topic, group=False, historical=False)
    pool = gather_labelled(memory, audience, anchor, ranking)
    if not pool.messages:
        return Separated()
    splitting = Splitting(memory, ranking.ranker.annotator, anchor, pool)
    pool = splitting.pool
    found = ranking.ranker.score(anchor, pool)
    if found.answerable + OLD_MARGIN < 1 and any(map(pool.staleness, pool.messages.values())):
        timeless = ranking.ranker.score(anchor, replace(pool, current_since=-math.inf))
        only_it_answers = timeless.was_read and timeless.holds_an_answer and not found.holds_an_answer
        found = timeless if only_it_answers or timeless.answerable > found.answerable + OLD_MARGIN else found
    found = splitting.rejoin(found)
    answerable = found.answerable if anchor.topic else 1.0
    candidates = [_unless_put_off(one, ranking.ranker) for one in _in_order(anchor, found.candidates)]
    return replace(found, candidates=candidates, answerable=answerable, withheld=pool.withheld)


def _unless_put_off(candidate: Candidate, ranker: Ranker) -> Candidate:
    """The annotator takes "no decision yet" for a decision, since it closes the talk as one does."""
    labels, said = candidate.labels, candidate.message.text
    if not (labels and candidate.topical >= LIKELY and labels.act is Act.DECISION and negates(said)):
        return candidate
    if ranker.whether("it has been decided", own_words(said)) is not False:
        return candidate
    acts = np.array([act is Act.FACT for act in ACTS], np.float32)
    return replace(candidate, labels=replace(labels, acts=acts))


def _in_order(anchor: Anchor, candidates: Sequence[Candidate]) -> list[Candidate]:
    period, kept = anchor.period, []
    for one in candidates:
        ts = one.message.ts
        if period and period.strict and not period.holds(ts):
            continue
        if period and not period.strict and (period.holds(ts) or period.holds(ts - PERIOD_GRACE)):
            one = replace(one, relevance=IN_PERIOD * one.relevance / (1 + (IN_PERIOD - 1) * one.relevance))
        if (one.claims or one.message.purpose is Purpose.CHAT) and not _is_beside_the_thread(anchor, one):
            kept.append(one)
    return sorted(kept, key=lambda one: (-one.relevance, -one.message.ts))


def _is_beside_the_thread(anchor: Anchor, one: Candidate) -> bool:
    """A survey of a thread takes from outside it only what names the matter, or may be a change of mind."""
    if not anchor.everyone or anchor.thread in (None, one.message.id, one.message.thread):
        return False
    reverses = one.labels is not None and one.labels.reversal >= LIKELY
    return not reverses and stems(anchor.topic).isdisjoint(stems(one.message.text))


def _narrow(pool: Pool, anchor: Anchor) -> None:
    """Drop what came after the time asked about, and messages whose records were removed."""
    end = anchor.period.end if anchor.period and anchor.period.strict else None
    if end is not None:
        pool.chains = [kept for chain in pool.chains if (kept := [one for one in chain if one.ts < end])]
    still_claimed = {record.from_ids[0] for record, _ in pool.records()}
    pool.messages = {
        id_: message
        for id_, message in pool.messages.items()
        if (end is None or message.ts < end) and (id_ not in pool.withheld or id_ in still_claimed)
    }
