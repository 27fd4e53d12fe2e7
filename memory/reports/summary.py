"""One matter's summary: its outcome, what was raised, who stands where, what happened, and who does what."""

from dataclasses import replace

from memory.chat.excerpts import LONGEST_QUOTE
from memory.digest.disputes import is_open
from memory.discussions.labels import Act, Annotation, Matter, Part
from memory.query.answer import Answer, Line, Span
from memory.reports.changes import changes
from memory.reports.doubts import checked
from memory.reports.finding import fit, matter_meant
from memory.reports.lines import bullet, lead, section
from memory.reports.outline import STANDS_ALONE, opener, upshot
from memory.reports.report import MOST_LINES, Report, in_order
from memory.reports.stands import stands
from memory.reports.votes import reacted
from memory.tasks.task import Doubt, Status

MOST_STANDS, MOST_TASKS = 6, 3
MOST_EVENTS = 8
SURELY_ON_IT, SURE_REMARK = 0.7, 0.8
WORTH_TELLING = 0.07  # The probability that a message belongs in the summary.


def summary(report: Report) -> Answer | None:
    """With no topic and no thread, it is the news of this channel that is wanted."""
    anchor, matter, here = report.anchor, matter_meant(report), report.audience.here
    if not anchor.topic and not matter:
        channels = anchor.channels or (frozenset({here}) if here else None)
        return changes(replace(report, anchor=replace(anchor, channels=channels)))
    lines = _lines(report, matter) if matter else []
    return report.answer(lines) if lines else None


def _lines(report: Report, matter: Matter) -> list[Line]:
    core = _core(report, matter)
    if not (raised := opener(report, core) or opener(report, matter)):
        return []
    key = [
        one for one in report.best(matter, Part.KEY) if report.chance(matter, Part.KEY, one) >= WORTH_TELLING
    ]
    key = [one for one in key if one.probability(Act.REMARK) < SURE_REMARK and _tells_something(one)]
    sure = set(core.annotations)
    first, outcome = _outcome(report, matter, [one for one in key if one in sure] or [raised])
    lines = [first, *section("Raised", [bullet(report.said(raised))] * (raised is not outcome))]
    held = set(report.views(matter))
    is_debated = len({one.message.person for one in held}) > 1
    views = stands(report, matter, MOST_STANDS, [raised, outcome]) if is_debated else []
    last = section("Where people stand", reacted(report, matter) + views)
    tasks = report.memory.tasks.in_messages(report.audience, (one.message.seq for one in core.annotations))
    tasks = [one for one in checked(report.memory, report.audience, tasks) if one.doubt is not Doubt.MEANT]
    tasks.sort(key=lambda one: (one.status is not Status.OPEN, -one.messages[-1].ts))
    last += section("Who does what", list(map(report.task_line, tasks[:MOST_TASKS])))
    cited = {id_ for line in (*lines, *last) for id_ in line.from_ids}
    events = [one for one in key if one.message.id not in cited and not (views and one in held)]
    events = in_order(events[: max(min(MOST_EVENTS, MOST_LINES - len(lines) - len(last) - 2), 0)])
    happened = [bullet(report.said(one)) for one in events if one in sure]
    related = [bullet(report.said(one)) for one in events if one not in sure]
    return [*lines, *section("What happened", happened), *last, *section("Perhaps related", related)]


def _core(report: Report, matter: Matter) -> Matter:
    """A topic's words can fit two matters. The better fit is the story, with what is surely part of it."""
    if not report.bearing:
        return matter
    parts = report.annotator.matters(matter.annotations)
    main = max(parts, key=lambda part: fit(report, part)).annotations
    channels = {one.message.channel for one in main}
    sure = (
        one
        for one in matter.annotations
        if report.bearing[one] >= SURELY_ON_IT and one.message.channel in channels
    )
    return replace(matter, annotations=in_order({*main, *sure}))


def _tells_something(one: Annotation) -> bool:
    """ "On it" and "three weeks" mean nothing away from what they answer."""
    return len(one.message.text.split()) >= STANDS_ALONE or one.act in (Act.DONE, Act.DECISION)


def _outcome(report: Report, matter: Matter, key: list[Annotation]) -> tuple[Line, Annotation]:
    decision = report.decision(matter)
    if decision and (decided := report.decided(matter)):
        # A decision along the way is not how the story ended.
        told = {id_ for span in decided for id_ in span.from_ids}
        done = [one for one in in_order(key) if one.act is Act.DONE and one.message.id not in told]
        since = [
            report.said(one, "Since: ") for one in done[-1:] if one.message.order > decision.message.order
        ]
        return lead(*decided, *since), decision
    is_undecided = not decision and is_open(matter, report.notebook)
    if not is_undecided and (news := upshot(report, matter, key)):
        return lead(report.said(news, "In short: ", LONGEST_QUOTE)), news
    last = in_order([one for one in key if one.act is not Act.HEARSAY] or key)[-1]
    state = [Span("It looks open.")] if is_undecided else []
    return lead(*state, report.said(last, "Latest: ", LONGEST_QUOTE)), last
