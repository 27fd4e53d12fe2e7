"""A question and its candidates as the reader sees them, in training and in serving.

The reader is not told who wrote a message. It judges whether the message answers the question for whoever
wrote it, so a better answer from someone else shows that the question names the wrong person.
"""

import re
from collections.abc import Sequence

from memory.language.speech import own_words, sentences
from memory.language.text import one_line, shorten
from memory.query.anchor import Anchor
from memory.query.naming import namings
from memory.query.pool import Pool
from memory.types import Message, Person
from memory.writing.job import Item, Passage

_STAND_INS = ("john", "mary", "paul")  # So that the reader learns nothing about any one name.
_LINK = re.compile(r"https?://\S+")
LONGEST_QUESTION = 220
LONGEST_MESSAGE = 420
LONGEST_CONTEXT = 110


def to_query(anchor: Anchor) -> str:
    if anchor.everyone:
        return f"opinion on {_masked(anchor.topic, anchor.named)}"
    return shorten(_masked(anchor.question, anchor.named, addressed_too=True), LONGEST_QUESTION)


def to_passages(anchor: Anchor, pool: Pool, messages: Sequence[Message]) -> list[str]:
    def said(message: Message) -> str:
        return _masked(_LINK.sub("link", own_words(message.text[: 4 * LONGEST_MESSAGE])), anchor.named)

    passages = []
    for message in messages:
        if parents := _parents(pool, message):
            context = " ".join(f"# {shorten(said(one), LONGEST_CONTEXT)}" for one in parents)
        else:
            previous = pool.previous.get(message.seq)
            context = f"~ {_ending(said(previous))}" if previous else ""
        passages.append(f"{shorten(said(message), LONGEST_MESSAGE)} {context}")
    return passages


def to_items(pool: Pool, messages: Sequence[Message]) -> list[Item]:
    """The messages as the Writer's filter sees them."""

    def passage(message: Message) -> Passage:
        return Passage(message, own_words(message.text[: 4 * LONGEST_MESSAGE]))

    items = []
    for message in messages:
        previous = pool.previous.get(message.seq)
        parents = tuple(map(passage, _parents(pool, message)[::-1]))
        items.append(Item(passage(message), parents, (passage(previous),) if previous else ()))
    return items


def _parents(pool: Pool, message: Message) -> list[Message]:
    """The message replied to, then the thread's first."""
    ids = dict.fromkeys((message.reply_to, message.thread))
    return [pool.messages[id_] for id_ in ids if id_ in pool.messages]


def _ending(text: str) -> str:
    """A message's last sentences, which are the ones that the next message answers."""
    kept = sentences(text)
    while len(kept) > 1 and sum(map(len, kept)) > LONGEST_CONTEXT:
        del kept[0]
    return shorten(" ".join(kept), LONGEST_CONTEXT)


def _masked(text: str, people: Sequence[Person], *, addressed_too: bool = False) -> str:
    """Replace the names of those asked about. Where they are only greeted, drop them."""
    for person, stand_in in zip(people, _STAND_INS, strict=False):
        for mention, is_about in namings(text, person):
            text = text[: mention.start] + stand_in * (is_about or addressed_too) + text[mention.end :]
    return one_line(text)
