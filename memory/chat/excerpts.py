"""The part of a long message that bears on a question or a search."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from memory.language.passages import GAP, LONGEST_BLOCK, Passages, has_block, is_long, to_line
from memory.language.speech import own_words
from memory.types import Message, Vectors

LONGEST_QUOTE = 240
TELLS_APART = 30  # Characters at either end, which show whether a quote reaches that end of its message.
WORDS_WEIGHT = 0.4  # Beside a cosine.
RIVAL_SHARE = 0.6  # Of the best passage's match, which another needs to be looked at too.


def best_windows(
    split: Passages, cosines: Vectors | None, terms: Mapping[str, float], most: int
) -> list[range]:
    """The best first, and none overlaps another. `cosines` are of the whole and then of each passage."""
    scores = np.array([split.weigh(run, terms) for run in split.runs])
    scores = WORDS_WEIGHT * scores / (sum(terms.values()) or 1)
    if cosines is not None and len(cosines) == len(scores) + 1:  # The embedder can lag behind capture.
        scores += cosines[1:]
    windows: list[range] = []
    for run in np.argsort(-scores, kind="stable")[: 2 * most]:
        if windows and scores[run] <= RIVAL_SHARE * scores.max():
            break
        window = split.window(split.best_piece(split.runs[run], terms))
        if free := [at for at in window if not any(at in one for one in windows)]:
            windows.append(range(free[0], free[-1] + 1))
    return windows[:most]


def to_excerpt(message: Message, cosines: Vectors | None, terms: Mapping[str, float]) -> Message:
    """A short message stays as it is."""
    if not is_long(message.text) or not (split := Passages(message.text)).runs:
        return message
    return excerpt(message, split.text_of(best_windows(split, cosines, terms, 1)[0]))


def excerpt(message: Message, text: str) -> Message:
    return replace(message, text=text, whole=message.whole or message.text)


def to_quote(message: Message, topic: Collection[str], *, with_code: bool) -> str:
    """Its speaker's words on a topic, given as stems. A list, a table or code has more room than prose."""
    is_block = has_block(message.text)
    said = to_line(message.text, with_code=with_code) if is_block else own_words(message.text)
    if message.whole:
        whole = to_line(message.whole, with_code=with_code)
    elif len(whole := said) > (LONGEST_BLOCK if is_block else LONGEST_QUOTE):
        split = Passages(said)
        best = split.best_piece(range(len(split.pieces)), dict.fromkeys(topic, 1))
        said = to_line(split.text_of(split.window(best)), with_code=with_code)
    if said == whole or not said:
        return said
    starts = said.startswith(GAP) or whole.startswith(said[:TELLS_APART])
    ends = said.rstrip("`").endswith(GAP) or whole.endswith(said[-TELLS_APART:])
    return GAP * (not starts) + said + f" {GAP}" * (not ends)
