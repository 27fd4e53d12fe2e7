"""A question's likeliest messages as the picker sees them, in training and in serving."""

from collections.abc import Iterable, Sequence

from memory.language.passages import LONG
from memory.language.text import shorten
from writer.annotator.encoder import to_input
from writer.ranking.gathered import Gathered

MOST_CHARACTERS = 1700  # With the question, these nearly always fit the picker's tokens.
FOLLOWS, STANDS_APART = "+", "#"


def to_page(gathered: Gathered, likeliest: Iterable[int], most: int) -> list[int]:
    """The rows that there is room for, oldest first."""
    rows, room = list[int](), MOST_CHARACTERS
    for row in likeliest:
        if len(rows) == most:
            break
        if (length := len(_said(gathered, row))) <= room:
            rows.append(row)
            room -= length
    return sorted(rows)


def to_lines(gathered: Gathered, rows: Sequence[int]) -> list[str]:
    """A mark says whether each takes up the line before it."""
    lines = []
    for before, row in zip([None, *rows], rows, strict=False):
        follows = before is not None and _follows(gathered, row, before)
        lines.append(f"{FOLLOWS if follows else STANDS_APART} {_said(gathered, row)}")
    return lines


def _said(gathered: Gathered, row: int) -> str:
    message = gathered.messages[row]
    return f"{message.speaker}: {shorten(to_input(message.text), LONG)}"


def _follows(gathered: Gathered, row: int, before: int) -> bool:
    labels, earlier = gathered.labels[row], gathered.messages[before]
    beside_it = row - before <= 2 and gathered.discussions[row] == gathered.discussions[before]
    return bool(labels.parent == earlier.seq or gathered.messages[row].reply_to == earlier.id or beside_it)
