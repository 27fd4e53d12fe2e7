"""Whether a sentence rests on its sources: its names, numbers, dates and rare words must come from them."""

import re
from collections.abc import Collection, Iterable

from memory.language.dates import MONTHS, WEEKDAYS
from memory.language.text import STOP_WORDS, UNSPACED_RUN, WORD, commonness, fold, spaced, stem, words

COMMON = 4.0  # Zipf frequency: once in 100,000 words.
UNSPACED_SHARE = 0.5  # Without word boundaries, this share of character pairs must be in the sources.
# How one reports what someone said. None of these can carry another message's secret.
REPORTING = frozenset(
    map(
        stem,
        """accept against agree ask back believe change commit confirm consider decide deny disagree dislike
        doubt favor favour feel find handle instead intend keep lean like longer need object offer oppose plan
        prefer propose rather reject report reportedly say suggest support take team think use volunteer want
        welcome worry""".split(),  # noqa: SIM905
    )
)
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_SAME_AS = (
    {word: str(number) for number, word in enumerate(_NUMBER_WORDS)}
    | {name[:3]: name for name in (*MONTHS, *WEEKDAYS)}
    | {f"{name}s": name for name in WEEKDAYS}
    | {"sept": "september", "tues": "tuesday", "thur": "thursday", "thurs": "thursday"}
)
_EXACT = {*MONTHS, *WEEKDAYS, *"twenty thirty forty fifty hundred thousand million billion".split()} - {"may"}  # noqa: SIM905
_ORDINAL = re.compile(r"(?<=\d)(st|nd|rd|th)$")
_DIGITS_OR_LETTERS = re.compile(r"\d+|\D+")


def term(word: str) -> str:
    """The form in which a folded word is compared."""
    return stem(_SAME_AS.get(word) or _ORDINAL.sub("", word))


def terms(texts: Iterable[str]) -> set[str]:
    found = {word for text in texts for word in words(text)}
    # "400GB" also supports "400 GB".
    return set(map(term, found | {part for word in found for part in _DIGITS_OR_LETTERS.findall(word)}))


def unsupported(
    sentence: str, known: Collection[str], names: Collection[str] = (), language: str = "en"
) -> set[str]:
    """The sentence's terms that need a source and are not among the `known` ones."""
    missing, unspaced = set(), []
    for index, written in enumerate(WORD.findall(spaced(sentence))):
        word = fold(written).removesuffix("'s")
        if UNSPACED_RUN.match(word):
            unspaced.append(term(word))
        elif term(word) not in known:
            # German capitalises every noun.
            capitalised = index > 0 and written[0].isupper() and word not in STOP_WORDS and language != "de"
            if capitalised or word in names or _needs_source(word, language):
                missing.add(term(word))
    if sum(pair in known for pair in unspaced) < UNSPACED_SHARE * len(unspaced):
        missing.update(pair for pair in unspaced if pair not in known)
    return missing


def _needs_source(word: str, language: str) -> bool:
    if word in _EXACT or word in _NUMBER_WORDS or any(character.isdigit() for character in word):
        return True
    if word in STOP_WORDS or stem(word) in REPORTING:
        return False
    return max(commonness(form, language) for form in (word, stem(word), stem(word) + "e")) < COMMON
