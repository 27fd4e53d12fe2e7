"""Whether an English clause looks back or ahead, by the forms of its verbs, or tells of a habit."""

import re
from enum import Enum, auto

from memory.language.dates.grammar import DAY

REACH = 200  # Characters on either side of a date in which its clause is sought.
_VERB = re.compile(
    r"(?P<ahead>(?:\b(?:will|won['’]t|shall|gonna|let['’]s|please|can|cannot|must|should|am|is|are|be)"
    r"|['’](?:ll|m|re)|\b(?:it|that|he|she)['’]s(?! (?:\w+ed|been)\b))"
    r"(?:n?['’]t)?\b(?: not)?(?: be)?(?: \w+ed\b)?)"
    r"|\b(?:(?:was|were|had|did)(?:n['’]t)?|(?!\w*eed\b)\w{2,}ed|agreed|went|came|got|took|made|said|told|met"
    r"|saw|ran|broke|sent|wrote|spoke|left|lost|won|found|gave|began|fell|held|paid|bought|sold|chose|heard"
    r"|spent|thought|brought|built|caught|kept|knew|flew|drove|ate|felt|been|done|gone|seen|taken|written)\b",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[.,;:!?()]\s|\s[-–—]\s|\n|\s(?:and|but|so|because|that|which|when|if)\s", re.I)
_ARRANGED = re.compile(r"\b(?:cancell?|postpon|mov|push|(?:re)?schedul|plann|book|promis)ed\b", re.I)
_INFINITIVE = re.compile(r"\bto (?!(?:the|an?|my|our|them|him|her|me|us)\b)[a-z]|\bwould\b|['’]d\b")
HABIT = re.compile(
    rf"\b(?:always|never|every|each|usually|generally|ever|in general|as a rule|daily|weekly|monthly"
    rf"|(?=\w+days){DAY}|mornings|afternoons|evenings|nights|weekends|weekdays|from now on|going forward"
    r"|permanent\w*|for good|these days|any ?more|no longer)\b",
    re.IGNORECASE,
)


class Tense(Enum):
    PAST = auto()
    AHEAD = auto()  # The present too, as in "the demo is on Monday".


def tenses_in(text: str) -> set[Tense]:
    return {Tense.AHEAD if verb["ahead"] else Tense.PAST for verb in _VERB.finditer(text)}


def clause_around(text: str, start: int, end: int) -> tuple[str, str]:
    """What stands before and after a phrase in its clause. An opening phrase belongs to what follows."""
    before = _CLAUSE_END.split(text[max(start - REACH, 0) : start])[-1]
    after = text[end : end + REACH]
    return before, _CLAUSE_END.split(after if before.strip() else after.lstrip(","))[0]


def tells_of_a_plan(before: str, after: str) -> bool:
    """Whether a past verb may only say when something was arranged: "we agreed to ship this Monday"."""
    return bool(_ARRANGED.search(f"{before} {after}") or _INFINITIVE.search(before))
