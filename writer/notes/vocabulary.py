"""Keeping a model to its sources' words while it writes, which is cheaper than dropping what it wrote."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache

from memory.language.text import STOP_WORDS, WORD, fold, frequencies, stem, words
from memory.records.grounding import REPORTING, term, terms, unsupported

PLAIN = 5.3  # Zipf frequency of the few hundred words that any sentence may use.
_MARKUP = re.compile(r"[\"“”\[\]{}<>|*`\\]")


class SourceVocabulary:
    """Allows English text made of its sources' words, in any inflection, and of plain connecting words."""

    def __init__(self, sources: Sequence[str]) -> None:
        self._terms = terms(sources)
        self._words = sorted({word for source in sources for word in words(source)})

    def __call__(self, text: str, ended: bool) -> bool:
        if _MARKUP.search(text):
            return False
        found = list(WORD.finditer(text))
        if not found:
            return not ended
        last = fold(found[-1][0])
        if not ended and text[found[-1].end() :] in ("", "'", "’"):
            # A token may have both ended one word and begun the next.
            return all(self._is_allowed(fold(word[0])) for word in found[-2:-1]) and self._may_grow(last)
        return self._is_allowed(last)

    def _is_allowed(self, word: str) -> bool:
        word = word.removesuffix("'s")
        return term(word) in self._terms or word in _plain_words()

    def _may_grow(self, start: str) -> bool:
        return self._is_allowed(start) or _begins(start, self._words) or _begins(start, _sorted_plain_words())


def _begins(start: str, ordered: Sequence[str]) -> bool:
    at = bisect_left(ordered, start)
    return at < len(ordered) and ordered[at].startswith(start)


@cache
def _plain_words() -> frozenset[str]:
    common = {word for word, zipf in frequencies("en").items() if zipf >= PLAIN or stem(word) in REPORTING}
    return frozenset(word for word in common | STOP_WORDS if not unsupported(word, ()))


@cache
def _sorted_plain_words() -> list[str]:
    return sorted(_plain_words())
