"""How a matter began and ended, and what to call it."""

from collections.abc import Sequence

from memory.discussions.labels import Act, Annotation, Matter, Part
from memory.reports.report import MAY_REVISE_IT, Report, in_order

OPENS_SHARE = 0.4  # Of the likeliest of its first messages to belong in a summary.
FIRST_FEW = 3
STANDS_ALONE = 4  # Words.
NEWS = (Act.FACT, Act.DONE, Act.DECISION)


def opener(report: Report, matter: Matter) -> Annotation | None:
    """A greeting or a stray may have come before it."""
    shown = [one for one in matter.annotations if report.may_show(one)]
    first, key = (
        [one for one in shown if one.act is not Act.REMARK][:FIRST_FEW] or shown[:1],
        matter.parts[Part.KEY],
    )
    return next((one for one in first if key[one] >= OPENS_SHARE * max(map(key.__getitem__, first))), None)


def upshot(report: Report, matter: Matter, among: Sequence[Annotation]) -> Annotation | None:
    """The news that tells most, with later news counting for more."""
    news = in_order(
        one for one in among if one.act in NEWS or report.chance(matter, Part.DECISION, one) >= MAY_REVISE_IT
    )
    news = [one for one in news if len(one.message.text.split()) >= STANDS_ALONE]
    weights = {one: report.chance(matter, Part.KEY, one) * (at + 1) for at, one in enumerate(news)}
    return max(weights, key=weights.__getitem__, default=None)


def title(report: Report, one: Annotation) -> str:
    """The Writer's, for the discussion that a message is in, if it has given one."""
    return report.memory.titles.title_of(one.discussion) or ""
