"""Reading English chat for standing practices: what states one, what follows it, and what disputes it."""

import re
from dataclasses import dataclass
from math import ceil

from memory.language.dates import MONTHS, WEEKDAYS
from memory.language.speech import negates, only_asks, sentences
from memory.language.text import content_words, words
from memory.records.grounding import term

FEWEST_TERMS, MOST_TERMS = 2, 8
FOLLOWED_TERMS = 3  # With fewer, any mention of the subject would pass for following the practice.
NEAR_SHARE = 0.6
LONGEST_MESSAGE = 600


def _any_of(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})(?!\w)", re.IGNORECASE)


_DAY = "|".join(WEEKDAYS)
_RECURS = rf"(?:every|each) \w+|(?:{_DAY})s|(?:on|at) weekends|whenever"
_CONDITION = rf"{_RECURS}|before|after|until|without|unless"
_STATES = _any_of(
    r"we (?:all )?(?:always|never|usually|normally|generally|only ever|tend to)(?! (?:did|had|\w+[^e]ed)\b)"
    rf"|we (?:don't|do not) .*\b(?:{_CONDITION}|here|ever)"
    rf"|we (?!(?:are|were|will|had|have|got|did)\b|\w+ed\b)\w+ .*\b(?:{_RECURS})"
    r"|^(?:please )?(?:always|never) (?!(?:mind|been|seen|met|heard|had|knew|a|the|\w+ed|\w+ing)\b)\w+"
    r"|(?:always|never) (?:go|goes|needs?|gets? \w+ed)"
    rf"|^(?:no|nothing|nobody|no one|everyone|everybody) (?!\w+ed\b)\w+ (?:.*\b)?(?:{_RECURS}|without)"
)
# These make a rule of "tests before merging", which by itself may be about one merge.
_REMINDS = _any_of(r"remember|reminder|(?:house|the|our|usual) rule|convention|a?round here")
_GENERAL = _any_of(rf"{_RECURS}|always|never|^(?:no|nothing|nobody|we) .*\b(?:{_CONDITION})")
_CUSTOMARY = _any_of(r"(?:as|per|like) (?:usual|always)|as (?:is )?(?:tradition|customary)")
_NOT_SO = _any_of(
    # Wishes, plans and guesses
    r"should\w*|could\w*|would\w*|might|maybe|perhaps|if|let's|lets|shall|propos\w+|suggest\w*|wish|hope"
    r"|want|prefer|rather|think|guess|imagine|suppose|vote|imo|idea|why|can we"
    r"|apparently|heard|says?|said|claims?"
    # Other places and other times
    r"|used to|(?:old|last|previous|other) (?:job|place|company|team|shop)|at home|back (?:then|in|when)"
    r"|they|their|he|she|his|her"
    # Complaints and jokes
    r"|forg[eo]t\w*|late|broken?|breaks?|fail\w*|flak\w+|crash\w*|stuck|slow|down|red|los[et]\w*|miss\w*"
    r"|wrong|mess|ends? up|runs? (?:out|over)|overrun\w*|manage to|struggl\w+|argu\w+|ignor\w+|bother\w*"
    r"|enough|too \w+|on time|a?round to|seems?|learn|ugh|sigh|somehow|lol|haha\w*|jk|kidding"
)
_JOKES = re.compile(r"(?<!\w)/s\b|[🙄😂🤣🙃😉😜]")
_ONCE = _any_of(
    rf"today|tonight|tomorrow|yesterday|yet|for now|(?:this|next|last) (?:week|month|time|sprint|{_DAY})"
    rf"|{'|'.join(month for month in MONTHS if month != 'may')}"
)
_PERSONAL = _any_of(r"i|my|me|mine")
_POINTS = _any_of(r"it|that|this|these|those|them")
_ENDS = _any_of(
    r"no longer|any ?more|used to|stopp(?:ed|ing)|scrapp(?:ed|ing)|dropp(?:ed|ing)|abolish\w*|from now on"
    r"|(?:fine|ok|okay|allowed) now|now (?:fine|ok|okay|allowed)|can now"
)
# "The lock stopped working" and "dropped it in the pond" end nothing.
_TEAM_ENDS = _any_of(r"we(?:'ve|'re)?|(?:fine|ok|okay|allowed) now|now (?:fine|ok|okay|allowed)|abolish\w*")
_DENIES = _any_of(r"not (?:true|really|always|a rule)(?! \w)|since when(?! \w)|news to me")
# These can as well agree with a ban, or be about something else.
_MAY_DENY = _any_of(r"^(?:no|nope|nah)|we (?:don't|do not)|not (?:true|really|always)|since when")
_EXCEPTS = _any_of(r"except\w*|unless|exempt\w*|apart from|only|but")
_CLAUSE_END = re.compile(r"[,;:()]\s|\s[-–—]+\s|\s(?:so|because|since|but|except|unless)\s", re.IGNORECASE)
_FILLER = frozenset(
    map(
        term,
        """always never usually normally generally tend usual per like tradition customary remember reminder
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
        """Whether someone reports doing just this."""
        if self.forbids or len(self.words) < FOLLOWED_TERMS or _JOKES.search(said):
            return False
        return any(
            self.terms <= terms_of(sentence)
            and any(
                word.endswith(("ed", "ing")) and term(word) == term(self.words[0]) for word in words(sentence)
            )
            and self._points_the_same_way(sentence)
            and not (_NOT_SO.search(sentence) or _ENDS.search(sentence) or only_asks(sentence))
            for sentence in _sentences(said)
        )

    def is_disputed_in(self, said: str) -> bool:
        """Whether a message casts any doubt on it, which is enough to hold a norm back."""
        if not self.is_near(terms_of(said)):
            return False
        other = practice_in(said)
        return bool(_ENDS.search(said)) or (other is not None and self._conflicts_with(other))

    def ending_in(self, said: str) -> str | None:
        """The words in which someone says that the team no longer does this."""
        other = practice_in(said)
        if other and other.quote and other.stated and self.terms == other.terms:
            return other.quote if other.forbids != self.forbids else None
        for sentence in _sentences(said):
            unsure = _NOT_SO.search(sentence) or _PERSONAL.search(sentence) or only_asks(sentence)
            ends = _ENDS.search(sentence) and _TEAM_ENDS.search(sentence)
            if ends and self.terms <= terms_of(sentence) and not unsure:
                # "No Friday deploys any more" keeps a ban, in words that would end a habit.
                restates = _is_negative(sentence) if self.forbids else "from now on" in sentence.lower()
                if not (restates and _is_negative(sentence) == self.forbids):
                    return sentence
        return None

    def _conflicts_with(self, other: "Practice") -> bool:
        return not (self.is_same_as(other) and self._points_the_same_way(other.clause))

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
    if len(said) > LONGEST_MESSAGE or _JOKES.search(said):
        return None
    parts = _sentences(said)
    for index, sentence in enumerate(parts):
        if only_asks(sentence) or _NOT_SO.search(sentence) or _ENDS.search(sentence):
            continue
        reminds, customary = _REMINDS.search(sentence), _CUSTOMARY.search(sentence)
        for clause in map(str.strip, _CLAUSE_END.split(sentence)):
            general = _STATES.search(clause) or (reminds and _GENERAL.search(clause))
            stated = bool(general) and not _PERSONAL.search(clause) and not _ONCE.search(clause)
            found = {term(word): word for word in content_words(clause) if term(word) not in _FILLER}
            if (stated or customary) and FEWEST_TERMS <= len(found) <= MOST_TERMS:
                stands = not (_POINTS.search(clause) or _PERSONAL.search(clause) or _ONCE.search(sentence))
                # A rule without its exception is another rule.
                quote = " ".join(parts[index:]) if _EXCEPTS.search(" ".join(parts[index + 1 :])) else sentence
                return Practice(tuple(found.values()), clause, stated, quote if stands else None)
    return None


def denies(reply: str) -> bool:
    return _DENIES.search(reply) is not None


def may_deny(reply: str) -> bool:
    return denies(reply) or _MAY_DENY.search(reply.replace("’", "'")) is not None


def terms_of(text: str) -> frozenset[str]:
    return frozenset(map(term, words(text)))


def _sentences(said: str) -> list[str]:
    return sentences(said.replace("’", "'"))


def _is_negative(text: str) -> bool:
    return negates(text) or not {"nobody", "nothing"}.isdisjoint(words(text))
