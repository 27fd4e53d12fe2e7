"""A record in the speaker's own words, for when the model's wording cannot be trusted."""

from collections.abc import Sequence

from memory.speech import sentences
from memory.text import shorten, stems
from memory.writing.job import Passage

LONGEST_QUOTE = 220
LONGEST_TOPIC = 150


def quotation(said: Passage, context: Sequence[Passage]) -> str | None:
    """The message, and what it answers. None if it is too long to quote whole, since a cut could reverse it."""
    if len(said.said) > LONGEST_QUOTE:
        return None
    answered = [one for one in context if len(stems(one.said)) > 2]
    if not answered:
        return f"“{said.said}”"
    # A thread's first message names its topic.
    topic = answered[0] if said.message.thread else answered[-1]
    return f"“{said.said}”, after {topic.message.speaker}'s “{_excerpt(topic.said)}”"


def _excerpt(text: str) -> str:
    """Drop greetings and asides, which come first and say least, until it fits."""
    parts = sentences(text)
    while len(parts) > 1 and len(" ".join(parts)) > LONGEST_TOPIC and len(stems(parts[0])) < 4:
        parts.pop(0)
    return shorten(" ".join(parts), LONGEST_TOPIC)
