"""What kind of question was asked, and which of its words are the topic."""

from collections.abc import Callable, Sequence

from memory.language.text import WORD
from memory.query.anchor import Intent
from writer.annotator import cues
from writer.annotator.encoder import Encoded, to_input

TOPIC_ABOVE = 0.3  # A word too many costs less than a word too few.


def to_intent(question: str, encode: Callable[[Sequence[str]], list[Encoded]]) -> Intent:
    [encoded] = encode([question])
    topical = dict(
        zip((start for start, _ in encoded.offsets), encoded.words[:, cues.TOPIC_WORD], strict=True)
    )
    # The encoder sees links and emoji changed, and not a very long question's end. What it missed is kept.
    asking, at = set(), 0
    for word in WORD.finditer(to_input(question)):
        if (found := question.find(word[0], at)) >= 0 and word[0] != "link":
            at = found + len(word[0])
            if topical.get(word.start(), 1) < TOPIC_ABOVE:
                asking.add(found)
    topic = [word.span() for word in WORD.finditer(question) if word.start() not in asking]
    return Intent(
        bool(encoded.cues[cues.SURVEY.start] > 0), bool(encoded.cues[cues.ONE_VIEW.start] > 0), topic
    )
