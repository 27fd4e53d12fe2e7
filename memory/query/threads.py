"""A question that was asked in a thread, and names no subject of its own, is about that thread."""

from dataclasses import replace

from memory.audience import Audience
from memory.discussions.labels import Act
from memory.language.speech import own_words
from memory.language.text import content_words, language_of, one_line, shorten
from memory.query.anchor import Anchor, Understand
from memory.store import Memory
from memory.types import Message

LONGEST_THREAD = 1000
LONGEST_OPENING = 160  # Characters.


def whole_thread(memory: Memory, audience: Audience, thread: str) -> list[Message]:
    """Oldest first."""
    with memory.db.snapshot():
        first = memory.messages.get(audience, [thread]).values()
        replies = memory.messages.in_thread(audience, thread, LONGEST_THREAD)
    return sorted({*first, *replies}, key=lambda one: one.order)


def with_its_subject(memory: Memory, audience: Audience, anchor: Anchor, understand: Understand) -> Anchor:
    """The subject is whatever opened the thread. A message that has no thread stands for its discussion."""
    said = whole_thread(memory, audience, anchor.thread) if anchor.thread else []
    if len(said) == 1:
        discussions = [one.discussion for one in memory.annotations.of(said).values()]
        kin = memory.annotations.in_discussions(audience, discussions)
        said = (
            sorted((one.message for one in kin if one.act is not Act.REMARK), key=lambda one: one.order)
            or said
        )
        anchor = replace(anchor, thread=None)
    texts = (shorten(own_words(one.text), LONGEST_OPENING) for one in said if not one.sensitive)
    if not (opening := next(filter(content_words, texts), "")):
        return anchor
    if anchor.everyone or anchor.view:
        return replace(anchor, topic=opening)
    marked = understand(opening).topic if language_of(opening) == "en" else ()
    subject = " ".join([opening[start:end] for start, end in marked] or content_words(opening))
    return replace(
        anchor, question=f"{anchor.question} {subject}", topic=one_line(f"{subject} {anchor.topic}")
    )
