"""Answering "what did Ana promise?", "what do I owe?" and "what is overdue?"."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import islice

from memory.audience import Audience
from memory.chat.capture import SECONDS_A_DAY
from memory.chat.mentions import mentions_of
from memory.errors import SaysoError
from memory.language.dates import Days, Period, days_asked_about, long_date
from memory.language.dates.grammar import find_dates
from memory.language.text import content_words, stems
from memory.query.anchor import Anchor, Asking
from memory.query.answer import Answer, Line, Style
from memory.query.kinds import Asks
from memory.query.listing import on_topic
from memory.query.separate import Ranking
from memory.reports.task_lines import TaskLines, counted
from memory.store import Memory
from memory.tasks.task import Status, Task
from memory.types import Person

MOST_READ = 200  # Of the latest tasks.
MOST_SHOWN = 10
MOST_CLOSED = 4
LATELY = 45 * SECONDS_A_DAY  # Before the chat's last message.
MOST_MATCHES = 100
NOT_KEPT = "This team keeps no records about people, so I follow no tasks."
WHO_ASKS = "I don't know who is asking. Name the person, as in “what does Ana owe?”"
BEHIND = Line.of("I have yet to read some messages, so this may be incomplete.", style=Style.ASIDE)
# The asker as the one who owes, and not the one who is owed or who asked.
_OWN = re.compile(r"\b(?:my|mine|(?:for|on|from) me)\b|\bi\b(?! (?:ask|assign|g[ai]ve|t[eo]l|wait|am wait))", re.I)


def check_tasks_are_kept(memory: Memory, owners: Iterable[Person]) -> None:
    if not memory.policy.person_records:
        raise SaysoError(NOT_KEPT)
    if declined := next((one for one in owners if one.opted_out), None):
        raise SaysoError(f"{declined.name} has opted out, so I don't answer questions about them.")


def is_behind(memory: Memory, audience: Audience) -> bool:
    return bool(memory.annotations.count_waiting(audience)) or memory.steps.are_behind(audience)


@dataclass(frozen=True)
class _Wanted:
    owners: Sequence[Person]  # Everyone, if empty.
    others: Sequence[Person]  # The Dana of "what do I owe Dana?".
    due: Days | None
    overdue: bool
    topic: str


def report_tasks(
    memory: Memory, audience: Audience, anchor: Anchor, ranking: Ranking, asking: Asking
) -> Answer | None:
    """None if no task is on its topic, or none is kept, since the messages may still answer it."""
    if not memory.policy.person_records:
        return None if anchor.topic else Answer(anchor, notice=NOT_KEPT)
    if not (asking.person or anchor.people) and _OWN.search(anchor.question):
        return Answer(anchor, notice=WHO_ASKS)
    wording = TaskLines(asking.zone or anchor.zone, asking.now)
    wanted = _wanted(anchor, asking.person, wording.today)
    within = replace(audience, channels=audience.channels & (anchor.channels or audience.channels))
    found = _on_topic(memory, within, wanted.topic, ranking) if wanted.topic else []
    found += _in_thread(memory, within, anchor.thread) if anchor.thread and not wanted.topic else []
    if not found and wanted.topic and not (wanted.owners or wanted.overdue):
        return None
    off_topic = wanted.topic if not found else ""
    wanted = replace(wanted, topic=wanted.topic if found else "")
    found = list(dict.fromkeys(found)) or _latest(memory, within, wanted, anchor)
    is_cut = len(found) >= MOST_READ
    found = [one for one in found if _is_wanted(one, wanted, anchor)]
    found = [one for one in found if any(_involves(one, other) for other in wanted.others)] or found
    open_ = [one for one in found if one.status is Status.OPEN]
    shown = wording.most_pressing(open_, MOST_SHOWN)
    narrow = bool(wanted.owners or wanted.topic or anchor.period or anchor.thread)
    closed = [one for one in found if one.status is not Status.OPEN and narrow and not wanted.due]
    closed = closed[: min(MOST_CLOSED, MOST_SHOWN - len(shown))]
    lead = _lead(wanted, anchor, asking.person, open_, wording.today, is_cut)
    lead = f"I found no task on “{off_topic}”. {lead}" if off_topic and (shown or closed) else lead
    if not (shown or closed):
        return Answer(anchor, notice=" ".join([lead, *[BEHIND.spans[0].text] * is_behind(memory, within)]))
    alone = len(wanted.owners) == 1
    shown = shown if alone else sorted(shown, key=lambda one: one.owner.name.casefold())
    lines = [Line.of(lead, style=Style.LEAD), *(wording.line(one, with_owner=not alone) for one in shown)]
    if len(open_) > len(shown):
        lines.append(Line.of(f"{len(open_) - len(shown):,} more. /sayso tasks lists them.", style=Style.ASIDE))
    if closed:
        lines += [Line((), "Closed", Style.HEADING), *(wording.line(one, with_owner=not alone) for one in closed)]
    lines += [BEHIND] * is_behind(memory, within)
    evidence = list(dict.fromkeys(message for task in (*shown, *closed) for message in task.messages))
    return Answer(anchor, report=lines, evidence=evidence, tasks=dict(enumerate(shown, 1)))


def _wanted(anchor: Anchor, asker: Person | None, today: date) -> _Wanted:
    named = [one for one in anchor.named if one != asker]
    is_own = bool(asker and (_OWN.search(anchor.question) or mentions_of(asker, anchor.question)))
    owners, others = named, [asker] if asker and asker in anchor.named and named else []
    if asker and is_own:
        owners, others = ([asker, *named], []) if " and " in anchor.question else ([asker], named)
    overdue = anchor.kind is Asks.OVERDUE
    due = None if anchor.period else days_asked_about(anchor.question, today) or _weekday(anchor.question, today)
    if overdue and not (due and due.last >= today):
        due = Days(date.min, today - timedelta(1))
    elif due:
        overdue, due = False, Days(date.min if due.first <= today else due.first, due.last)
    topic = anchor.topic
    for when in reversed(find_dates(topic, today)):
        topic = topic[: when.span[0]] + topic[when.span[1] :]
    return _Wanted(owners, others, due, overdue, topic.strip() if content_words(topic) else "")


def _weekday(question: str, today: date) -> Days | None:
    found = [one for one in find_dates(question, today) if one.ahead.first >= today and one.unit == ""]
    return Days(today if found[0].lead in ("by", "before") else found[0].ahead.first, found[0].ahead.last) if found else None


def _latest(memory: Memory, audience: Audience, wanted: _Wanted, anchor: Anchor) -> list[Task]:
    tasks, owners = memory.tasks, wanted.owners or None
    if anchor.period:
        return list(islice(tasks.find(audience, owners=owners, during=anchor.period), MOST_READ))
    due_by = wanted.due.last if wanted.due else None
    found = list(islice(tasks.find(audience, owners=owners, status=Status.OPEN, due_by=due_by), MOST_READ))
    if owners and not due_by:
        lately = Period((memory.messages.latest_time(audience) or 0) - LATELY, None, True, "")
        closed = (one for one in tasks.find(audience, owners=owners, during=lately) if one.status is not Status.OPEN)
        found += islice(closed, MOST_CLOSED)
    return found


def _on_topic(memory: Memory, audience: Audience, topic: str, ranking: Ranking) -> list[Task]:
    """Those whose messages have most of its words, and those of the discussion that is most about it."""
    wanted = stems(topic)
    matching = memory.messages.matching(audience, content_words(topic), MOST_MATCHES)
    worded = [
        task
        for task in memory.tasks.in_messages(audience, matching)
        if 2 * len(wanted & stems(" ".join(one.text for one in task.messages))) > len(wanted)
    ]
    discussed = memory.annotations.in_discussions(audience, on_topic(memory, audience, topic, ranking)[:2])
    if not wanted & stems(" ".join(one.message.text for one in discussed)):
        return worded
    return worded + memory.tasks.in_messages(audience, (one.message.seq for one in discussed))


def _in_thread(memory: Memory, audience: Audience, thread: str) -> list[Task]:
    messages = memory.messages
    said = (*messages.get(audience, [thread]).values(), *messages.in_thread(audience, thread, MOST_READ))
    return memory.tasks.in_messages(audience, (one.seq for one in said))


def _is_wanted(task: Task, wanted: _Wanted, anchor: Anchor) -> bool:
    return (
        (not wanted.owners or any(one.id == task.owner.id for one in wanted.owners))
        and (not anchor.period or any(anchor.period.holds(one.ts) for one in task.messages))
        and (not wanted.due or (task.due is not None and wanted.due.overlaps(Days(task.due, task.due))))
    )


def _involves(task: Task, person: Person) -> bool:
    return any(one.person == person.id or mentions_of(person, text) for one, text in task.quotes)


def _lead(
    wanted: _Wanted, anchor: Anchor, asker: Person | None, open_: Collection[Task], today: date, is_cut: bool
) -> str:
    count = counted(len(open_), "overdue task" if wanted.overdue else "open task", or_more=is_cut and bool(open_))
    whose = " and ".join("you" if one == asker else one.name for one in wanted.owners)
    parts = [
        f"I found {count}",
        f" for {whose}" * bool(whose),
        f" on “{wanted.topic}”" * bool(wanted.topic),
        f" ({anchor.period.phrase})" if anchor.period else "",
    ]
    if wanted.due and not wanted.overdue and wanted.due.last < date.max:
        parts.append(f" due by {long_date(wanted.due.last)}")
    if (late := sum(one.is_overdue(today) for one in open_)) and not wanted.overdue:
        parts.append(", and it is overdue" if len(open_) == 1 else f", {late:,} of them overdue")
    return "".join(parts) + "."
