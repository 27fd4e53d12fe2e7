"""Replies that need no search."""

from memory.query.anchor import Anchor
from memory.query.answer import Answer, Line, Style

_EXAMPLES = (
    "What does each person think about the launch date?",
    "Why did we choose Postgres, and who disagreed?",
    "What do I owe? What is still open?",
    "Catch me up. Or, in a thread: tl;dr",
    "Who knows about payroll?",
    "Remember that I am away on Fridays.",
)


def introduction(anchor: Anchor) -> Answer:
    lead = "Hi! I remember who said what in your chat, and link to the messages. You can say:"
    lines = [Line.of(lead, style=Style.LEAD), *(Line.of(one, style=Style.BULLET) for one in _EXAMPLES)]
    return Answer(anchor, report=[*lines, Line.of("/sayso help lists my commands.", style=Style.ASIDE)])


def welcome(anchor: Anchor) -> Answer:
    return Answer(anchor, report=[Line.of("Any time.")])
