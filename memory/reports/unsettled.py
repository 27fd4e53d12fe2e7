"""The matters that are still to be decided, each with its sides."""

from memory.digest.disputes import is_open
from memory.discussions.labels import Act, Annotation, Matter, Part
from memory.discussions.outline import is_put_off
from memory.query.answer import Answer, Line, Span, Style
from memory.reports.finding import matter_meant, recent_matters
from memory.reports.lines import aside, bullet, counted, lead, section
from memory.reports.outline import opener, title
from memory.reports.periods import days_back
from memory.reports.report import MAY_STAND, MOST_LINES, QUOTE, SHORT_QUOTE, Report
from memory.reports.stands import stands
from memory.reports.votes import reacted

LOOKS_BACK = 90  # Days.
MAY_BE_OPEN = 0.18
MOST_MATTERS, MOST_DOUBTFUL, MOST_OTHERS = 5, 3, 3
ON_IT = 1 / 3  # The share of a matter's messages that must be on the topic.
MOST_BULLETS = 4  # Of one matter.
LAST_FEW = 3


def open_matters(report: Report, least: float = MAY_BE_OPEN) -> tuple[list[Matter], float]:
    """The likeliest to be open first, and since when they were looked for."""
    matters, start = recent_matters(report, days_back(report, LOOKS_BACK))
    found = [one for one in matters if is_open(one, report.notebook, least) and opener(report, one)]
    found = [one for one in found if is_open(one, report.notebook) or not _may_be_settled(one)]
    return sorted(found, key=lambda one: -one.open), start


def _may_be_settled(matter: Matter) -> bool:
    last = [one for one in matter.annotations if one.is_view or one.act is Act.DECISION][-1:]
    return any(one.act is Act.DECISION and not is_put_off(one) for one in last)


def unsettled(report: Report, *, surely_a_topic: bool = False) -> Answer | None:
    """What passes for a question's topic may be an idiom, or wider than the one matter that it fits best."""
    if not (meant := matter_meant(report)) and surely_a_topic and report.anchor.topic:
        return None
    matters, start = open_matters(report)
    since = report.date(start)
    if not meant and not matters:
        nothing = Answer(report.anchor, notice=f"I found no open matter in what was said since {since}.")
        return None if report.anchor.topic else nothing
    if not meant:
        return report.answer(_listing(report, matters, f"Since {since}", MOST_LINES))
    theirs = {one.message.seq for one in meant.annotations}
    on_it = [one for one in matters if _share_among(one, theirs) >= ON_IT]
    others = [one for one in matters if one not in on_it and is_open(one, report.notebook)]
    others = [] if surely_a_topic or report.anchor.thread else others[:MOST_OTHERS]
    if others and on_it and not any(is_open(one, report.notebook) for one in on_it):
        return report.answer(_listing(report, matters, f"Since {since}", MOST_LINES))
    last = section("Also open", [bullet(report.said(_put(report, one))) for one in others])
    if not on_it and is_open(meant, report.notebook, MAY_BE_OPEN) and opener(report, meant):
        on_it = [meant]
    if on_it:
        return report.answer([*_listing(report, on_it, "On that", MOST_LINES - len(last)), *last])
    if decided := report.decided(meant):
        return report.answer([lead(Span("I found nothing open on that."), *decided), *last])
    if surely_a_topic or report.anchor.thread or not matters:
        return None
    return report.answer(_listing(report, matters, f"Since {since}", MOST_LINES))


def _listing(report: Report, matters: list[Matter], where: str, most_lines: int) -> list[Line]:
    """`matters` has the likeliest first."""
    sure = sum(is_open(one, report.notebook) for one in matters)
    shown = sorted(matters, key=lambda one: not is_open(one, report.notebook))[
        : min(MOST_MATTERS, sure + MOST_DOUBTFUL)
    ]
    doubtful, more = max(len(shown) - sure, 0), max(sure - len(shown), 0)
    if sure:
        count = (
            f"{counted(sure, 'matter looks', 'matters look')} open"
            + f", and {doubtful} more may be" * bool(doubtful)
        )
    else:
        count = f"{counted(doubtful, 'matter')} may be open"
    last = [aside(Span(f"And {more:,} more. Name a topic or a channel to see them."))] * bool(more)
    room = min((most_lines - 1 - len(last)) // len(shown) - 1, MOST_BULLETS)
    lines = [
        line
        for at, one in enumerate(shown)
        for line in _matter(report, one, room, "Perhaps: " * (at >= sure))
    ]
    return [lead(Span(f"{where}, {count}.")), *lines, *last]


def _matter(report: Report, matter: Matter, room: int, lead_in: str = "") -> list[Line]:
    raised = _put(report, matter)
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


def _put(report: Report, matter: Matter) -> Annotation:
    """What there is to decide. The news that led up to it does not say."""
    first = opener(report, matter)
    assert first is not None
    if first.act is Act.PROPOSAL or first.is_view:
        return first
    put = (one for one in matter.annotations if one.act is Act.PROPOSAL and report.may_show(one))
    return first if first.act is Act.QUESTION else next(put, first)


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
