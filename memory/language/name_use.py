"""Whether a word that spells someone's name is used as one: "Ruby said", against "Ruby 3.4"."""

import re
from dataclasses import dataclass
from enum import IntEnum

from memory.language.dates import MONTHS, WEEKDAYS
from memory.language.names import COMMON, EVERYDAY, FAMILIAR, frequency, is_known_name, is_only_a_word
from memory.language.text import STOP_WORDS, UNSPACED_RUN, fold, language_of

NEARBY = 60  # Characters before a name that can bear on it.
_CALENDAR = frozenset({*MONTHS, *WEEKDAYS})
_PRONOUNS = frozenset({"he", "she", "it", "we", "you", "they", "this", "that", "who"})


def _ending(pattern: str) -> re.Pattern[str]:
    return re.compile(f"(?:{pattern})$", re.IGNORECASE)


_AT = _ending(r"(?<!\w)@")
_SPOKEN_TO = _ending(r"\b(?:ask|asked|tell|told|thanks?|ping|pinged|cc|according to|mrs?\.?|ms\.?|dr\.?)\s+")
_GIVEN_TO = _ending(r"\b(?:give|gave|given|pay|paid|owes?|send|sent|offer|offered|meet|meeting|call)\s+")
_NAME_COMES_NEXT = _ending(r"\b(?:does|did|is|was|has|and|with|about|from)\s+|^")
_SENTENCE_START = _ending(r"(?:^|[.?!\n])[\W_]*")
_DATE_COMES_NEXT = _ending(
    r"(?:\d(?:st|nd|rd|th)?|\b(?:in|of|on|since|until|by|before|after|next|last|this|early|late))\s+"
)
_DETERMINER = _ending(r"\b(?:the|an?|our|your|their|its|any|every|some)\s+")
_TOOL_COMES_NEXT = _ending(
    r"\b(?:(?:re)?(?:written|write|wrote|writing)|coded?|implement(?:ed)?|built)(?: \w+){0,3} in\s+"
    r"|\b(?:(?:un)?install|(?:up|down)grad|migrat)(?:e|ed|es|s|ing)?(?:(?: \w+){0,2} (?:to|from))?\s+"
)
_USED = _ending(r"\b(?:use[sd]?|using|learn(?:ing)?|runs? on)\s+")
_HOLDS_THINGS = _ending(r"\b(?:in|into|inside|on|onto|via|(?:restart|reboot|configur)(?:e|ed|ing)?)\s+")
_GRANTED = _ending(r"\b(?:grant|granted|get|got|show|showed|lend|lent)\s+")
_IN_CODE = _ending(r"[`#]|\w_|://\S*")
_CAPITALISED_BEFORE = re.compile(r"\b([^\W\d_]{2,}) $")

_SPEAKS = re.compile(r"\s+(?:thinks?|thought|says?|said|wants?|feels?|told|likes?|prefers?)\b", re.IGNORECASE)
_POSSESSIVE = re.compile(r"['’]s\b")
_OWNS_OR_LABELS = re.compile(r"['’]s\b|\s*:")
_IRREGULAR = (
    "got|went|left|took|lost|made|won|ran|did|came|gave|broke|wrote|found|quit|sent|kept|met|paid|fell"
)
_VERB = re.compile(rf"\s+(?:had|will|can|should|and|{_IRREGULAR}|\w*[^\Ws]s|\w+[^\We]ed)\b")
_FINITE_VERB = re.compile(r"\s+(?:is|was|has|had|will|got|went|left|took|\w+[^\We]ed)\b")
_OBJECT = re.compile(r"\s+(?:the|an?|all|every|them|these|those)\b")
_VERSION = re.compile(
    r"[ -]v?\d+(?:\.(?:\d+|x))+(?!\w| ?(?:[ap]m\b|%))|[ -]v\d+\b| [<>=~]+ ?\d"
    r"| \d{1,4}(?=[.,;?!)]?\s*$|[.,;?!)]\s| (?:is|was|has|will|and|or)\b)"
)
_CODE_FOLLOWS = re.compile(r"`|_\w|\(\)|\.[a-z]{2,4}\b")
# A bare name before one of these says what kind it is: "the Cassandra cluster".
_KIND_OF_THING = re.compile(
    r" (?:(?:api|sdk|cli|ide|gem|plugin|librar(?:y|ie)|framework|runtime|compiler|interpreter|cluster|server"
    r"|instance|pipeline|database|codebase|app|monolith|backend|developer|syntax|version)s?|ci)\b",
    re.IGNORECASE,
)
# Nothing in a sentence tells "Ruby on Rails" from "Ruby on Slack".
_LONGER_NAME = re.compile(
    r"\b(?:ruby on rails|ruby sass|claude (?:code|opus|sonnet|haiku)|jenkins x|monte carlo|dolly zoom"
    r"|(?:apache|amazon|aws|google|adobe|microsoft|ibm|github) (?:cassandra|kafka|aurora|athena|alexa|watson"
    r"|gemini|bard|sam|hudson|lex|polly|macie)|san (?:francisco|diego|jos[eé]|antonio)|s[aã]o paulo"
    r"|hugo awards?|nobel prize|turing (?:test|machine)|gantt charts?|markov chains?|monty python"
    r"|ben (?:&|and) jerry|johnson (?:&|and) johnson|morgan stanley|wells fargo|victoria (?:line|station))\b",
    re.IGNORECASE,
)
_CAPITALISED_AFTER = re.compile(r" ([^\W\d_]{2,})\b")


class Use(IntEnum):
    THING = 0  # The sentence shows that something else is meant.
    WORD = 1
    PERHAPS = 2
    NAME = 3
    PERSON = 4  # The sentence shows that a person is meant.


@dataclass(frozen=True)
class Place:
    """Where a text spells a name."""

    text: str
    start: int
    end: int

    @property
    def written(self) -> str:
        return self.text[self.start : self.end]

    def use(self, spelling: str, *, surname: bool, shown: bool, doubtful: bool) -> Use:
        written = self.written
        if self._after(_AT):
            return Use.PERSON
        if UNSPACED_RUN.match(written):
            return Use.WORD if doubtful else Use.NAME
        if len(written) < 2 or written.isdigit():
            return Use.WORD
        if " " not in spelling and self._is_a_thing():
            return Use.THING
        if doubtful:
            is_person = self._after(_SPOKEN_TO) or self._before(_SPEAKS)
            return Use.PERSON if is_person and (shown or written == spelling) else Use.WORD
        if fold(written) in STOP_WORDS or fold(written) in _CALENDAR or frequency(written) >= EVERYDAY:
            return self._of_everyday_word(spelling)
        if len(written) == 2 and written.isupper() and written != spelling and not self.text.isupper():
            return Use.WORD  # "AI" is not Ai.
        if self._after(_SPOKEN_TO) or self._before(_SPEAKS):
            return Use.PERSON
        if self._is_also_a_word(spelling, surname, shown):
            return self._of_familiar_word(spelling, surname)
        if not frequency(written) or self._before(_OWNS_OR_LABELS):
            return Use.NAME
        if frequency(written) >= COMMON and self._after(_SENTENCE_START) and self._before(_OBJECT):
            return Use.WORD  # "Bill the client".
        # A capitalised name is a name however it is typed. One like "ledger" is mostly a word.
        if (spelling[0].isupper() or is_known_name(spelling)) and (
            written[0].isupper() or frequency(written) < COMMON or self._after(_NAME_COMES_NEXT)
        ):
            return Use.NAME
        return Use.PERHAPS if written == spelling else Use.WORD

    def neighbour(self, *, before: bool) -> str:
        """The word beside it, if the two make another name: "Michael Jordan", or "Central Park"."""
        found = self._after(_CAPITALISED_BEFORE) if before else self._before(_CAPITALISED_AFTER)
        word = found[1] if found else ""
        if not found or not word.istitle() or fold(word) in _CALENDAR or frequency(word) >= EVERYDAY:
            return ""
        opens_sentence = Place(self.text, *found.span(1))._after(_SENTENCE_START)
        names_a_thing = before and not opens_sentence and frequency(self.written) >= FAMILIAR
        is_person = self._after(_SPOKEN_TO) or self._before(_SPEAKS)
        return word if is_known_name(word) or (names_a_thing and not is_person) else ""

    @property
    def suggests_a_thing(self) -> bool:
        """Too little to go by once, as in "it runs in Jenkins"."""
        return self._is_a_thing() or bool(self._after(_HOLDS_THINGS) and not self._before(_POSSESSIVE))

    @property
    def suggests_a_person(self) -> bool:
        return bool(
            self._after(_AT) or self._after(_SPOKEN_TO) or self._after(_GIVEN_TO) or self._before(_SPEAKS)
        )

    def _is_a_thing(self) -> bool:
        if self._after(_SPOKEN_TO) or self._after(_GIVEN_TO):
            return False
        longer = _LONGER_NAME.finditer(self.text, max(0, self.start - NEARBY), self.end + NEARBY)
        if self._before(_VERSION) or any(one.start() <= self.start < one.end() for one in longer):
            return True
        if not frequency(self.written) or self._before(_POSSESSIVE):  # "The Mensah case" is about Mensah.
            return False
        if self._before(_KIND_OF_THING) and not self._after(_GRANTED):
            return True
        acts = self.written[0].isupper() and (self._before(_FINITE_VERB) or self._before(_SPEAKS))
        return bool(self._after(_TOOL_COMES_NEXT)) or (
            (self.written.islower() or frequency(self.written) >= FAMILIAR)
            and bool(
                (self._after(_DETERMINER) and not acts)
                or self._after(_IN_CODE)
                or self._before(_CODE_FOLLOWS)
                or (self._after(_USED) and not self.text.startswith(" as ", self.end))
            )
        )

    def _is_also_a_word(self, spelling: str, surname: bool, shown: bool) -> bool:
        written = self.written
        if len(written) == 2:
            return written.islower()
        if surname:
            return bool(frequency(written) or (written.islower() and frequency(written, self._language())))
        return not shown and all(map(is_only_a_word, spelling.split())) and not spelling.istitle()

    def _of_everyday_word(self, spelling: str) -> Use:
        """Will, May and An are names only with their capital, and where no other reason for it shows."""
        written = self.written
        if not written[0].isupper() or written != spelling:
            return Use.WORD
        starts = self._after(_SENTENCE_START)
        if starts and fold(written) in _PRONOUNS:
            return Use.WORD
        if self._before(_SPEAKS) or self._before(_OWNS_OR_LABELS):
            return Use.NAME
        is_dated = fold(written) in _CALENDAR
        if is_dated and (self._after(_DATE_COMES_NEXT) or self.text[self.end + 1 : self.end + 2].isdigit()):
            return Use.WORD
        if not starts or (self._before(_FINITE_VERB) and not is_dated):
            return Use.NAME
        return Use.PERHAPS if self._before(_VERB) else Use.WORD

    def _of_familiar_word(self, spelling: str, surname: bool) -> Use:
        """Stone needs its capital, and a verb if it opens a sentence. In lower case, "jo" needs a verb."""
        written, starts = self.written, self._after(_SENTENCE_START)
        is_subject = self._before(_VERB) or self._before(_OWNS_OR_LABELS)
        if written[0].isupper() and spelling[0].isupper():
            return Use.NAME if is_subject or not starts else Use.WORD
        if len(written) == 2 and not surname and frequency(written, self._language()) < EVERYDAY:
            return Use.NAME if is_subject or self._after(_NAME_COMES_NEXT) else Use.WORD
        return Use.PERHAPS if starts and is_subject and written in (spelling, spelling.lower()) else Use.WORD

    def _language(self) -> str:
        return language_of(self.text[max(0, self.start - NEARBY) : self.end + NEARBY])

    def _after(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.search(self.text, max(0, self.start - NEARBY), self.start)

    def _before(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.text, self.end)
