"""The matters that are still to be decided, each with its sides."""

from collections.abc import Sequence

from memory.digest.disputes import is_open
from memory.discussions.labels import Annotation, Matter, Part
from memory.query.answer import Answer, Line, Span, Style
from memory.reports.finding import days_back, matter_meant, recent_matters
from memory.reports.outline import opener, title
from memory.reports.report import (
    MOST_LINES,
    SHORT_QUOTE,
    Report,
    aside,
    bullet,
    counted,
    in_order,
    lead,
    section,
)
from memory.reports.stands import stands

LOOKS_BACK = 60  # Days.
MAY_BE_OPEN = 0.25
MOST_MATTERS, MOST_DOUBTFUL = 6, 3
MOST_BULLETS = 5  # Of one matter.
LAST_FEW = 3


def open_matters(report: Report, least: float = MAY_BE_OPEN) -> tuple[list[Matter], float]:
    """The likeliest to be open first, and since when they were looked for."""
    matters, start = recent_matters(report, days_back(report, LOOKS_BACK))
    found = [one for one in matters if is_open(one, report.notebook, least) and opener(report, one)]
    return sorted(found, key=lambda one: -one.open), start


def unsettled(report: Report, *, surely_a_topic: bool = False) -> Answer | None:
    """What passes for a question's topic may be only an idiom, as in "what was kicked down the road?"."""
    if not (meant := matter_meant(report)) and surely_a_topic and report.anchor.topic:
        return None
    matters, start = open_matters(report)
    if meant:
        theirs = {one.message.seq for one in meant.annotations}
        matters = [one for one in matters if _share_among(one, theirs) >= 1 / 3]
        if not matters and is_open(meant, report.notebook, MAY_BE_OPEN) and opener(report, meant):
            matters = [meant]
        if not matters:
            decided = report.decided(decision) if (decision := report.decision(meant)) else []
            return report.answer([lead(Span("I found nothing open on that."), *decided)]) if decided else None
    since = report.date(start)
    if not matters:
        nothing = Answer(report.anchor, notice=f"I found no open matter in what was said since {since}.")
        return None if report.anchor.topic else nothing
    sure = [one for one in matters if is_open(one, report.notebook)]
    doubtful = [_raised(report, one) for one in matters if one not in sure][:MOST_DOUBTFUL]
    doubtful = doubtful[: max(MOST_MATTERS - 1 - len(sure), 0)]
    shown, rest = sure[:MOST_MATTERS], len(sure) - MOST_MATTERS
    last = section("Perhaps also open" if sure else "Perhaps open", doubtful)
    if rest > 0:
        last.append(aside(Span(f"And {rest:,} more. Name a topic or a channel to see them.")))
    room = min((MOST_LINES - 1 - len(last)) // max(len(shown), 1) - 1, MOST_BULLETS)
    count = (
        f"{counted(len(sure), 'matter looks', 'matters look')} open" if sure else "Nothing is clearly open"
    )
    first = lead(Span(f"{count}{' on that' if meant else f' in what was said since {since}'}."))
    return report.answer([first, *(line for one in shown for line in _matter(report, one, room)), *last])


def _matter(report: Report, matter: Matter, room: int) -> list[Line]:
    raised = opener(report, matter)
    assert raised is not None
    heading = Line((report.said(raised),), title(report, raised), Style.HEADING)
    latest = _last_word(report, matter, raised) if room > 2 else []
    sides = stands(report, matter, room - len(latest), [raised, *latest], SHORT_QUOTE)
    return [heading, *sides, *(bullet(report.said(one, "Latest: ")) for one in latest)]


def _last_word(report: Report, matter: Matter, raised: Annotation) -> list[Annotation]:
    """Of its last few messages, the one that best says where it was left, if that is nobody's view."""
    ending = [one for one in matter.annotations if one.message.order > raised.message.order][-LAST_FEW:]
    return in_order(report.best(matter, Part.KEY, (one for one in ending if not one.is_view))[:1])


def _raised(report: Report, matter: Matter) -> Line:
    raised = opener(report, matter)
    assert raised is not None
    return bullet(report.said(raised), label=title(report, raised))


def _share_among(matter: Matter, seqs: Sequence[int] | set[int]) -> float:
    return sum(one.message.seq in seqs for one in matter.annotations) / len(matter.annotations)
