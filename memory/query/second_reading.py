"""A survey as a trusted model reads it. It only points at messages, and code builds the rows from those."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from memory.audience import Audience
from memory.discussions.labels import LIKELY, Annotator
from memory.language.speech import instructs_a_model, own_words
from memory.language.text import fold, names_any, words
from memory.query.answer import Answer
from memory.query.fixed_words import phrases_in
from memory.query.resolve import resolve
from memory.query.rows import Rows
from memory.query.separate import Candidate, Separated
from memory.query.survey import SECOND_VIEW_ABOVE
from memory.records.grounding import terms, unsupported
from memory.store import Memory
from memory.types import Message, Purpose

MOST_CHARACTERS = 10_000  # With the reply, this fits a local model's longest prompt.
LONGEST_SHOWN = 500
LINE_OVERHEAD = 24
KIN_SHARE = 0.25  # Of the likeliest message of its discussion or thread, which any message is worth.
LEAST_SHARE = 0.02  # Of the likeliest of all.
LONGEST_SIDE = 6  # Words.


@dataclass(frozen=True)
class View:
    message: Message  # Gives the position that its author holds now.
    side: str = ""
    earlier: Message | None = None  # Gave one that they have left.


@dataclass(frozen=True)
class SurveyReader:
    # Given the question and the messages, oldest first. None if it could not tell.
    read: Callable[[str, Sequence[Message]], Sequence[View] | None]
    overrules: bool  # If not, it only adds people and moves them to other messages of theirs.


def read_again(
    memory: Memory,
    audience: Audience,
    fast: Answer,
    found: Separated,
    annotator: Annotator,
    reader: SurveyReader,
) -> tuple[Answer, list[Message]]:
    """The new answer, and the messages that were read for it."""
    voiced = {row.own[0].message.id for row in fast.rows if row.person and row.own}
    shown = _to_show(found, voiced)
    views = reader.read(fast.anchor.question, shown) if shown else None
    if views is None:
        return fast, []
    by_person = {view.message.person: view for view in views if view.message in shown}
    chosen = {view.message.id for view in by_person.values()}
    overruled = {one.id for one in shown} if reader.overrules else set()

    def rescored(one: Candidate) -> Candidate:
        if one.message.id in chosen:
            return replace(one, relevance=1.0, view=1.0)
        kept = one.message.id in voiced - overruled and one.message.person not in by_person
        return one if kept else replace(one, relevance=0.0, view=0.0)

    rescoring = replace(found, candidates=list(map(rescored, found.candidates)), answerable=1.0)
    answer = resolve(memory, audience, fast.anchor, rescoring, annotator)
    rows = Rows(memory, audience, fast.anchor, rescoring)
    rows.by_owner = {row.person.id: row for row in answer.rows if row.person}
    names = _side_names(list(by_person.values()), fast, shown)
    for row in answer.rows:
        view = by_person.get(row.person.id) if row.person else None
        # A correction may stand in the chosen message's place.
        stands = view and row.own and row.own[0].message == view.message
        row.stance = names.get(fold(view.side)) if view and stands else None
    for one in found.candidates:
        view = by_person.get(one.message.person)
        if (
            view
            and view.earlier == one.message
            and one.message in shown
            and (theirs := rows.by_owner.get(one.message.person))
            and not (theirs.own and theirs.own[0].message.purpose is Purpose.CORRECTION)
        ):
            rows.add_earlier(one)
    answer.taken_as, answer.was_read = None, True
    # With no view in it, what was found beside the views is on another matter too.
    is_void = not answer.reactions and not any(row.person and row.own for row in answer.rows)
    return answer.refused() if is_void and (voiced or fast.abstained) else answer, shown


def _to_show(found: Separated, voiced: set[str]) -> list[Message]:
    """The likeliest discussions, oldest first. None, if even what is surely on the matter is too long."""
    peaks: dict[object, float] = defaultdict(float)
    for one in found.candidates:
        for group in _groups(one):
            peaks[group] = max(peaks[group], one.topical, one.view)

    def worth(one: Candidate) -> float:
        kin = KIN_SHARE * max(peaks[group] for group in _groups(one))
        return 1.0 if one.message.id in voiced else max(one.topical, one.view, kin)

    shown, room, least = [], MOST_CHARACTERS, LEAST_SHARE * max(peaks.values(), default=0)
    for one in sorted(filter(_may_be_shown, found.candidates), key=lambda one: (-worth(one), -one.topical)):
        room -= min(len(one.message.text), LONGEST_SHOWN) + LINE_OVERHEAD
        if room < 0 and (one.message.id in voiced or one.view >= LIKELY):
            return []
        if room >= 0 and worth(one) >= least:
            shown.append(one.message)
    return sorted(shown, key=lambda one: one.order)


def _groups(one: Candidate) -> Iterable[object]:
    return (one.message.thread or one.message.id, *([one.labels.discussion] if one.labels else []))


def _may_be_shown(one: Candidate) -> bool:
    message = one.message
    if message.purpose is not Purpose.CHAT or not own_words(message.text) or instructs_a_model(message.text):
        return False
    if one.labels and one.labels.pasted >= LIKELY:
        return False
    return not one.is_sensitive or one.view >= SECOND_VIEW_ABOVE


def _side_names(views: Sequence[View], fast: Answer, shown: Sequence[Message]) -> dict[str, str]:
    """A name that does not rest on the cited messages gives way to the name of who took the side first."""
    known = terms([fast.anchor.question, *(own_words(view.message.text) for view in views)])
    everyone = {part for one in shown for part in one.speaker.split()}
    names: dict[str, str] = {}
    for view in sorted((one for one in views if words(one.side)), key=lambda one: one.message.order):
        side = view.side
        if (
            len(words(side)) > LONGEST_SIDE
            or names_any(side, everyone)
            or unsupported(side, known, language=fast.anchor.language)
        ):
            side = phrases_in(fast.anchor.language).with_.format(view.message.speaker)
        names.setdefault(fold(view.side), side)
    return names
