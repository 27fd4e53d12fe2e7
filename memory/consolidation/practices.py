"""The grammar of standing practices in English. What a speaker means by one is for the annotator to say."""

import re
from dataclasses import dataclass
from math import ceil

from memory.language.dates import WEEKDAYS
from memory.language.speech import negates, only_asks, sentences
from memory.language.text import content_words, words
from memory.records.grounding import term

FEWEST_TERMS, MOST_TERMS = 2, 8
FOLLOWED_TERMS = 3  # With fewer, any mention of the subject would pass for following the practice.
NEAR_SHARE = 0.6
LONGEST_MESSAGE = 600

_DAY = "|".join(WEEKDAYS)
_RECURS = rf"(?:every|each) \w+|(?:{_DAY})s|(?:on|at) weekends|whenever|any ?more|from now on"
# The present tense, said of the team or as an order, with a word of recurrence. Or else "as usual".
_HABITUAL = re.compile(
    r"\b(?:we (?:all )?(?:always|never|usually|normally|generally|only ever|tend to|no longer)"
    r"(?! (?:did|had|\w+[^e]ed)\b)"
    rf"|we (?:don't|do not) .*\b(?:{_RECURS}|before|after|until|without|unless|here|ever)"
    rf"|we (?!(?:are|were|will|had|have|got|did)\b|\w+ed\b)\w+ .*\b(?:{_RECURS})"
    r"|^(?:please )?(?:always|never) (?!(?:mind|been|seen|met|heard|had|knew|a|the|\w+ed|\w+ing)\b)\w+"
    r"|(?:always|never) (?:go|goes|needs?|gets? \w+ed)"
    rf"|^(?:no|nothing|nobody|no one|everyone|everybody) (?!\w+ed\b)\w+ (?:.*\b)?(?:{_RECURS}|without)"
    r"|(?P<customary>(?:as|per|like) (?:usual|always)))(?!\w)",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[,;:()]\s|\s[-–—]+\s|\s(?:so|because|since|but|except|unless)\s", re.IGNORECASE)
# These point at one person, thing or time, which a quote would leave behind.
_POINTING = frozenset(
    """i i'm i'll i've my me mine he she his her they their them it that this these those
    today tonight tomorrow yesterday next last yet""".split()  # noqa: SIM905
)
_FILLER = frozenset(
    map(
        term,
        """always never usually normally generally tend usual per like longer anymore remember reminder
        house rule convention round around please pls btw fyi folks guys team everyone everybody nobody
        nothing one go goes gets put keep make sure need use though anyway ok okay yes yeah sorry thanks well
        dont whenever without""".split(),  # noqa: SIM905
    )
)
_OPPOSITES = (("before", "after"), ("with", "without"), ("on", "off"), ("over", "under"), ("to", "from"))


@dataclass(frozen=True)
class Practice:
    """One clause that says how things are done."""

    words: tuple[str, ...]  # What the practice is, without the words that mark it as one.
    clause: str
    stated: bool  # As a rule. Otherwise it was only done "as usual".
    quote: str | None  # None if it cannot stand for the team by itself.

    @property
    def terms(self) -> frozenset[str]:
        return frozenset(map(term, self.words))

    @property
    def forbids(self) -> bool:
        return _is_negative(self.clause)

    @property
    def terms_to_be_near(self) -> int:
        return max(FEWEST_TERMS, ceil(NEAR_SHARE * len(self.words)))

    def is_near(self, found: frozenset[str]) -> bool:
        return len(self.terms & found) >= self.terms_to_be_near

    def is_repeated_by(self, other: "Practice") -> bool:
        """Whether the other says at least as much: a ban does so in fewer words, and a habit in more.

        No word may be swapped, since "tabs in Go files" and "spaces in Go files" differ in only one.
        """
        implied = other.terms <= self.terms if self.forbids else self.terms <= other.terms
        return implied and self._points_the_same_way(other.clause)

    def is_same_as(self, other: "Practice") -> bool:
        return self.terms <= other.terms or other.terms <= self.terms

    def is_followed_in(self, said: str) -> bool:
        """Whether its verb is used of doing just this."""
        if self.forbids or len(self.words) < FOLLOWED_TERMS:
            return False
        return any(
            any(word.endswith(("ed", "ing")) and term(word) == term(self.words[0]) for word in words(one))
            and self._points_the_same_way(one)
            for one in self._sentences_on_it(said)
        )

    def is_disputed_in(self, said: str, *, decides: bool) -> bool:
        """Whether a message casts any doubt on it, which is enough to hold a norm back."""
        if not self.is_near(terms_of(said)):
            return False
        if other := practice_in(said):
            return not (self.is_same_as(other) and self._points_the_same_way(other.clause))
        return decides

    def ending_in(self, said: str, *, decides: bool) -> str | None:
        """The words that state the opposite practice, or that decide the matter anew."""
        other = practice_in(said)
        if other and other.quote and other.stated and self.terms == other.terms:
            return other.quote if other.forbids != self.forbids else None
        # A decision that forbids it again keeps a ban.
        anew = (one for one in self._sentences_on_it(said) if not (self.forbids and _is_negative(one)))
        return next(anew, None) if decides and not (other and self.is_repeated_by(other)) else None

    def _sentences_on_it(self, said: str) -> list[str]:
        return [one for one in _sentences(said) if self.terms <= terms_of(one) and not only_asks(one)]

    def _points_the_same_way(self, text: str) -> bool:
        ours, theirs = set(words(self.clause)), set(words(text))
        swapped = any(
            one in ours - theirs and other in theirs - ours
            for pair in _OPPOSITES
            for one, other in (pair, pair[::-1])
        )
        return self.forbids == _is_negative(text) and not swapped


def practice_in(said: str) -> Practice | None:
    """The first practice that a message states, or says was kept as usual."""
    parts = _sentences(said) if len(said) <= LONGEST_MESSAGE else []
    for index, sentence in enumerate(parts):
        for clause in map(str.strip, _CLAUSE_END.split(sentence)):
            marks = [mark["customary"] for mark in _HABITUAL.finditer(clause)]
            general = _POINTING.isdisjoint(words(clause))
            stated = general and None in marks
            customary = any(mark["customary"] for mark in _HABITUAL.finditer(sentence))
            found = {term(word): word for word in content_words(clause) if term(word) not in _FILLER}
            if (stated or customary) and FEWEST_TERMS <= len(found) <= MOST_TERMS and not only_asks(sentence):
                # To the end, since a rule without its exception is another rule.
                quote = " ".join(parts[index:]) if general else None
                return Practice(tuple(found.values()), clause, stated, quote)
    return None


def terms_of(text: str) -> frozenset[str]:
    return frozenset(map(term, words(text)))


def _sentences(said: str) -> list[str]:
    return sentences(said.replace("’", "'"))


def _is_negative(text: str) -> bool:
    return negates(text) or not {"nobody", "nothing"}.isdisjoint(words(text))
