"""A question and its candidates as the reader sees them, in training and in serving.

The reader is not told who wrote a message. It judges whether the message answers the question for whoever
wrote it, so a better answer from someone else shows that the question names the wrong person.
"""

import re
from collections.abc import Sequence

from memory.query.anchor import Anchor
from memory.query.naming import namings
from memory.query.pool import Pool
from memory.speech import own_words, sentences
from memory.text import one_line, shorten
from memory.types import Message, Person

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
        parents = [pool.messages[id_] for id_ in (message.reply_to, message.thread) if id_ in pool.messages]
        if parents:
            context = " ".join(f"# {shorten(said(one), LONGEST_CONTEXT)}" for one in dict.fromkeys(parents))
        else:
            previous = pool.previous.get(message.seq)
            context = f"~ {_ending(said(previous))}" if previous else ""
        passages.append(f"{shorten(said(message), LONGEST_MESSAGE)} {context}")
    return passages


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
