"""Who disagrees, who agrees, who has not spoken, and why the team decided as it did."""

from collections.abc import Sequence
from dataclasses import replace

from memory.chat.excerpts import LONGEST_QUOTE
from memory.discussions.labels import LIKELY, Act, Annotation, Matter, Part
from memory.discussions.outline import as_discussion
from memory.query.answer import Answer, Line, Span
from memory.query.survey import VIEW_ABOVE, asked_about
from memory.reports.finding import matter_meant, surveyed
from memory.reports.outline import opener
from memory.reports.report import MOST_LINES, Report, aside, bullet, in_order, lead, listed, section
from memory.reports.stands import view_of
from memory.reports.votes import reaction_vote, to_answer

SURE = 0.7  # The probability that someone is on a side, for them to be named as on it.
MOST_UNSURE, MOST_REASONS, MOST_DISSENT = 3, 4, 3
A_REASON = 0.15
SAYS_WHY = 5  # Words, at the least.


def dissent(report: Report) -> Answer | None:
    return _one_side(report, agrees=False)


def agreement(report: Report) -> Answer | None:
    return _one_side(report, agrees=True)


def _one_side(report: Report, *, agrees: bool) -> Answer | None:
    """Those for or against someone whom the question names, or else what it names, or else the decision."""
    if not (matter := matter_meant(report)):
        return None
    if not report.anchor.people and (vote := reaction_vote(report, matter)):
        return to_answer(report, matter, vote)
    decision = report.decision(matter)
    backing = _backing(report, matter, report.anchor.topic, decision)
    context = (
        report.decided(decision)
        if decision
        else [report.said(one, "On ") for one in [opener(report, matter)] if one]
    )
    verb, whom = "agree" if agrees else "disagree", ""
    if named := report.anchor.people[:1]:
        if not (theirs := next((one for one in backing if one.message.person == named[0].id), None)):
            return None
        backing, whom, context = (
            _beside(report, matter, theirs, backing),
            f" with {named[0].name}",
            [report.said(theirs)],
        )
    if not backing:
        return None
    chance = {view: backs if agrees else 1 - backs for view, backs in backing.items()}
    sure = [view for view in chance if chance[view] >= SURE]
    unsure = sorted((view for view in chance if 1 - SURE < chance[view] < SURE), key=lambda one: -chance[one])
    if sure:
        names = listed([one.message.speaker for one in sure])
        first = lead(Span(f"{names} {verb}{'s' * (len(sure) == 1)}{whom}."))
    else:
        first = lead(Span(f"I found nobody who {'clearly ' * bool(unsure)}{verb}s{whom}."))
    last = [
        *section("Less clear", _views(report, matter, unsure[:MOST_UNSURE])),
        *[aside(*context)] * bool(context),
    ]
    shown = in_order(report.best(matter, Part.KEY, sure)[: MOST_LINES - 1 - len(last)])
    return report.answer([first, *_views(report, matter, shown), *last])


def reasons(report: Report) -> Answer | None:
    matter = matter_meant(report)
    if not matter or not (decision := report.decision(matter)) or not (decided := report.decided(decision)):
        return None
    views = [one for one in matter.annotations if one.is_view]
    backs = dict(zip(views, report.annotator.backing(views, "", decision), strict=True))
    given = [
        one
        for one in report.best(matter, Part.REASON)
        if one is not decision
        and matter.parts[Part.REASON][one] >= A_REASON
        and backs.get(one, 1) >= LIKELY
        and one.act not in (Act.DECISION, Act.QUESTION, Act.COMMITMENT, Act.REMARK)
        and len(one.message.text.split()) >= SAYS_WHY
    ][:MOST_REASONS]
    why = [
        report.said(one, "Said for it: " if one.is_view else "Behind it: ", LONGEST_QUOTE)
        for one in given[:1]
    ]
    against = [view for view, chance in _backing(report, matter, "", decision).items() if 1 - chance >= SURE]
    against = in_order(report.best(matter, Part.KEY, against)[:MOST_DISSENT])
    return report.answer(
        [
            lead(*decided, *why),
            *section("Also behind it", [bullet(report.said(one)) for one in in_order(given[1:])]),
            *section("Against", _views(report, matter, against)),
        ]
    )


def silent(report: Report) -> Answer | None:
    found = surveyed(report) if report.anchor.topic else None
    if not (matter := matter_meant(report, found)):
        return None
    likely = {one.labels for one in found.candidates if one.view >= VIEW_ABOVE} if found else set()
    views = [one for one in matter.annotations if one.is_view or one in likely]
    # Whoever's view cannot be shown has still given it.
    voiced = {one.message.person for one in (*views, *filter(None, [report.decision(matter)]))}
    reacted = report.memory.messages.reactions(
        report.audience, (one.message.id for one in matter.annotations)
    )
    spoke = {one.message.person: one for one in report.best(matter, Part.KEY)[::-1]}
    if not spoke:
        return None
    channels = frozenset(one.message.channel for one in matter.annotations)
    people = asked_about(
        report.memory, replace(report.audience, here=None), replace(report.anchor, channels=channels)
    )
    people += report.memory.roster.brief(
        {one for channel in channels for one in report.memory.roster.members(channel)}
    )
    quiet = {one.id: one.name for one in people if one.id not in voiced and not one.opted_out}
    only_reacted = sorted(
        {quiet[person] for _, person, _ in reacted if person in quiet and person not in spoke}
    )
    nothing = sorted(name for id_, name in quiet.items() if id_ not in spoke and name not in only_reacted)
    viewless = in_order(spoke[id_] for id_ in quiet if id_ in spoke)[: MOST_LINES // 2]
    first = [f"Nothing found from {listed(nothing, 'or')}."] if nothing else []
    first += [f"{listed(only_reacted)} only reacted."] if only_reacted else []
    first += (
        [f"I found no view from {listed([one.message.speaker for one in viewless], 'or')}."]
        if viewless
        else []
    )
    latest = list({one.message.person: one.message for one in views if report.may_show(one)}.values())
    return report.answer(
        [
            lead(Span(" ".join(first) or "Everyone has weighed in.")),
            *section("Spoke of it", [bullet(report.said(one)) for one in viewless]),
            *[aside(Span("Gave a view:"), *report.names(latest))] * bool(latest),
        ]
    )


def _backing(
    report: Report, matter: Matter, topic: str, decision: Annotation | None
) -> dict[Annotation, float]:
    """For each person's latest view, oldest first."""
    views = [one for one in matter.annotations if one.is_view]
    backs = dict(zip(views, report.annotator.backing(views, topic, decision), strict=True))
    latest = in_order({one.message.person: one for one in views}.values())
    return {
        one: backs[one] for one in latest if report.may_show(one) and not report.notebook.is_outdated(one)
    }


def _beside(
    report: Report, matter: Matter, theirs: Annotation, backing: dict[Annotation, float]
) -> dict[Annotation, float]:
    """The probability that each of the others is on the side of this view."""
    side_of = {view: side for side in as_discussion(matter, report.annotator).sides for view in side.views}

    def chance(view: Annotation) -> float:
        if view in side_of and theirs in side_of:
            return float(side_of[view] is side_of[theirs])
        # Two who are both against a thing may each want something else.
        return backing[view] * backing[theirs] + LIKELY * (1 - backing[view]) * (1 - backing[theirs])

    return {view: chance(view) for view in backing if view is not theirs}


def _views(report: Report, matter: Matter, views: Sequence[Annotation]) -> list[Line]:
    discussion = as_discussion(matter, report.annotator)
    return [bullet(*view_of(report, discussion, one)) for one in views]
