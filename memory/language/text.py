"""Words, stems and languages, as search and the checks on records see them."""

import math
import re
import threading
import unicodedata
from collections.abc import Collection
from functools import cache, lru_cache

import Stemmer

from memory.storage.cache import cached_table

_UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")
LINK = re.compile(r"https?://\S+")
AUXILIARY = "is|are|was|were|do|does|did|has|have|had|will|can|could|should|would"
STOP_WORDS = frozenset(
    """a about after again all also am an and any anyone anything are aren't as at be because been before
    being both but by can can't could did didn't do does doesn't doing don't during each else ever every for
    from get got had has have having he her here hers him his how i i'd i'll i'm i've if in into is isn't it
    its just me more most much my no nor not now of off on once only or other our ours out over own really s
    same she should so some still such than that the their theirs them then there these they this those
    through to too under until up us very was wasn't we we'll we're we've were what when where which while
    who whom whose why will with won't would yet you you're your yours""".split()  # noqa: SIM905
)
_stemmer, _stemming = Stemmer.Stemmer("english"), threading.Lock()


def fold(text: str) -> str:
    """Drop case and accents."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold().replace("’", "'"))
    return unicodedata.normalize("NFC", "".join(one for one in letters if not "\u0300" <= one <= "\u036f"))


def spaced(text: str) -> str:
    """Cut scripts that have no spaces into overlapping pairs of characters."""
    if text.isascii():
        return text

    def pairs(run: re.Match[str]) -> str:
        return " " + " ".join(run[0][index : index + 2] for index in range(max(1, len(run[0]) - 1))) + " "

    return UNSPACED_RUN.sub(pairs, text)


def searchable(text: str) -> str:
    """Text as the word index takes it. FTS5 itself folds only Latin letters, and splits only at spaces."""
    return text if text.isascii() else spaced(fold(text))


def words(text: str) -> list[str]:
    found = WORD.findall(text := spaced(fold(text)))
    return [word.removesuffix("'s") for word in found] if "'s" in text else found


def content_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in STOP_WORDS]


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    with _stemming:
        return str(_stemmer.stemWord(word))


def stems(text: str) -> set[str]:
    return {stem(word) for word in content_words(text)}


def name_key(name: str) -> str:
    """A name without case, accents or punctuation."""
    return " ".join(words(name)) or name


def names_any(text: str, names: Collection[str]) -> bool:
    padded = f" {' '.join(words(text))} "
    return any(f" {name_key(name)} " in padded for name in names)


@cache
def frequencies(language: str) -> dict[str, float]:
    """Zipf frequencies of a language's common words: 3 is once in a million, 7 is `the`."""

    def build() -> dict[str, float]:
        import wordfreq

        if language not in wordfreq.available_languages("small"):
            return {}
        known = wordfreq.get_frequency_dict(language, "small")
        return {fold(word): math.log10(share) + 9 for word, share in reversed(known.items())}

    return cached_table("wordfreq", language, build)


def commonness(word: str, language: str = "en") -> float:
    return frequencies(language).get(word, 0.0)


def language_of(text: str) -> str:
    """Guess a two-letter language code. Jargon and very short text count as English."""
    found = words(text)
    if not found or sum(commonness(word) >= 4 or word.isdigit() for word in found) >= 0.65 * len(found):
        return "en"
    if len(found) < 4 and text.isascii():
        return "en"
    import py3langid

    return str(py3langid.classify(text)[0])


def storable(text: str) -> str:
    # JSON can carry half of a surrogate pair, which UTF-8 cannot.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def one_line(text: str) -> str:
    return " ".join(text.split())


def shorten(text: str, length: int) -> str:
    text = one_line(text)
    if len(text) <= length:
        return text
    cut = text[: length - 1]
    return (cut.rpartition(" ")[0] if " " in cut[length // 2 :] else cut) + "…"
