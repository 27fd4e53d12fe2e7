"""A discussion as its labels tell it: what opened it, who stands where, and what was decided."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from memory.discussions.labels import LIKELY, Act, Annotation, Annotator, Matter, Side
from memory.language.speech import own_words, sentences

MAY_REVISE = 0.3  # The probability that a later message is a decision too.
_UNDECIDED = re.compile(
    r"(?:\bno|\bnot|n['’]t) (?:(?:yet|final|going to|been|be|making a) )?(?:decision|decid|settl)",
    re.IGNORECASE,
)


class State(StrEnum):
    OPEN = "open"
    SETTLED = "settled"


@dataclass(frozen=True)
class Position:
    view: Annotation
    side: Side | None


@dataclass(frozen=True)
class Discussion:
    id: int
    annotations: Sequence[Annotation]  # Oldest first.
    annotator: Annotator

    @property
    def opener(self) -> Annotation:
        """The first message that is more than a remark."""
        return next((one for one in self.annotations if one.act is not Act.REMARK), self.annotations[0])

    @cached_property
    def sides(self) -> list[Side]:
        """The options that were put forward, each with the views that back it."""
        return sides_of(self.annotator, [one for one in self.annotations if one.is_view])

    @cached_property
    def positions(self) -> dict[int, list[Position]]:
        """Each person's, oldest first."""
        side_of = {view: side for side in self.sides for view in side.views}
        found = defaultdict(list)
        for one in self.annotations:
            if one.is_view:
                found[one.message.person].append(Position(one, side_of.get(one)))
        return dict(found)

    @property
    def decision(self) -> Annotation | None:
        return standing_decision(self.annotations)

    @property
    def state(self) -> State:
        return State.SETTLED if self.decision else State.OPEN


def to_discussions(annotations: Iterable[Annotation], annotator: Annotator) -> list[Discussion]:
    """In the order that they began."""
    grouped = defaultdict(list)
    for one in sorted(annotations, key=lambda one: one.message.order):
        grouped[one.discussion].append(one)
    return [Discussion(id_, theirs, annotator) for id_, theirs in grouped.items()]


def as_discussion(matter: Matter, annotator: Annotator) -> Discussion:
    return Discussion(matter.annotations[0].discussion, matter.annotations, annotator)


def sides_of(annotator: Annotator, views: Sequence[Annotation]) -> list[Side]:
    """An anonymous view is on none, since its author may be counted already."""
    named = [one for one in views if not one.message.anonymous]
    sides = annotator.sides(named)
    return [] if _sets_the_proposer_against(sides, named) else sides


def _sets_the_proposer_against(sides: Sequence[Side], views: Sequence[Annotation]) -> bool:
    """With no sign of a change of mind, that means the sides were misread."""
    first = min(views, key=lambda one: one.message.order, default=None)
    if first is None or first.act is not Act.PROPOSAL:
        return False
    theirs = {one for one in views if one.message.person == first.message.person}
    opposed = any(side.backs_proposal is False and theirs.intersection(side.views) for side in sides)
    return opposed and all(one.reversal < MAY_REVISE for one in theirs)


def is_put_off(one: Annotation) -> bool:
    """The annotator takes "no decision yet" for a decision, since it closes the talk as one does."""
    return any(_UNDECIDED.search(first) for first in sentences(own_words(one.message.text))[:1])


def standing_decision(annotations: Sequence[Annotation]) -> Annotation | None:
    """The latest clear decision. None, if a less clear one may have revised it since."""
    for one in reversed(annotations):
        if one.probability(Act.DECISION) >= MAY_REVISE and one.pasted < LIKELY:
            return one if one.act is Act.DECISION and not is_put_off(one) else None
    return None
