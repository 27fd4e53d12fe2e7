"""Answering "what did Ana promise?", "what do I owe?" and "what is overdue?"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial
from itertools import islice

from memory.chat.mentions import mentions_of
from memory.digest.reading import lately_discussed
from memory.discussions.labels import Act, Annotation
from memory.language.dates import Days, Period, days_asked_about, deadline_in, long_date
from memory.language.dates.grammar import find_dates
from memory.language.speech import own_words
from memory.language.text import commonness, content_words, stems
from memory.query.answer import Answer, Span
from memory.query.kinds import Asks
from memory.reports.doubts import MOST_SEARCHED, checked
from memory.reports.finding import matter_meant
from memory.reports.lines import aside, bullet, counted, lead, listed, section
from memory.reports.periods import days_back
from memory.reports.report import Report, in_order
from memory.reports.task_lines import TaskLines
from memory.reports.task_lists import BEHIND, LATELY, MOST_READ, NOT_KEPT, UNCLEAR, is_behind, with_unsure
from memory.tasks.task import Doubt, Status, Task
from memory.types import Person

MOST_SHOWN = 13
MOST_CLOSED, MOST_UNSURE, MOST_UNTRACKED = 6, 5, 3
A_PROMISE, SAYS_WHAT = 0.8, 5  # A probability, and words.
TOO_COMMON = 5.3  # A Zipf frequency: "for the team" and "for the week" name no topic.
WHO_ASKS = "I don't know who is asking. Name the person, as in “what does Ana owe?”"
# The asker as the one who owes, and not the one who is owed or who asked.
_OWN = re.compile(
    r"\b(?:do|did|am|have|was) i\b(?! (?:ask|assign|g[ai]ve|t[eo]l|wait))|\bi (?:still )?(?:owe|promised)\b"
    r"|\b(?:ask(?:ed)?|told|g[ai]ven?|assign(?:ed)?(?: to)?|waiting (?:on|for)) me\b|\bmine\b",
    re.IGNORECASE,
)
_MY = re.compile(r"\bmy\b", re.IGNORECASE)
_OWED = re.compile(r"\bi\b|\b(?:owes?|promised?|for|to|send) me\b", re.IGNORECASE)
_ENDS_IN_A_SUBJECT = re.compile(r"\b(?:for|on|about) the ((?:[\w.-]+ ){0,3}[\w-]+)\W*$", re.IGNORECASE)


@dataclass(frozen=True)
class _Wanted:
    owners: Sequence[Person]  # Everyone, if empty.
    others: Sequence[Person]  # The Dana of "what do I owe Dana?".
    due: Days | None
    overdue: bool
    topic: str

    def fits(self, task: Task) -> bool:
        is_theirs = not self.owners or any(one.id == task.owner.id for one in self.owners)
        return is_theirs and (not self.due or bool(task.due and self.due.first <= task.due <= self.due.last))


def tasks(report: Report) -> Answer | None:
    """None if no task is on its topic, or none is kept, since the messages may still answer it."""
    memory, anchor, asking = report.memory, report.anchor, report.asking
    if not memory.policy.person_records:
        return None if anchor.topic else Answer(anchor, notice=NOT_KEPT)
    if not (asking.person or anchor.people) and _is_the_askers(anchor.question, ()):
        return Answer(anchor, notice=WHO_ASKS)
    wording = TaskLines(report.zone, asking.now)
    wanted, lead_in = _wanted(report, wording.today), ""
    found = (
        list(filter(wanted.fits, _on_subject(report, wanted.topic))) if wanted.topic or anchor.thread else []
    )
    if wanted.topic and not found:
        if not (wanted.owners or wanted.due):
            return None
        lead_in, wanted = f"I found none on “{wanted.topic}”. ", replace(wanted, topic="")
    if not (found or anchor.thread):
        found = list(filter(wanted.fits, _latest(report, wanted)))
    is_cut = sum(one.status is Status.OPEN or bool(anchor.period) for one in found) >= MOST_READ
    if period := anchor.period:
        found = [one for one in found if any(period.holds(each.ts) for each in one.messages)]
    involving = [one for one in found if any(_involves(one, other) for other in wanted.others)]
    if found and wanted.others and not involving:
        others = listed(["you" if one == asking.person else one.name for one in wanted.others], "or")
        lead_in += f"None that I found involves {others}. "
    found = involving or found
    found = checked(memory, report.audience, sorted(found, key=wording.days_away))
    doubted = [one for one in found if one.doubt in (Doubt.OWNER, Doubt.STATUS)]
    unsure = sorted(doubted, key=lambda one: one.status is not Status.OPEN)[:MOST_UNSURE]
    offered = [one for one in found if one.doubt is Doubt.MEANT and not wanted.due]
    open_ = [one for one in found if one.status is Status.OPEN and not one.doubt]
    shown = wording.most_pressing(open_, MOST_SHOWN - len(unsure))
    shown.sort(key=lambda one: one.owner.name.casefold())
    closed = [one for one in found if one.status is not Status.OPEN and not (wanted.due or one.doubt)]
    closed = closed[: min(MOST_CLOSED, MOST_SHOWN - len(shown) - len(unsure))]
    first, behind = _lead(report, wanted, open_, wording.today, is_cut), is_behind(memory, report.scope)
    first = with_unsure(first, len(open_), len(doubted))
    room = min(MOST_UNTRACKED, MOST_SHOWN - len(shown) - len(closed) - len(unsure))
    is_plain = not (wanted.topic or wanted.due or lead_in or anchor.thread or anchor.period or wanted.others)
    perhaps = [one.message for one in _untracked(report, wanted.owners)] if is_plain and wanted.owners else []
    perhaps = [*perhaps, *(one.opener for one in offered if wanted.owners or wanted.topic)][:room]
    if not (shown or closed or unsure or perhaps):
        return Answer(anchor, notice=f"{first} {BEHIND}" if behind else first)
    told = (*shown, *unsure, *closed)
    bullets = [wording.line(one, with_owner=len(wanted.owners) != 1) for one in told]
    lines = [lead(Span(lead_in + first)), *bullets[: len(shown)]]
    if more := len(open_) - len(shown):
        lines.append(aside(Span(f"{more:,} more did not fit. /sayso tasks lists each person's.")))
    lines += section(UNCLEAR, bullets[len(shown) :][: len(unsure)])
    lines += section("Closed", bullets[len(shown) + len(unsure) :])
    lines += section("Perhaps promised, but not followed", [bullet(report.quoted(one)) for one in perhaps])
    lines += [aside(Span(BEHIND))] * behind
    evidence = list(dict.fromkeys([message for task in told for message in task.sources] + perhaps))
    to_mark = {lines.index(line): one for one, line in zip((*shown, *unsure), bullets, strict=False)}
    return Answer(anchor, report=lines, evidence=evidence, tasks=to_mark)


def _untracked(report: Report, owners: Sequence[Person]) -> list[Annotation]:
    """Their latest words that read as promises, and that the tracker made nothing of. Newest first."""
    memory, people = report.memory, {one.id for one in owners}
    said = lately_discussed(memory, report.scope, report.annotator, days_back(report, LATELY), MOST_READ)
    theirs = {
        one.message.seq: one
        for one in said
        if one.message.person in people
        and one.about is None
        and one.probability(Act.COMMITMENT) >= A_PROMISE
        and len(own_words(one.message.text).split()) >= SAYS_WHAT
    }
    # A task that was disowned, or is held back, must not come back this way.
    tracked = memory.steps.of_messages(theirs)
    report.read(found := [one for seq, one in theirs.items() if not tracked.get(seq)])
    return in_order(filter(report.may_show, found))[::-1]


def _wanted(report: Report, today: date) -> _Wanted:
    anchor, asker = report.anchor, report.asking.person
    owners, others = list(anchor.named), list[Person]()
    named = [one for one in owners if one != asker]
    if asker and _is_the_askers(anchor.question, named):
        owners, others = [asker], named
    elif asker and named and not mentions_of(asker, anchor.question):
        owners, others = named, [asker] * bool(_OWED.search(anchor.question))
    due = None if anchor.period else _days_ahead(anchor.question, today)
    overdue = anchor.kind is Asks.OVERDUE and (due is None or due.last == today)
    topic = anchor.topic or _closing_subject(report)
    for when in reversed(find_dates(topic, today)):
        topic = topic[: when.span[0]] + topic[when.span[1] :]
    due = Days(date.min, today - timedelta(1)) if overdue else due
    return _Wanted(owners, others, due, overdue, topic.strip() if content_words(topic) else "")


def _is_the_askers(question: str, named: Sequence[Person]) -> bool:
    """After a name, "my" is of a thing: "what did Ana promise about my draft?"."""
    first = min((one.start for person in named for one in mentions_of(person, question)), default=None)
    return bool(_OWN.search(question) or _MY.search(question[:first]))


def _closing_subject(report: Report) -> str:
    """The anchor may have no topic for "what is left for the launch?". This counts if a task has it."""
    match = _ENDS_IN_A_SUBJECT.search(report.anchor.question)
    is_telling = match and any(commonness(word) < TOO_COMMON for word in content_words(match[1]))
    return match[1] if match and is_telling and _worded(report, match[1]) else ""


def _days_ahead(question: str, today: date) -> Days | None:
    """What is due this week includes what is late already."""
    if days := days_asked_about(question, today):
        return (
            Days(date.min if days.first <= today else days.first, days.last) if days.last >= today else None
        )
    return Days(date.min, day) if (day := deadline_in(question, today)) else None


def _latest(report: Report, wanted: _Wanted) -> list[Task]:
    memory, audience, owners = report.memory, report.audience, wanted.owners or None
    find = partial(memory.tasks.find, audience, owners=owners, within=report.anchor.channels)
    if period := report.anchor.period:
        return list(islice(find(during=period), MOST_READ))
    due_by = wanted.due.last if wanted.due else None
    found = list(islice(find(status=Status.OPEN, due_by=due_by), MOST_READ))
    since = Period(days_back(report, LATELY), None, True, "")
    lately = islice(find(during=since, due_by=due_by), MOST_READ)
    # Even where only open ones are wanted, since some of these may have been closed in error.
    closed = [one for one in lately if one.status is not Status.OPEN][:MOST_SEARCHED]
    return found + (closed if owners else [one for one in checked(memory, audience, closed) if one.doubt])


def _worded(report: Report, topic: str) -> list[Task]:
    """Those whose messages have most of the topic's words."""
    wanted = stems(topic)
    matching = report.memory.messages.matching(report.scope, content_words(topic), MOST_READ)
    return [
        task
        for task in report.memory.tasks.in_messages(report.audience, matching)
        if 2 * len(wanted & stems(" ".join(one.text for one in task.messages))) > len(wanted)
    ]


def _on_subject(report: Report, topic: str) -> list[Task]:
    """Those that have the topic's words, and those of the matter or thread meant."""
    memory, wanted, worded = report.memory, stems(topic), _worded(report, topic)
    matter = matter_meant(replace(report, anchor=replace(report.anchor, topic=topic)))
    said = matter.annotations if matter else []
    # A topic that only some task names is that task, and those around it are strays.
    own = {id_ for task in worded for id_ in task.from_ids}
    discussed = {
        one.discussion for one in said if one.message.id not in own and wanted & stems(one.message.text)
    }
    seqs = [one.message.seq for one in said if one.discussion in discussed or not worded]
    return list(dict.fromkeys([*worded, *memory.tasks.in_messages(report.audience, seqs)]))


def _involves(task: Task, person: Person) -> bool:
    return any(one.person == person.id or mentions_of(person, text) for one, text in task.quotes)


def _lead(report: Report, wanted: _Wanted, open_: Sequence[Task], today: date, is_cut: bool) -> str:
    anchor, noun = report.anchor, "overdue task" if wanted.overdue else "open task"
    parts = ["I found", "at least" * is_cut, counted(len(open_), noun) if open_ else f"no {noun}s"]
    if wanted.owners:
        parts += [
            "for",
            listed(["you" if one == report.asking.person else one.name for one in wanted.owners]),
        ]
    parts.append(f"on “{wanted.topic}”" if wanted.topic else "in this thread" * bool(anchor.thread))
    if anchor.period:
        parts.append(f"({anchor.period.phrase})")
    if wanted.due and not wanted.overdue and wanted.due.last < date.max:
        parts.append(f"due by {long_date(wanted.due.last)}")
    text, late = " ".join(filter(None, parts)), sum(one.is_overdue(today) for one in open_)
    if late and not wanted.overdue:
        text += ", and it is overdue" if len(open_) == 1 else f", {late:,} of them overdue"
    return f"{text}."
