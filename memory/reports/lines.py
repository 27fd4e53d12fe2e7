"""The lines and small phrases that reports are set in."""

from collections.abc import Sequence

from memory.query.answer import Line, Span, Style

MOST_NAMES = 8


def lead(*spans: Span) -> Line:
    return Line(spans, style=Style.LEAD)


def bullet(*spans: Span, label: str = "") -> Line:
    return Line(spans, label, Style.BULLET)


def aside(*spans: Span) -> Line:
    return Line(spans, style=Style.ASIDE)


def section(heading: str, bullets: Sequence[Line]) -> list[Line]:
    return [Line((), heading, Style.HEADING), *bullets] if bullets else []


def listed(names: Sequence[str], last: str = "and") -> str:
    if len(names) > MOST_NAMES + 1:
        names = [*names[:MOST_NAMES], f"{len(names) - MOST_NAMES:,} others"]
    return f" {last} ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def counted(count: int, one: str, several: str = "") -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"
