"""Where people stand on a matter, in few lines."""

from collections.abc import Sequence
from dataclasses import replace

from memory.digest.disputes import held_sides
from memory.digest.minds import MAY_REVERSE
from memory.discussions.labels import Annotation, Matter, Part, Side
from memory.discussions.outline import as_discussion
from memory.language.text import stems
from memory.query.answer import Line, Span
from memory.query.fixed_words import ENGLISH
from memory.query.survey import side_names
from memory.reports.lines import bullet
from memory.reports.report import QUOTE, SHORT_QUOTE, Report

SAYS_LITTLE = 6  # Words.
TELLS_MORE = 0.35  # The probability that an earlier view belongs in a summary.
MOST_CORRECTIONS = 3


def stands(
    report: Report, matter: Matter, most: int, told: Sequence[Annotation] = (), length: int = QUOTE
) -> list[Line]:
    """A line for each side, with one quote and the others' names. Then those whose side is unsure."""
    if not (views := report.views(matter)):
        return corrections(report, matter)[:most]
    held = held_sides(as_discussion(replace(matter, annotations=views), report.annotator), report.notebook)
    moved = [one for side, theirs in held.items() for one in theirs if side and _may_have_left(one, side)]
    unsided = report.best(matter, Part.KEY, held.pop(None, []) + moved)
    stored = report.memory.titles.option_names(side.views[0].message.seq for side in held if side)
    sides = [
        replace(side, name=stored.get(side.views[0].message.seq) or _name(report, side))
        for side in held
        if side
    ]
    lines = []
    for name, theirs in zip(side_names(sides, ENGLISH._replace(with_="")), held.values(), strict=True):
        if theirs := report.best(matter, Part.KEY, (one for one in theirs if one not in moved)):
            first = next((one for one in theirs if one not in told), None)
            said = view_of(report, matter, first, length, told) if first else []
            others = report.names([one.message for one in theirs if one is not first])
            label = "" if name.startswith(" ") else name  # Nameless sides are only numbered.
            if said:
                lines.append(bullet(*said, *[Span("Same side:")] * bool(others), *others, label=label))
            elif label:
                lines.append(bullet(*others, Span("(quoted here already)"), label=label))
    lines += corrections(report, matter)
    unsided = [one for one in unsided if one not in told]
    room = max(most - len(lines), 0)
    label = "Side unclear" * any(line.label for line in lines)
    lines += [bullet(*view_of(report, matter, one, length, told), label=label) for one in unsided[:room]]
    if (lines := lines[:most]) and (rest := report.names([one.message for one in unsided[room:]])):
        lines[-1] = replace(lines[-1], spans=(*lines[-1].spans, Span("· Other views:"), *rest))
    return lines


def corrections(report: Report, matter: Matter) -> list[Line]:
    """What people gave as their views when a reply had them wrong, unless they have spoken since."""
    latest = {one.message.person: one.message.order for one in report.views(matter)}
    stated = {one.person: one for one in report.stated(matter) if one.person not in latest}
    shown = report.memory.messages.get(report.audience, (one.id for one in stated.values())).values()
    lines = [bullet(report.quoted(one, "Corrected: ")) for one in shown if report.may_show_stated(one)]
    return lines[:MOST_CORRECTIONS]


def view_of(
    report: Report, matter: Matter, latest: Annotation, length: int = QUOTE, told: Sequence[Annotation] = ()
) -> list[Span]:
    """Someone's latest view, after an earlier one of theirs if that says more."""
    theirs = (one for one in report.views(matter) if one.message.person == latest.message.person)
    earlier = report.best(
        matter, Part.KEY, (one for one in theirs if one.message.order < latest.message.order)
    )
    for fuller in (one for one in earlier[:1] if one not in told):
        if _length(latest) < SAYS_LITTLE <= _length(fuller) or matter.parts[Part.KEY][fuller] >= TELLS_MORE:
            later = report.cite(f"and later “{report.words_of(latest.message, length)}”", latest.message)
            return [report.said(fuller, length=SHORT_QUOTE), later]
    return [report.said(latest, length=length)]


def _name(report: Report, side: Side) -> str:
    """It is made of its views' words, so it may not come from one that is held back."""
    shown = [one.message.text for one in side.views if report.may_show(one)]
    return side.name if len(shown) == len(side.views) or stems(side.name) <= stems(" ".join(shown)) else ""


def _may_have_left(view: Annotation, side: Side) -> bool:
    """It reads as a change of mind, and yet is on the side that its speaker held before."""
    theirs = (one for one in side.views if one.message.person == view.message.person)
    return view.reversal >= MAY_REVERSE and any(one is not view for one in theirs)


def _length(one: Annotation) -> int:
    return len(one.message.text.split())
