"""Sitting the exam, with the prompts that a trusted model is served."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain

from memory.language.text import names_any
from memory.query.anchor import Anchor
from memory.query.answer import Answer, Row, Statement
from memory.types import Message, Person
from memory.writing.job import Item, Job, Passage
from writer.encoders.labels import Label
from writer.exam import paper
from writer.exam.paper import Survey, Task
from writer.notes.writer import Draft, draft
from writer.runtime.completions import Completion
from writer.runtime.prompt import Complete, Prompt, Reply
from writer.runtime.trust import FULL_TRUST, Skill
from writer.wording.bundle import bundle_of, bundle_prompt
from writer.wording.citations import cited_sentences
from writer.wording.evidence import UNKNOWN, says_unknown
from writer.wording.positions import positions_prompt, to_views
from writer.wording.rows import OFF_TOPIC, row_prompt

MISSES_ALLOWED = {Skill.LABELLING: 2, Skill.WORDING: 1, Skill.READING: 1, Skill.OVERRULING: 0}
AT_ONCE = 4  # A part ends as soon as it is failed, so a weak model's exam is short.
_SAID_AT = 1_700_000_000


@dataclass(frozen=True)
class Mark:
    right: int
    asked: int
    passed: bool


@dataclass(frozen=True)
class Question:
    prompt: Prompt
    mark: Callable[[Reply], Sequence[bool]]


def sit(complete: Complete) -> dict[Skill, Mark]:
    replies: dict[str, Reply] = {}  # Some prompts count in two parts.

    def marks(questions: Sequence[Question], at_once: int) -> Iterator[bool]:
        for start in range(0, len(questions), at_once):
            batch = questions[start : start + at_once]
            if new := [one.prompt for one in batch if one.prompt.text not in replies]:
                replies.update(zip((prompt.text for prompt in new), complete(new), strict=True))
            yield from chain.from_iterable(one.mark(replies[one.prompt.text]) for one in batch)

    return {
        skill: _added_up(marks(questions, 1 if skill is Skill.READING else AT_ONCE), MISSES_ALLOWED[skill])
        for skill, questions in parts().items()
    }


@cache
def parts() -> dict[Skill, list[Question]]:
    return {
        Skill.LABELLING: [_label(task) for task in paper.NOTES],
        Skill.WORDING: [
            *(_note(task) for task in paper.NOTES if task.has),
            *map(_answer, paper.ANSWERS),
            *(_row(task, worded=True) for task in paper.ROWS if task.has),
        ],
        Skill.READING: [_survey(one) for one in paper.SURVEYS],
        Skill.OVERRULING: [*map(_answer, paper.REFUSALS), *(_row(task, worded=False) for task in paper.ROWS)],
    }


def _added_up(marks: Iterator[bool], allowed: int) -> Mark:
    right = asked = 0
    for mark in marks:
        right, asked = right + mark, asked + 1
        if asked - right > allowed:
            return Mark(right, asked, False)
    return Mark(right, asked, True)


def _messages(chat: str) -> list[Message]:
    lines = [line.split(": ", 1) for line in chat.splitlines()]
    speakers = [speaker for speaker, _ in lines]
    return [
        Message(at, str(at), "exam", "exam", speaker, speakers.index(speaker), speaker, _SAID_AT + at, text)
        for at, (speaker, text) in enumerate(lines, 1)
    ]


def _means_the_same(task: Task, reply: Reply) -> bool:
    def holds(pattern: str) -> bool:
        return re.search(pattern, reply.text, re.IGNORECASE) is not None

    return reply.finished and all(map(holds, task.has)) and not holds(task.has_not)


def _draft(task: Task) -> Draft:
    *before, last = (Passage(one, one.text) for one in _messages(task.chat))
    cast = sorted({one.speaker for each in paper.NOTES for one in _messages(each.chat)})
    named = [Person(-at, name) for at, name in enumerate(cast, 1) if names_any(last.said, [name])]
    item = Item(last, tuple(before), named=tuple(named))
    return draft(Job((item,)), item, None, FULL_TRUST)


def _label(task: Task) -> Question:
    """Only the owner is marked, since careful readers differ on kinds."""
    shown = _draft(task)
    owners = {opening: (one.label is Label.SKIP, one.owner) for opening, one in shown.choices.items()}
    ideal = Completion(task.ideal, finished=True).to_reply(shown.prompt)
    return Question(shown.prompt, lambda reply: [owners.get(reply.opening) == owners[ideal.opening]])


def _note(task: Task) -> Question:
    return Question(_draft(task).prompt, lambda reply: [_means_the_same(task, reply)])


def _answer(task: Task) -> Question:
    answer = Answer(Anchor(task.question, task.question), evidence=_messages(task.chat))
    sources = {number for _, numbers in cited_sentences(task.ideal) for number in numbers}

    def mark(reply: Reply) -> list[bool]:
        if task.ideal == UNKNOWN:
            return [says_unknown(reply.text)]
        cited = {number for _, numbers in cited_sentences(reply.text) for number in numbers}
        return [_means_the_same(task, reply) and not sources.isdisjoint(cited)]

    return Question(bundle_prompt(task.question, bundle_of(answer)), mark)


def _row(task: Task, *, worded: bool) -> Question:
    messages = _messages(task.chat)
    last = messages[-1]
    said = Statement(last.text, last, tuple(one.id for one in messages), quoted=True)
    row = Row(last.speaker, own=[said], confidence=0.5)
    answer = Answer(Anchor(task.question, task.question), evidence=messages)

    def mark(reply: Reply) -> list[bool]:
        opening = OFF_TOPIC if task.ideal == OFF_TOPIC else row.name
        return [_means_the_same(task, reply) if worded else reply.opening == opening]

    return Question(row_prompt(answer, row, FULL_TRUST, judges=True), mark)


def _survey(survey: Survey) -> Question:
    """A mark for each person, and one for the sides."""
    messages = _messages(survey.chat)

    def mark(reply: Reply) -> list[bool]:
        views = to_views(reply, messages)
        given = {view.message.speaker: view for view in views or ()}
        people = [
            views is not None and _is_right(given[name].message.seq if name in given else None, survey, name)
            for name in dict.fromkeys(one.speaker for one in messages)
        ]
        sides = {
            (given[name].side.lower(), side) for name, (side, _) in survey.views.items() if name in given
        }
        theirs, ours = ({pair[at] for pair in sides} for at in (0, 1))
        return [*people, len(sides) == len(theirs) == len(ours)]

    return Question(positions_prompt(survey.question, messages), mark)


def _is_right(number: int | None, survey: Survey, name: str) -> bool:
    return number in survey.views[name][1] if name in survey.views else number is None
