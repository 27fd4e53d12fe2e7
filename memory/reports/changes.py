"""Catching up: what was decided lately, what is open, who does what, and what else happened."""

from collections.abc import Callable, Sequence
from itertools import islice, zip_longest

from memory.chat.capture import SECONDS_A_DAY
from memory.digest.disputes import is_open
from memory.discussions.labels import Annotation, Matter, Part
from memory.language.dates import Period
from memory.language.text import stems
from memory.query.answer import Answer, Line, Span
from memory.reports.counting import reaction_vote
from memory.reports.doubts import checked
from memory.reports.finding import matter_meant, recent_matters
from memory.reports.lines import aside, bullet, counted, lead, listed, section
from memory.reports.outline import opener, title, upshot
from memory.reports.periods import days_back, period_asked
from memory.reports.report import MOST_LINES, QUOTE, SHORT_QUOTE, Report, in_order
from memory.reports.task_lists import MOST_READ
from memory.reports.votes import result
from memory.tasks.task import Doubt

USUAL_DAYS, DECISION_DAYS = 7, 30
CONTEXT_DAYS = 14  # How far before the period a matter may have begun.
NEWS_ABOVE = 0.3  # The probability that a message belongs in its matter's summary.
MOST_ON_A_TOPIC = 10
_DECIDED, _NEWS = ("Decided", "decision"), ("Also", "other matter")
_Sections = dict[tuple[str, str], list[Line]]


def changes(report: Report) -> Answer | None:
    anchor = report.anchor
    if anchor.people and not anchor.topic and anchor.people != (report.asking.person,):
        return None
    asked = period_asked(report)
    if anchor.topic and (matter := matter_meant(report)):
        return _of_matter(report, matter, asked or Period(None, None, True, ""))
    if not (read := _read(report, asked, USUAL_DAYS)):
        return None
    period, sections = read
    task_lines = _task_lines(report, period)
    told = {id_ for line in task_lines for id_ in line.from_ids}
    news = [line for line in sections.pop(_NEWS) if line.from_ids[-1] not in told]
    sections |= {("Who does what", "task"): task_lines, _NEWS: news}
    when = _when(report, period)
    if not any(sections.values()):
        return None if anchor.topic else Answer(anchor, notice=f"I found no news {when}.")
    counts = [counted(len(lines), names[1]) for names, lines in sections.items() if lines]
    first = lead(Span(f"{when[0].upper()}{when[1:]}: {listed(counts)}."))
    return report.answer([first, *_fitted({names[0]: lines for names, lines in sections.items() if lines})])


def decisions(report: Report) -> Answer | None:
    """ "What did we decide this week?" names no matter, and so wants each decision."""
    anchor = report.anchor
    if not anchor.group or anchor.topic or anchor.named or anchor.thread:
        return None
    if not (read := _read(report, period_asked(report), DECISION_DAYS)):
        return None
    period, sections = read
    if not (lines := sections[_DECIDED]):
        return None
    first = lead(Span(f"I found {counted(len(lines), 'decision')} {_when(report, period)}."))
    return report.answer([first, *_fitted({_DECIDED[0]: lines})])


def _read(report: Report, asked: Period | None, days: int) -> tuple[Period, _Sections] | None:
    """The period that could be read, and its news. None if too much has been said since to reach it."""
    start, end = (asked.start, asked.end) if asked else (None, None)
    if not start:
        start = days_back(report, days)
        if end and end <= start:  # "Before March".
            start = end - days * SECONDS_A_DAY
    matters, read_from = recent_matters(report, start - CONTEXT_DAYS * SECONDS_A_DAY)
    if end and read_from >= end:
        return None
    period = Period(max(start, read_from), end, True, "")
    return period, _sections(report, matters, lambda one: period.holds(one.message.ts))


def _task_lines(report: Report, period: Period) -> list[Line]:
    """The asker's come first."""
    memory, audience = report.memory, report.audience
    found = islice(memory.tasks.find(audience, during=period, within=report.anchor.channels), MOST_READ)
    tasks = checked(memory, audience, sorted(found, key=lambda one: one.owner != report.asking.person))
    return [report.task_line(one) for one in tasks if one.doubt is not Doubt.MEANT]


def _sections(report: Report, matters: Sequence[Matter], is_fresh: Callable[[Annotation], bool]) -> _Sections:
    """By heading, and by what one of them is called. The most discussed come first."""
    decided, still_open, news = [], [], []
    for matter in sorted(matters, key=lambda matter: -sum(map(is_fresh, matter.annotations))):
        if not any(map(is_fresh, matter.annotations)) or not (raised := opener(report, matter)):
            continue
        decision, label = report.decision(matter), title(report, raised)
        on = (
            []
            if label
            else [report.cite(f"On “{report.words_of(raised.message, SHORT_QUOTE)}”:", raised.message)]
        )
        vote = reaction_vote(report, matter)
        if decision and is_fresh(decision):
            if spans := report.decided(matter, "", QUOTE):
                decided.append(bullet(*on * (decision is not raised), *spans, label=label))
        elif vote and vote.counts and is_fresh(vote.call):
            news.append(bullet(report.said(vote.call), *result(report, vote), label=label))
        elif is_open(matter, report.notebook):
            still_open.append(bullet(report.said(raised), label=label))
        elif last := upshot(report, matter, list(filter(is_fresh, _key(report, matter)))):
            news.append(bullet(*on * _follows(last, raised), report.said(last), label=label))
    return {
        _DECIDED: decided,
        ("Still open", "open matter"): still_open,
        _NEWS: news,
    }


def _follows(later: Annotation, raised: Annotation) -> bool:
    """A stray is not said to be on what was raised."""
    said, first = later.message, raised.message
    replies = later.parent == first.seq or first.id in (said.thread, said.reply_to)
    return later is not raised and (replies or not stems(said.text).isdisjoint(stems(first.text)))


def _of_matter(report: Report, matter: Matter, period: Period) -> Answer | None:
    key = _key(report, matter)
    if not key:
        return None
    fresh = in_order([one for one in key if period.holds(one.message.ts)][:MOST_ON_A_TOPIC])
    if not fresh:
        last = report.said(in_order(key)[-1], "Latest: ")
        return report.answer([lead(Span(f"I found no news of that {_when(report, period)}."), last)])
    decision = report.decision(matter)
    decided = report.decided(matter) if decision and decision in fresh else []
    first = lead(*decided or [report.said(fresh[-1], "Latest: ")])
    rest = [bullet(report.said(one)) for one in fresh if one.message.id not in first.from_ids]
    return report.answer([first, *section("What happened", rest)])


def _key(report: Report, matter: Matter) -> list[Annotation]:
    likely = (one for one, key in matter.parts[Part.KEY].items() if key >= NEWS_ABOVE)
    return report.best(matter, Part.KEY, likely)


def _fitted(sections: dict[str, list[Line]]) -> list[Line]:
    """The sections take turns, so that none crowds out the rest."""
    turns = [line for turn in zip_longest(*sections.values()) for line in turn if line]
    kept = turns[: MOST_LINES - 2 - len(sections)]
    lines = [
        line
        for heading, all_ in sections.items()
        for line in section(heading, [one for one in all_ if one in kept])
    ]
    if left_out := len(turns) - len(kept):
        lines.append(aside(Span(f"And {left_out:,} more. Name a channel or a shorter time to see them.")))
    return lines


def _when(report: Report, period: Period) -> str:
    if not period.start:
        return f"before {report.date(period.end or report.asking.now)}"
    start = report.date(period.start)
    if period.end is None or period.end > report.asking.now:
        return f"since {start}"
    end = report.date(period.end - 1)
    return f"on {start}" if start == end else f"from {start} to {end}"
