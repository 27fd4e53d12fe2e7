"""One matter's summary: its outcome, what was raised, who stands where, what happened, and who does what."""

from memory.chat.excerpts import LONGEST_QUOTE
from memory.digest.disputes import is_open
from memory.discussions.labels import Act, Annotation, Matter, Part
from memory.query.answer import Answer, Line, Span
from memory.reports.changes import changes
from memory.reports.finding import matter_meant
from memory.reports.outline import opener, upshot
from memory.reports.report import MOST_LINES, Report, bullet, in_order, lead, section
from memory.reports.stands import stands
from memory.reports.votes import reacted

MOST_STANDS = 5
MOST_EVENTS = 8
WORTH_TELLING = 0.07  # The probability that a message belongs in the summary.


def summary(report: Report) -> Answer | None:
    """With no topic and no thread, it is the news that is wanted."""
    anchor = report.anchor
    if not anchor.topic and not anchor.thread:
        return changes(report)
    matter = matter_meant(report)
    lines = _lines(report, matter) if matter else []
    return report.answer(lines) if lines else None


def _lines(report: Report, matter: Matter) -> list[Line]:
    if not (raised := opener(report, matter)):
        return []
    key = [
        one for one in report.best(matter, Part.KEY) if report.chance(matter, Part.KEY, one) >= WORTH_TELLING
    ]
    first, outcome = _outcome(report, matter, key or [raised])
    told = [raised, outcome]
    lines = [first, *section("Raised", [bullet(report.said(raised))] * (raised is not outcome))]
    voices = {one.message.person for one in report.views(matter)}
    views = stands(report, matter, MOST_STANDS, told) if len(voices) > 1 else []
    views = section("Where people stand", reacted(report, matter) + views)
    room = min(MOST_EVENTS, MOST_LINES - len(lines) - len(views) - 1)
    cited = {id_ for line in (*lines, *views) for id_ in line.from_ids}
    held = report.views(matter) if views else []
    events = [one for one in key if one.message.id not in cited and one not in held][:room]
    return lines + section("What happened", [bullet(report.said(one)) for one in in_order(events)]) + views


def _outcome(report: Report, matter: Matter, key: list[Annotation]) -> tuple[Line, Annotation]:
    decision = report.decision(matter)
    if decision and (decided := report.decided(matter)):
        return lead(*decided), decision
    if not decision and is_open(matter, report.notebook):
        last = in_order([one for one in key if one.act is not Act.HEARSAY] or key)[-1]
        return lead(Span("It looks open."), report.said(last, "Latest: ", LONGEST_QUOTE)), last
    last = upshot(report, matter, key) or key[0]
    return lead(report.said(last, "In short: ", LONGEST_QUOTE)), last
