"""Who disagrees, who agrees, who has not spoken, and why the team decided as it did."""

from collections.abc import Sequence

from memory.chat.excerpts import LONGEST_QUOTE
from memory.digest.disputes import is_open
from memory.discussions.labels import LIKELY, Act, Annotation, Backing, Matter, Part
from memory.discussions.outline import sides_of
from memory.query.answer import Answer, Line, Span
from memory.query.separate import separate
from memory.reports.counting import reaction_vote
from memory.reports.finding import lacked, matter_meant
from memory.reports.lines import aside, bullet, lead, listed, section
from memory.reports.outline import opener
from memory.reports.report import MOST_LINES, Report, in_order
from memory.reports.stands import corrections, stands, view_of
from memory.reports.unsettled import unsettled
from memory.reports.votes import to_answer
from memory.types import Message

SURE, PERHAPS = 0.7, 0.35  # The probability that someone is on a side, to be named so, and to be quoted.
MOST_UNSURE, MOST_REASONS, MOST_DISSENT, MOST_STANDS = 4, 4, 3, 6
A_REASON = 0.1
SAYS_WHY = 5  # Words, at the least.


def dissent(report: Report) -> Answer | None:
    return _one_side(report, agrees=False)


def agreement(report: Report) -> Answer | None:
    return _one_side(report, agrees=True)


def _one_side(report: Report, *, agrees: bool) -> Answer | None:
    """Those for or against someone whom the question names, or else what it names, or else the decision."""
    if not (matter := matter_meant(report)):
        anchor = report.anchor  # "Where do we disagree?" means any matter.
        return None if agrees or anchor.topic or anchor.named or anchor.thread else unsettled(report)
    if not report.anchor.people and (vote := reaction_vote(report, matter)):
        return to_answer(report, matter, vote)
    backing, whom = _backing(report, matter, report.anchor.topic, report.decision(matter)), ""
    raised = opener(report, matter)
    context = report.decided(matter) or ([report.said(raised, "On ")] if raised else [])
    for person in report.anchor.people[:1]:
        if not (theirs := next((one for one in backing if one.message.person == person.id), None)):
            return None
        backing, whom = _beside(report, matter, theirs, backing), f" with {person.name}"
        context = [Span("Compared with:"), *view_of(report, matter, theirs)]
    if not backing:
        return None
    chance = {view: one.backs if agrees else one.opposes for view, one in backing.items()}
    sure, unsure = _named(report, chance)
    verb = "agree" if agrees else "disagree"
    if sure:
        first = (
            f"{listed([one.message.speaker for one in sure])} seem{'s' * (len(sure) == 1)} to {verb}{whom}."
        )
    else:
        first = (
            f"I can't tell for sure who {verb}s{whom}." if unsure else f"I found nobody who {verb}s{whom}."
        )
    last = section("Less clear", _views(report, matter, unsure[:MOST_UNSURE]) + corrections(report, matter))
    last += [aside(*context)] * bool(context)
    shown = in_order(report.best(matter, Part.KEY, sure)[: MOST_LINES - 1 - len(last)])
    return report.answer([lead(Span(first)), *_views(report, matter, shown), *last])


def reasons(report: Report) -> Answer | None:
    """Why one person thinks as they do is their own words, which the ordinary answer gives."""
    if report.anchor.people and not report.anchor.group:
        return None
    if not (matter := matter_meant(report)):
        return None
    decision, decided = report.decision(matter), report.decided(matter)
    picked = _picked_reason(report)
    reason = next((one for one in matter.annotations if picked and one.message.id == picked.id), None)
    if picked and not (decision and reason):  # It asks the cause of something else than this decision.
        return None
    if not decision and is_open(matter, report.notebook):
        if lacked(report, matter):  # The asker knows of a decision, so this may be some other matter.
            return None
        sides = section("Where people stand", stands(report, matter, MOST_STANDS))
        return report.answer([lead(Span("I found no decision on that.")), *sides]) if sides else None
    if not decision and (decision := report.decision(matter, presumed=True)) and report.may_show(decision):
        decided = [report.said(decision, "Nearest to a decision: ", LONGEST_QUOTE)]
    if not decision or not decided:
        return None
    views = report.views(matter)
    backs = dict(zip(views, report.annotator.backing(views, "", decision), strict=True))
    given = [
        one
        for one in report.best(matter, Part.REASON)
        if all(one.message.id not in span.from_ids for span in decided)
        and matter.parts[Part.REASON][one] >= A_REASON
        and (backs[one].backs >= backs[one].opposes if one in backs else not one.is_view)
        and one.act not in (Act.DECISION, Act.QUESTION, Act.COMMITMENT, Act.REMARK)
        and len(report.words_of(one.message).split()) >= SAYS_WHY
    ][:MOST_REASONS]
    # A view that may be on the other side is no reason to lead with.
    first = next((one for one in given if one not in backs or backs[one].backs >= LIKELY), None)
    if reason and report.may_show(reason) and all(reason.message.id not in one.from_ids for one in decided):
        opposed = reason in backs and backs[reason].opposes >= LIKELY
        first = first if opposed else reason
    why = [report.said(first, "Behind it: ", LONGEST_QUOTE)] if first else []
    against, _ = _named(
        report, {view: one.opposes for view, one in _backing(report, matter, "", decision).items()}
    )
    against = in_order(report.best(matter, Part.KEY, against)[:MOST_DISSENT])
    return report.answer(
        [
            lead(*decided, *why),
            *section("Also said", [bullet(report.said(one)) for one in in_order(given) if one is not first]),
            *section("Against", _views(report, matter, against)),
        ]
    )


def _picked_reason(report: Report) -> Message | None:
    """The message that surely answers the question as it was put."""
    found = separate(report.memory, report.audience, report.anchor, report.ranking)
    is_answered = found.was_read and found.holds_an_answer
    return next((one.message for one in found.candidates if is_answered and one.relevance >= LIKELY), None)


def silent(report: Report) -> Answer | None:
    if not (matter := matter_meant(report)):
        return None
    spoke = {one.message.person: one for one in report.best(matter, Part.KEY)[::-1]}
    if not spoke:
        return None
    memory, views = report.memory, report.views(matter)
    # Whoever's view cannot be shown has still given it.
    voiced = {one.message.person for one in (*views, *filter(None, [report.decision(matter)]))}
    voiced |= {one.person for one in report.stated(matter)}
    reacted = memory.messages.reactions(report.audience, (one.message.id for one in matter.annotations))
    channels = frozenset(one.message.channel for one in matter.annotations)
    people = memory.roster.brief(
        memory.roster.speakers(channels).union(*map(memory.roster.members, channels))
    )
    quiet = {one.id: one.name for one in people if one.id not in voiced}
    only_reacted = {person for _, person, _ in reacted if person in quiet and person not in spoke}
    nothing = sorted(name for id_, name in quiet.items() if id_ not in spoke and id_ not in only_reacted)
    viewless = in_order(spoke[id_] for id_ in quiet if id_ in spoke)
    first = [f"Nothing found from {listed(nothing, 'or')}."] if nothing else []
    if viewless:
        first.append(f"{listed([one.message.speaker for one in viewless])} spoke of it, but I found no view.")
    if only_reacted:
        first.append(f"{listed(sorted(quiet[one] for one in only_reacted))} only reacted.")
    latest = list({one.message.person: one.message for one in views if report.may_show(one)}.values())
    return report.answer(
        [
            lead(Span(" ".join(first) or "Everyone has weighed in.")),
            *(bullet(report.said(one)) for one in viewless[: MOST_LINES // 2]),
            *[aside(Span("Gave a view:"), *report.names(latest))] * bool(latest),
        ]
    )


def _backing(
    report: Report, matter: Matter, topic: str, decision: Annotation | None
) -> dict[Annotation, Backing]:
    """For each person's latest view, oldest first."""
    views = report.views(matter)
    backs = dict(zip(views, report.annotator.backing(views, topic, decision), strict=True))
    latest = in_order({one.message.person: one for one in views}.values())
    return {
        one: backs[one] for one in latest if report.may_show(one) and not report.notebook.is_outdated(one)
    }


def _named(report: Report, chance: dict[Annotation, float]) -> tuple[list[Annotation], list[Annotation]]:
    """Those who are surely on the matter and on that side, and then the doubtful, the likeliest first."""
    sure = [view for view in chance if chance[view] >= SURE and report.bearing.get(view, 1) >= LIKELY]
    unsure = (view for view in chance if chance[view] >= PERHAPS and view not in sure)
    return sure, sorted(unsure, key=lambda view: -chance[view])


def _beside(
    report: Report, matter: Matter, theirs: Annotation, backing: dict[Annotation, Backing]
) -> dict[Annotation, Backing]:
    """How each of the others stands to this view."""
    side_of = {view: side for side in sides_of(report.annotator, report.views(matter)) for view in side.views}
    own = backing[theirs]

    def towards(view: Annotation) -> Backing:
        if view in side_of and theirs in side_of:
            return Backing(
                float(side_of[view] is side_of[theirs]), float(side_of[view] is not side_of[theirs])
            )
        one = backing[view]  # Two who oppose one thing may each want another.
        return Backing(
            one.backs * own.backs + one.opposes * own.opposes / 2,
            one.backs * own.opposes + one.opposes * own.backs,
        )

    return {view: towards(view) for view in backing if view is not theirs}


def _views(report: Report, matter: Matter, views: Sequence[Annotation]) -> list[Line]:
    return [bullet(*view_of(report, matter, one)) for one in views]
