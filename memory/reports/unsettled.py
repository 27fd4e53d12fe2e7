"""The matters that are still to be decided, each with its sides."""

from memory.digest.disputes import is_open
from memory.discussions.labels import Annotation, Matter, Part
from memory.query.answer import Answer, Line, Span, Style
from memory.reports.finding import days_back, matter_meant, recent_matters
from memory.reports.outline import opener, title
from memory.reports.report import (
    MAY_STAND,
    MOST_LINES,
    QUOTE,
    SHORT_QUOTE,
    Report,
    aside,
    bullet,
    counted,
    lead,
)
from memory.reports.stands import stands
from memory.reports.votes import reacted

LOOKS_BACK = 90  # Days.
MAY_BE_OPEN = 0.18
MOST_MATTERS, MOST_DOUBTFUL = 5, 3
MOST_BULLETS = 4  # Of one matter.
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
            decided = report.decided(meant)
            return report.answer([lead(Span("I found nothing open on that."), *decided)]) if decided else None
    since = report.date(start)
    if not matters:
        nothing = Answer(report.anchor, notice=f"I found no open matter in what was said since {since}.")
        return None if report.anchor.topic else nothing
    shown, rest = matters[:MOST_MATTERS], matters[MOST_MATTERS:]
    sure = [one for one in matters if is_open(one, report.notebook)]
    doubtful = [one for one in shown if one not in sure][:MOST_DOUBTFUL]
    shown = [one for one in shown if one in sure]
    more = sum(one in sure for one in rest)
    last = [aside(Span(f"And {more:,} more. Name a topic or a channel to see them."))] * bool(more)
    room = min((MOST_LINES - 1 - len(last)) // len(shown + doubtful) - 1, MOST_BULLETS)
    lines = [line for one in shown for line in _matter(report, one, room)]
    lines += [line for one in doubtful for line in _matter(report, one, room, "Perhaps: ")]
    counts = [counted(len(sure), "matter looks", "matters look") + " open"] if sure else []
    counts += [
        f"{counted(len(doubtful), *['more', 'more'] if sure else ['matter'])} may be{' open' * (not sure)}"
    ] * bool(doubtful)
    where = "On that" if meant else f"Since {since}"
    return report.answer([lead(Span(f"{where}, {', and '.join(counts)}.")), *lines, *last])


def _matter(report: Report, matter: Matter, room: int, lead_in: str = "") -> list[Line]:
    raised = opener(report, matter)
    assert raised is not None
    name = title(report, raised)
    heading = Line((report.said(raised),), lead_in + name if name else lead_in.rstrip(": "), Style.HEADING)
    latest = _last_word(report, matter, raised) if room > 1 else []
    sides = reacted(report, matter)
    sides += stands(report, matter, room - len(latest) - len(sides), [raised, *latest], SHORT_QUOTE)
    return [
        heading,
        *sides,
        *(bullet(report.said(one, "Later: ", SHORT_QUOTE if room < 3 else QUOTE)) for one in latest),
    ]


def _last_word(report: Report, matter: Matter, raised: Annotation) -> list[Annotation]:
    """Where it was left. A decision that was missed is likeliest to be shown here, for the reader to see."""
    since = [one for one in matter.annotations if one.message.order > raised.message.order]
    deciding = [
        one
        for one in report.best(matter, Part.DECISION, since)[:1]
        if matter.parts[Part.DECISION][one] >= MAY_STAND
    ]
    return (
        deciding or report.best(matter, Part.KEY, (one for one in since[-LAST_FEW:] if not one.is_view))[:1]
    )


def _share_among(matter: Matter, seqs: set[int]) -> float:
    return sum(one.message.seq in seqs for one in matter.annotations) / len(matter.annotations)
