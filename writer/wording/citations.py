"""The numbers that a model cites, in whichever way it writes them."""

import re

from memory.language.speech import sentences

_RANGE = r"\d{1,3}(?:\s*[-–—~]\s*\d{1,3})?"
_CITATION = re.compile(
    rf"\s*[\[【［〔]\^?\s*({_RANGE}(?:(?:\s*(?:[,;，、&]|and))+\s*{_RANGE})*)\s*(?:†[^\]】]*)?[\]】］〕]"
    r"(?:\s*[,，、](?=\s*[\[【［〔]))?"
)
_AFTER_THE_STOP = re.compile(rf"([.!?。！？])((?:{_CITATION.pattern})+)")


def cited_sentences(text: str) -> list[tuple[str, list[int]]]:
    """Each sentence without its citations, and their numbers. Models put them on either side of the stop."""
    return [
        (_CITATION.sub("", one), [number for _, numbers in citations(one) for number in numbers])
        for one in sentences(_AFTER_THE_STOP.sub(r"\2\1", text))
    ]


def citations(text: str) -> list[tuple[int, list[int]]]:
    """Where each starts, and its numbers."""
    return [(found.start(), _numbers(found[1])) for found in _CITATION.finditer(text)]


def _numbers(text: str) -> list[int]:
    ends = ([int(number) for number in re.findall(r"\d+", one)] for one in re.findall(_RANGE, text))
    return [number for pair in ends for number in range(pair[0], pair[-1] + 1)]
