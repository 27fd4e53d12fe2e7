"""The numbers that are kept of each message, so that it is never encoded twice."""

import numpy as np

from memory.language.text import WORD
from memory.types import Vectors
from writer.annotator import cues
from writer.annotator.encoder import Encoded, to_input

# BACKED and REJECTED hold where a phrase starts and ends, and its probability. LEANING and SIDED are logits,
# read in context: that it backs what was proposed, and that it takes any side at all.
CUES, BACKED, REJECTED, LEANING, SIDED, _REST = cues.consecutive(cues.CUES, 3, 3, 1, 1, 0)
TOPIC = slice(_REST.start, None)
SAME_PHRASE = 0.6  # Of its likeliest token's probability.


def to_state(encoded: Encoded) -> Vectors:
    phrases = [_likeliest_phrase(encoded, kind) for kind in (cues.BACKED_WORD, cues.REJECTED_WORD)]
    return np.concatenate([encoded.cues, *phrases, [0, 0], encoded.topic]).astype(np.float32)


def phrase_at(text: str, place: Vectors) -> str:
    """The whole words that BACKED or REJECTED points at."""
    text = to_input(text)
    spans = [word.span() for word in WORD.finditer(text) if word.end() > place[0] and word.start() < place[1]]
    return text[spans[0][0] : spans[-1][1]] if spans else ""


def _likeliest_phrase(encoded: Encoded, kind: int) -> list[float]:
    each = encoded.words[:, kind].tolist()
    if not each:
        return [0, 0, 0]
    best = max(each)
    first = last = each.index(best)
    while first and each[first - 1] >= SAME_PHRASE * best:
        first -= 1
    while last + 1 < len(each) and each[last + 1] >= SAME_PHRASE * best:
        last += 1
    return [encoded.offsets[first][0], encoded.offsets[last][1], best]
