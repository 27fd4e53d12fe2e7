"""A record that holds the speaker's own words, and those that they answer."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from memory.discussions.labels import LIKELY
from memory.language.speech import sentences
from memory.language.text import name_key, shorten, stems, words
from memory.writing.checks import LONGEST_CONTENT
from memory.writing.job import Item, Passage

# A small model's wrong notes are mostly ones that surprised it, by more than this many nats in all.
MOST_DOUBT = 6.5
TERSE = 4  # Content words.
LONGEST_QUOTE = 260
LONGEST_TOPIC, LONGEST_SOLE_TOPIC = 160, 240
_POINTER = re.compile(r"\b(it|its|that|this|them|they|these|those|he|she|him|his|her)\b", re.IGNORECASE)
_DANGLES = re.compile(
    r"(\S+[:,] )?(he|she|it|that|and|but|or|which|otherwise|since|because|even though|yes|yeah)\b",
    re.IGNORECASE,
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


@dataclass(frozen=True)
class Excerpt:
    passage: Passage
    said: str


@dataclass(frozen=True)
class Quote:
    said: str
    context: tuple[Excerpt, ...] = ()  # Oldest first.

    @property
    def text(self) -> str:
        shown = [f"{one.passage.message.speaker}'s “{one.said}”" for one in reversed(self.context)]
        return f"“{self.said}”, after {', on '.join(shown)}" if shown else f"“{self.said}”"

    @property
    def passages(self) -> tuple[Passage, ...]:
        return tuple(one.passage for one in self.context)


def pointers(said: str) -> int:
    return len(_POINTER.findall(said))


def dangles(said: str) -> bool:
    """Whether it starts by carrying on from something else."""
    return _DANGLES.match(said) is not None


def quotes(item: Item, attempt: str = "") -> list[Quote]:
    """Each way to quote a labelled message: alone, with what it answers, and with its matter's opening.

    `attempt` is a model's wording, which shows what part matters.
    """
    said = _whole_sentences(item.passage.said, attempt, LONGEST_QUOTE)
    if said is None:
        return []  # A sentence cut short could say the opposite.
    parents = tuple(one for one in item.parents if one.said)
    contexts = [(), parents[-1:], parents]
    # "+1" to an objection must not stand beside the proposal.
    if len(stems(said)) > TERSE and item.labels and abs(item.labels.agreement) < LIKELY:
        contexts.append(parents[:1])
    found = (_with_context(said, context, attempt or said) for context in dict.fromkeys(contexts))
    return [one for one in found if len(one.text) <= LONGEST_CONTENT]


def unlabelled_quote(item: Item, context: Sequence[Passage], attempt: str) -> Quote | None:
    """With no labels to say what it answers, shared words must."""
    said = _whole_sentences(item.passage.said, attempt, LONGEST_QUOTE)
    if said is None:
        return None
    terse, thread = len(stems(said)) <= TERSE, item.message.thread
    if terse and item.parents and not thread:
        context = context[-1:]
    # With no parent, the message before may belong to another conversation.
    follows = bool(thread or item.parents) or terse
    answered = [one for one in context if len(stems(one.said)) > 2 and (follows or _shared(one.said, said))]
    if not answered:
        return None if dangles(said) else Quote(said)
    # A thread's first message names its topic.
    topic = answered[0] if thread else max(answered[::-1], key=lambda one: _shared(one.said, attempt or said))
    return _with_context(said, [topic], attempt or said)


def _with_context(said: str, context: Sequence[Passage], about: str) -> Quote:
    # A short reply leans on its context most, and has room for more of it.
    length = LONGEST_SOLE_TOPIC if len(context) == 1 and len(said) <= LONGEST_TOPIC else LONGEST_TOPIC
    excerpts = (
        Excerpt(one, _whole_sentences(one.said, about, length) or shorten(one.said, length))
        for one in context
    )
    return Quote(said, tuple(excerpts))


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
    # Later sentences lean on the first ones.
    return max(fitting, key=lambda run: (_shared(run, attempt), run[0] != "…", len(run)), default=None)
