"""What "this" is in "where does everyone stand on this?": whatever opened the thread."""

from dataclasses import replace

from memory.audience import Audience
from memory.discussions.labels import Act
from memory.language.speech import own_words
from memory.language.text import content_words, shorten
from memory.query.anchor import Anchor
from memory.store import Memory

LONGEST_TOPIC = 160
MOST_REPLIES = 200


def with_thread_topic(memory: Memory, audience: Audience, anchor: Anchor) -> Anchor:
    """A message that has no thread stands for its discussion."""
    if anchor.topic or not (anchor.thread and (anchor.everyone or anchor.view)):
        return anchor
    said = [*memory.messages.get(audience, [anchor.thread]).values()]
    replies = memory.messages.in_thread(audience, anchor.thread, MOST_REPLIES)
    if not replies:
        discussions = [one.discussion for one in memory.annotations.of(said).values()]
        kin = [
            one
            for one in memory.annotations.in_discussions(audience, discussions)
            if one.act is not Act.REMARK
        ]
        said = sorted((one.message for one in kin), key=lambda one: one.order) or said
    texts = (own_words(one.text) for one in (*said, *replies) if not one.sensitive)
    topic = shorten(next(filter(content_words, texts), ""), LONGEST_TOPIC)
    return replace(anchor, topic=topic, thread=anchor.thread if replies else None)
