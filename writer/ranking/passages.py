"""A question and its candidates as the reader sees them, in training and in serving.

The reader is not told who wrote a message. It judges whether the message answers the question for whoever
wrote it, so a better answer from someone else shows that the question names the wrong person.
"""

from collections.abc import Sequence

from memory.language.passages import LONG, to_line
from memory.language.speech import own_words, passed_on, sentences
from memory.language.text import one_line, shorten
from memory.query.anchor import Anchor
from memory.types import Message, Person
from writer.annotator.encoder import to_input
from writer.ranking.features import Matched
from writer.ranking.naming import namings

_STAND_INS = ("john", "mary", "paul")  # So that the reader learns nothing about any one name.
LONGEST_QUESTION = 220
LONGEST_MESSAGE = LONG
LONGEST_CONTEXT = 110


def to_query(anchor: Anchor) -> str:
    return shorten(_masked(anchor.question, anchor.named, addressed_too=True), LONGEST_QUESTION)


def to_passages(matched: Matched, rows: Sequence[int]) -> list[str]:
    gathered, by_id = matched.gathered, matched.pool.messages
    by_seq = {one.seq: one for one in gathered.messages}

    def said(message: Message) -> str:
        text = message.text[: 4 * LONGEST_MESSAGE]
        own = to_line(text, with_code=True) if message.whole else own_words(text)
        return _masked(to_input(own or passed_on(text)), matched.anchor.named)

    passages = []
    for row in rows:
        message = gathered.messages[row]
        if parents := [
            by_id[id_] for id_ in dict.fromkeys((message.reply_to, message.thread)) if id_ in by_id
        ]:
            context = " ".join(f"# {shorten(said(one), LONGEST_CONTEXT)}" for one in parents)
        else:
            answered = by_seq.get(gathered.labels[row].parent or 0)
            context = f"~ {_ending(said(answered))}" if answered else ""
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
