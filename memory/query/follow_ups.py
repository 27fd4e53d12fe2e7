"""Completing a question that leans on the one before it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from memory.chat.mentions import mentions_of
from memory.language.text import one_line
from memory.query import cues
from memory.query.kinds import NEED_NO_TOPIC, OF_TASKS, OF_VIEWS, Asks
from memory.types import Person

if TYPE_CHECKING:
    from memory.query.anchor import Anchor


def with_pronoun(found: "Anchor", meant: Sequence[Person]) -> "Anchor":
    """If "she" could be one of several, it is asked back."""
    if len(meant) != 1:
        return replace(found, ambiguous=found.ambiguous or tuple(meant))
    question = cues.HE_OR_SHE.sub(lambda _: meant[0].name, found.question)
    return replace(found, question=question, people=tuple(meant))


def repeated(before: "Anchor", found: "Anchor") -> "Anchor":
    """The question before, with what this one puts in the place of its person, topic or period."""
    question, kind, people = before.question, before.kind, found.people or before.people
    if not (
        found.people or found.topic or found.period or found.channels or found.ambiguous
    ):  # "And everyone else?"
        kind, people = kind if kind in OF_TASKS else Asks.SURVEY, ()
    elif found.people and not before.people and kind in OF_VIEWS:
        kind = Asks.VIEW
    if found.topic:
        is_there = before.topic and before.topic in question
        question = question.replace(before.topic, found.topic) if is_there else found.topic
    if found.people:
        was = next((mention for one in before.people for mention in mentions_of(one, question)), None)
        name = " and ".join(one.name for one in found.people)
        question = question[: was.start] + name + question[was.end :] if was else f"{name}: {question}"
    return replace(
        before,
        question=question,
        kind=kind,
        topic=found.topic or before.topic,
        thread=None if found.topic else before.thread,
        people=people,
        ambiguous=found.ambiguous,
        period=found.period or before.period,
        channels=found.channels or before.channels,
    )


def continued(before: "Anchor", found: "Anchor") -> "Anchor":
    """A new question, on what the one before was about."""
    if found.kind in NEED_NO_TOPIC:
        same = before.kind in OF_TASKS and found.kind in OF_TASKS and not found.people
        return replace(found, people=before.people, topic=found.topic or before.topic) if same else found
    if found.kind is Asks.REASONS and not found.topic:
        found = _why(before, found)
    question, points_back = found.question, not found.topic or cues.THIS.search(found.question)
    if points_back and before.topic not in question:
        named, swapped = cues.THIS.subn(lambda _: before.topic, question, count=1)
        question = named if swapped else f"{question} {before.topic}"
    keeps_people = found.kind in (Asks.FACT, Asks.VIEW, Asks.AGREEMENT) and not found.people
    return replace(
        found,
        question=question,
        people=before.people if keeps_people else found.people,
        topic=one_line(f"{before.topic} {found.topic}") if points_back else found.topic,
        thread=before.thread if points_back else None,
        period=found.period or before.period,
        channels=found.channels or before.channels,
    )


def _why(before: "Anchor", found: "Anchor") -> "Anchor":
    """A bare "why?" asks for the reasons of a person, of a side, of a decision, or for a cause."""
    if people := found.people or (before.people if before.kind is Asks.VIEW else ()):
        names = " and ".join(one.name for one in people)
        question = f"what reason did {names} give about {before.topic}?"
        return replace(found, kind=Asks.FACT, people=people, question=question, group=False)
    if before.kind in (Asks.DISSENT, Asks.AGREEMENT):
        return replace(found, kind=before.kind, people=before.people)
    if before.kind in (*OF_VIEWS, Asks.SUMMARY) or before.group:
        return found
    return replace(found, kind=Asks.FACT, question=f"{found.question.rstrip('?')} {before.question}")
