"""When a model's wording cannot be trusted, a record holds the speaker's own words instead."""

import re
from collections.abc import Iterable, Sequence

from memory.language.speech import sentences
from memory.language.text import name_key, shorten, stems, words
from memory.writing.job import Item, Passage

# A small model's wrong notes are mostly ones that surprised it, by more than this many nats in all.
MOST_DOUBT = 6.5
TERSE = 4  # Content words.
LONGEST_QUOTE = 230
LONGEST_TOPIC = 130
_POINTER = re.compile(r"\b(it|its|that|this|them|they|those|he|she|him|her)\b", re.IGNORECASE)
_DANGLES = re.compile(
    r"(\S+[:,] )?(he|she|it|that|and|but|since|because|even though|yes|yeah)\b", re.IGNORECASE
)
_SIDES_WITH = (
    r"(^|\b(i'?m|am|agreed?|siding|side|also|totally|fully) )with {0}\b|\b(same as|second(ing)?|ditto) {0}\b"
    r"|\b1 (to )?{0}\b|\b(what|as|like) {0} (said|says)\b|\b{0} (is |was )?right\b"
)


def borrows_a_view(said: str, names: Iterable[str]) -> bool:
    """Whether it sides with one of these people. Which side that is, only their message shows."""
    spellings = {re.escape(one) for key in map(name_key, names) for one in (key, *key.split()[:1])}
    pattern = _SIDES_WITH.format(f"({'|'.join(spellings)})")
    return bool(spellings) and re.search(pattern, " ".join(words(said))) is not None


def points_back(said: str) -> bool:
    return _POINTER.search(said) is not None


def quotation(item: Item, context: Sequence[Passage], attempt: str) -> str | None:
    """The message, and what it answers. `attempt` is the model's wording, which shows what part matters."""
    passage = item.passage
    said = _whole_sentences(passage.said, attempt, LONGEST_QUOTE)
    if said is None:
        return None  # A sentence cut short could say the opposite.
    terse = len(stems(said)) <= TERSE
    if terse and item.parents and not passage.message.thread:
        context = context[-1:]  # "+1" to an objection must not stand beside the proposal.
    # With no parent, the message before may belong to another conversation.
    follows = bool(passage.message.thread or item.parents) or terse
    answered = [one for one in context if len(stems(one.said)) > 2 and (follows or _shared(one.said, said))]
    if not answered:
        return None if _DANGLES.match(said) else f"“{said}”"
    # A thread's first message names its topic.
    topic = (
        answered[0]
        if passage.message.thread
        else max(answered[::-1], key=lambda one: _shared(one.said, attempt))
    )
    excerpt = _whole_sentences(topic.said, attempt, LONGEST_TOPIC) or shorten(topic.said, LONGEST_TOPIC)
    return f"“{said}”, after {topic.message.speaker}'s “{excerpt}”"


def _shared(first: str, second: str) -> int:
    return len(stems(first) & stems(second))


def _whole_sentences(text: str, attempt: str, length: int) -> str | None:
    if len(text) <= length:
        return text
    parts = sentences(text)[:40]
    runs = [
        "…" * bool(start) + " ".join(parts[start:end]) + " …" * (end < len(parts))
        for start in range(len(parts))
        for end in range(start + 1, len(parts) + 1)
    ]
    fitting = [run for run in runs if len(run) <= length and len(stems(run)) > 2]
    return max(fitting, key=lambda run: (_shared(run, attempt), len(run)), default=None)
