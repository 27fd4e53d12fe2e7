"""A second look at tasks. Where the tracker's reading lacks support, a reply quotes and claims nothing."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from memory.audience import Audience
from memory.chat.excerpts import to_quote
from memory.chat.mentions import find_mentions
from memory.discussions.labels import LIKELY, VIEWS, Act, Annotation
from memory.index.vectors import Among
from memory.language.dates import day_of, deadline_in
from memory.language.speech import negates
from memory.language.text import commonness, content_words, shorten, stem, stems
from memory.reports.vetting import Vetter
from memory.store import Memory
from memory.tasks.quotes import own_sentences
from memory.tasks.task import GIVING, Doubt, Quote, Role, Status, Task
from memory.types import Message
from memory.writing.assignments import without_marker

MOST_SEARCHED, MOST_MATCHES = 30, 20  # Tasks, and messages for each.
LONGEST_NEWS = 150  # Characters.
TELLING = 4.6  # The Zipf frequency below which a word can tell one task from another.
_CONDITION = re.compile(r"\W*(?:if|unless)\b", re.IGNORECASE)


def checked(
    memory: Memory, audience: Audience, tasks: Sequence[Task], most_searched: int = MOST_SEARCHED
) -> list[Task]:
    """In the same order, each with any doubt about it and the latest words that bear on it.

    The chat is searched for news of only so many, so give those that will be shown first.
    """
    since = {task: _said_since(memory, audience, task) for task in tasks[:most_searched] if not task.marked}
    messages = [one for task in tasks for one in (*task.messages, *since.get(task, ()))]
    labels, vetter = memory.annotations.of(dict.fromkeys(messages)), Vetter(memory, audience)
    vetter.read(labels.values())
    return [_checked(vetter, task, since.get(task, []), labels) for task in tasks]


def _checked(vetter: Vetter, task: Task, since: Sequence[Message], labels: Mapping[int, Annotation]) -> Task:
    memory = vetter.memory

    def may_show(message: Message) -> bool:
        return message.seq in labels and vetter.may_show(labels[message.seq])

    later, doubt = task.events[len(task.quotes) :], _doubt(memory, task, labels)
    if len(task.quotes) > 1 and (quotes := _own_request(memory, vetter.audience, task)) != task.quotes:
        quotes = quotes if may_show(quotes[0].message) else quotes[-1:]
        if task.status is Status.OPEN and task.dated_by == task.opener and not _dates(memory, quotes[-1]):
            doubt = doubt or Doubt.STATUS  # The date was someone else's.
        task = replace(task, quotes=quotes, events=task.events[len(task.quotes) - len(quotes) :])
    if task.marked:
        return task
    role, last = task.events[-1]
    is_plain = role is Role.DONE and last.seq in labels and labels[last.seq].probability(Act.DONE) >= LIKELY
    news = [last] if later and (doubt or not (is_plain or role is Role.ACCEPTS)) else []
    if doubt or task.status is Status.OPEN:
        since = list(filter(may_show, since))
        ends = [one for one in since if labels[one.seq].probability(Act.DONE, Act.DECISION) >= LIKELY]
        doubt = doubt or (Doubt.STATUS if ends else None)
        news += (ends or since)[-1:]
    return replace(task, doubt=doubt, news=tuple(_words_on(task, one) for one in news if may_show(one)))


def _words_on(task: Task, message: Message) -> Quote:
    return Quote(message, shorten(to_quote(message, _telling(task), with_code=False), LONGEST_NEWS))


def _doubt(memory: Memory, task: Task, labels: Mapping[int, Annotation]) -> Doubt | None:
    later, promise = task.events[len(task.quotes) :], task.quotes[-1]
    role, last = task.events[-1]
    if not later:
        is_offered = len(task.quotes) == 1 and role is Role.PROMISES
        return Doubt.MEANT if is_offered and _CONDITION.match(promise.text) else None
    given = [(role, one) for role, one in task.events if role in GIVING]
    if given[-1][0] is Role.HANDS_OVER and given[0][1].person == task.owner.id != given[-1][1].person:
        return Doubt.OWNER  # It changed hands, and yet is still with whoever first had it.
    if task.status is Status.DONE and not task.marked:
        goes_on = last.seq in labels and _goes_on(task, labels[last.seq])
        return Doubt.STATUS if goes_on or _leaves_a_part(promise.text, last.text) else None
    if task.status is Status.OPEN and role is Role.REDATES and last.person != task.owner.id:
        # Whoever runs the team speaks of several tasks in one message.
        dating = [one for one in own_sentences(last.text) if _dates(memory, Quote(last, one))]
        if _telling(task) & (stems(last.text) - stems(" ".join(dating))):
            return Doubt.STATUS
    return None


def _goes_on(task: Task, closing: Annotation) -> bool:
    """Whether the closing words plan, ask or deny, where a report of finished work would not."""
    if closing.probability(Act.DONE) >= LIKELY:
        return False
    own = stems(" ".join(one.text for one in task.quotes))
    denies = any(negates(one) and own & stems(one) for one in own_sentences(closing.message.text))
    return denies or closing.probability(*VIEWS, Act.QUESTION, Act.COMMITMENT, Act.DECISION) >= LIKELY


def _leaves_a_part(promise: str, closing: str) -> bool:
    """Whether the closing words speak of only one half of "I'll do this and do that"."""
    halves = [own for one in promise.split(" and ") if len(own := stems(one)) > 1]
    return len({own.isdisjoint(stems(closing)) for own in halves}) > 1


def _own_request(memory: Memory, audience: Audience, task: Task) -> tuple[Quote, ...]:
    """One message can ask several people for different things, and a task quotes only its owner's."""
    request, opener = task.quotes

    def named(text: str) -> set[int]:
        mentions = find_mentions(memory.roster, audience, text)
        return {person.id for one in mentions for person in one.people}

    said = map(without_marker, own_sentences(request.message.text))
    asked = {one: named(one) for one in said if one.endswith("?")}
    quoted = set[int]().union(*(people for one, people in asked.items() if one in request.text))
    if not quoted or task.opener.person in quoted or sum(map(bool, asked.values())) < 2:
        return task.quotes
    theirs = [Quote(request.message, one) for one, people in asked.items() if task.opener.person in people]
    return (*theirs[:1], opener)


def _said_since(memory: Memory, audience: Audience, task: Task) -> list[Message]:
    """Later messages that have its telling words, and that the tracker tied to no task. Oldest first."""
    telling, later = _telling(task), Among(start=task.messages[-1].ts)
    sought = [word for one in task.quotes for word in content_words(one.text) if stem(word) in telling]
    seqs = memory.messages.matching(audience, sought, MOST_MATCHES, among=later)
    tracked = memory.steps.of_messages(seqs)
    found = [
        one
        for one in memory.messages.numbered(audience, seqs)
        if one.order > task.messages[-1].order
        and not any(step.role is not Role.PROGRESS for step in tracked.get(one.seq, ()))
        and len(telling & stems(one.text)) >= min(2, len(telling))
    ]
    return sorted(found, key=lambda one: one.order)


def _telling(task: Task) -> set[str]:
    words = (word for one in task.quotes for word in content_words(one.text) if word.isalpha())
    names = stems(" ".join([task.owner.name, *(one.speaker for one in task.messages)]))
    return {stem(word) for word in words if commonness(word) < TELLING} - names


def _dates(memory: Memory, quote: Quote) -> bool:
    said_on = day_of(quote.message.ts, memory.zone_of(quote.message.account))
    return deadline_in(quote.text, said_on) is not None
