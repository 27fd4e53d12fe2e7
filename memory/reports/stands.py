"""Where people stand on a matter, in few lines."""

from collections.abc import Sequence
from dataclasses import replace

from memory.digest.disputes import held_sides
from memory.discussions.labels import LIKELY, Annotation, Matter, Part
from memory.discussions.outline import Discussion, as_discussion
from memory.query.answer import Line, Span
from memory.query.fixed_words import ENGLISH
from memory.query.survey import side_names
from memory.reports.report import QUOTE, Report, bullet

SAYS_LITTLE = 6  # Words.


def stands(
    report: Report, matter: Matter, most: int, told: Sequence[Annotation] = (), length: int = QUOTE
) -> list[Line]:
    """A line for each side, with one quote and the others' names. Then those whose side is unsure."""
    discussion = as_discussion(matter, report.annotator)
    held = held_sides(discussion, report.notebook)
    unsided = report.best(matter, Part.KEY, held.pop(None, []))
    stored = report.memory.titles.option_names(side.views[0].message.seq for side in held if side)
    sides = [replace(side, name=stored.get(side.views[0].message.seq, side.name)) for side in held if side]
    lines = []
    for name, views in zip(side_names(sides, ENGLISH._replace(with_="")), held.values(), strict=True):
        if views := report.best(matter, Part.KEY, views):
            first = next((one for one in views if one not in told), views[0])
            others = report.names([one.message for one in views if one is not first])
            said = [report.cite(first.message.speaker, first.message)]
            said = said if first in told else view_of(report, discussion, first, length)
            # "(2)" is what tells two nameless sides apart.
            label = "" if name.startswith(" ") else name
            lines.append(bullet(*said, *([Span("Also:")] if others else []), *others, label=label))
    lines += [bullet(*view_of(report, discussion, one, length)) for one in unsided if one not in told]
    return lines[:most]


def view_of(report: Report, discussion: Discussion, latest: Annotation, length: int = QUOTE) -> list[Span]:
    """Someone's latest view. If it says little, the view before it on the same side comes first."""
    *earlier, now = discussion.positions[latest.message.person]
    if earlier and now.side and earlier[-1].side is now.side and latest.reversal < LIKELY:
        fuller = earlier[-1].view
        if _length(latest) < SAYS_LITTLE <= _length(fuller) and report.may_show(fuller):
            later = report.cite(f"and later “{report.words_of(latest.message)}”", latest.message)
            return [report.said(fuller, length=length), later]
    return [report.said(latest, length=length)]


def _length(one: Annotation) -> int:
    return len(one.message.text.split())
