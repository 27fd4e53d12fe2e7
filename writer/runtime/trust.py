"""What a language model may be trusted with. Code holds the promises either way."""

from enum import StrEnum


class Skill(StrEnum):
    LABELLING = "labelling"
    WORDING = "wording"
    READING = "reading"
    OVERRULING = "overruling"


Trust = frozenset[Skill]
NO_TRUST: Trust = frozenset()
FULL_TRUST: Trust = frozenset(Skill)
