"""Action items. "[action] Paul to close the bugs" is Paul's task, whoever takes the minutes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from memory.audience import Audience
from memory.chat.mentions import find_mentions
from memory.chat.roster import Roster
from memory.language.name_use import Use
from memory.language.speech import sentences
from memory.language.text import STOP_WORDS, fold, one_line

MARKER_WORDS = "action item point"
_MARKER = re.compile(
    r"(?:\[action(?: item)?\]:?|(?<!\w)#action\b:?|^\W*action(?: items?| points?)?\W{0,2}:\**)\s*",
    re.IGNORECASE,
)
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+(?:\[ \]\s*)?")
_AND = re.compile(r"(?:\s*(?:,|&|/|\+|and\b))*\s*@?")
_TO_DO = re.compile(r"\s+to ([a-z]+)\s+\w")
_SPEAKER = re.compile(r"\b(?:i|me|my|myself)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Assignment:
    text: str
    owners: tuple[int, ...]  # Empty, if it names no member.


def assignments(roster: Roster, audience: Audience, text: str, speaker: int) -> Iterator[Assignment]:
    """Lines that are marked as action items, and those in the style of minutes: a name, "to" and a verb."""
    listing = False  # Under a marker that stands alone.
    for line in text.splitlines():
        before, *marked = _MARKER.split(line)
        listing = not marked[-1].strip() if marked else listing and bool(line.strip())
        unmarked = _BULLET.sub("", before.strip())
        if listing and not marked:
            marked, unmarked = [unmarked], ""
        for sentence in sentences(unmarked):
            owners, rest = _leading_names(roster, audience, sentence, Use.PERHAPS)
            if owners and (verb := _TO_DO.match(rest)) and (verb[1] not in STOP_WORDS or verb[1] == "do"):
                yield Assignment(sentence, owners)
        for task in filter(None, map(one_line, marked)):
            owners, _ = _leading_names(roster, audience, task, Use.WORD)
            yield Assignment(task, owners or ((speaker,) if _SPEAKER.match(task) else ()))


def without_marker(text: str) -> str:
    """Without a bullet or an "[action]" at its start, unless that is all there is."""
    rest = _BULLET.sub("", text)
    if marker := _MARKER.match(rest):
        rest = _BULLET.sub("", rest[marker.end() :])
    return rest or text


def _leading_names(roster: Roster, audience: Audience, text: str, least: Use) -> tuple[tuple[int, ...], str]:
    """Whom the text starts by naming, and the rest of it."""
    owners, at = [], 0
    for mention in find_mentions(roster, audience, text, least):
        if not _AND.fullmatch(fold(text[at : mention.start])):
            break
        owners += [one.id for one in mention.people if len(mention.people) == 1]
        at = mention.end
    return tuple(dict.fromkeys(owners)), text[at:]
