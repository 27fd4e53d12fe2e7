"""Finding people's names in running text, where "Will" and "mark" may be only words."""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass

from memory.audience import Audience
from memory.chat.roster import MOST_NAME_WORDS, Roster
from memory.language.dates import MONTHS
from memory.language.text import STOP_WORDS, UNSPACED_RUN, WORD, commonness, fold, name_key
from memory.types import Person

_EVERYDAY = 5.5  # Zipf frequencies: "will" and "may" are above this, and "bob" and "sam" below.
_FAMILIAR = 3.0
_NAME_COMES_NEXT = re.compile(
    r"(?:\b(?:does|did|is|was|has|ask|and|with|about|from|told)\s+|^)$", re.IGNORECASE
)
_NAME_CAME_BEFORE = re.compile(
    r"['’]s\b|\s*:|\s+(?:think|thinks|thought|say|says|said|want|wants|feel|feels|told|like|likes|prefer|prefers)\b",
    re.IGNORECASE,
)
_VERB_FOLLOWS = re.compile(r"\s+(?:had|will|can|should|and|\w*[^\Ws]s|\w+[^\We]ed)\b")
_NAME = "\0"
_ADDRESSING = re.compile(
    # "Ana, Bo: …" and "Ana, he left", but not "Ana, Bo and I met".
    rf"^(?:@?{_NAME}[ ,/]*)+(?::|,(?! *@?{_NAME}))"
    rf"|^(?:@?{_NAME} +)+(?=(?:i|you|we|he|she|they|it|that|this|the|please|pls|can you|could you|yes|no)\b)"
    rf"|(?:,|\b(?:thanks|thank you|cheers|hi|hey|sorry|yes|no|ok|welcome)) @?{_NAME}(?= *(?:[.,!?]|\W*$))",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    people: tuple[Person, ...]  # More than one if the name is shared.


def find_mentions(roster: Roster, audience: Audience, text: str) -> list[Mention]:
    """The names in the text of people whom the audience knows, longest match first, left to right."""
    mentions: list[Mention] = []
    for start, end, people in _candidates(roster, text):
        if (not mentions or start >= mentions[-1].end) and _reads_as_name(text, start, end, people):
            people = roster.known_to(audience, people) or [one for one in people if _is_roster_only(one)]
            # "alex" and "Alex" can be two people, and then the spelling tells them apart.
            people = [one for one in people if _spells(one, text[start:end])] or people
            if people:
                mentions.append(Mention(start, end, tuple(people)))
    return mentions


def refers_to(roster: Roster, text: str, erased: Set[int], concerned: Set[int | None]) -> bool:
    """Whether a record's text may name someone who was erased. A doubtful name counts.

    A name that is shared with one of those `concerned`, the record's owner and source, is taken as theirs.
    """
    taken_until = 0
    for start, end, people in _candidates(roster, text):
        written = text[start:end]
        doubtful = any(_spells(one, written) for one in people) and (
            not _is_everyday(written) or (written[0].isupper() and _VERB_FOLLOWS.match(text, end))
        )
        if start >= taken_until and (doubtful or _reads_as_name(text, start, end, people)):
            taken_until, ids = end, {one.id for one in people}
            if not ids.isdisjoint(erased) and concerned.isdisjoint(ids - erased):
                return True
    return False


def _candidates(roster: Roster, text: str) -> Iterator[tuple[int, int, list[Person]]]:
    """Each span that spells a name, with those who go by it: left to right, the longest first."""
    by_key = roster.named_in(text)
    if not by_key:
        return
    spans = [
        (match.start(), match.start() + len(re.sub("['’]s$", "", match[0]))) for match in WORD.finditer(text)
    ]
    candidates = [
        (start, end)
        for at, (start, _) in enumerate(spans)
        for _, end in reversed(spans[at : at + MOST_NAME_WORDS])
    ]
    names = {name for people in by_key.values() for one in people for name in (one.name, *one.aliases)}
    for name in filter(UNSPACED_RUN.match, names):  # No spaces mark where these names start.
        candidates += [match.span() for match in re.finditer(re.escape(name), text)]
    for start, end in sorted(candidates, key=lambda span: (span[0], -span[1])):
        if people := by_key.get(name_key(text[start:end])):
            yield start, end, people


def _frequency(written: str) -> float:
    return min(commonness(part) for part in name_key(written).split())


def _is_everyday(written: str) -> bool:
    word = fold(written)
    return (
        len(word) < 2
        or word.isdigit()
        or word in STOP_WORDS
        or word in MONTHS
        or _frequency(written) >= _EVERYDAY
    )


def spoken_about(text: str, mentions: Sequence[Mention]) -> list[Mention]:
    """Leave out those whom the text only addresses: "Ana: he was great" says nothing about Ana."""
    masked = text.replace(_NAME, " ")
    for mention in reversed(mentions):
        masked = masked[: mention.start] + _NAME + masked[mention.end :]
    addressing = [range(*match.span()) for match in _ADDRESSING.finditer(masked)]
    places = (match.start() for match in re.finditer(_NAME, masked))
    return [
        one for one, at in zip(mentions, places, strict=True) if not any(at in span for span in addressing)
    ]


def _spells(person: Person, written: str) -> bool:
    return any(f"{name} ".startswith(f"{written} ") for name in (person.name, *person.aliases))


def _is_roster_only(person: Person) -> bool:
    return all(account.startswith("roster:") for account in person.accounts)


def _reads_as_name(text: str, start: int, end: int, people: list[Person]) -> bool:
    written, before = text[start:end], text[:start]
    if before.endswith("@") or UNSPACED_RUN.match(written):
        return True
    if len(written) < 2 or written.isdigit():
        return False
    frequency = _frequency(written)
    followed = _NAME_CAME_BEFORE.match(text, end) is not None
    starts_sentence = not before.strip() or before.rstrip()[-1] in ".?!"
    if _is_everyday(written):
        is_date = (
            re.search(r"(\d(st|nd|rd|th)?|\b(in|of|since|until|by|before|after))\s+$", before) is not None
            or re.match(r" \d", text[end:]) is not None
        )
        spelled_so = any(person.name.split()[0] == written.split()[0] for person in people)
        return written[0].isupper() and spelled_so and (followed or not (starts_sentence or is_date))
    if frequency < _FAMILIAR or followed:
        return True
    # A capitalised roster name is a name however it is typed; a nickname like "ledger" is mostly a word.
    return any(person.name[0].isupper() for person in people) and (
        written[0].isupper() or frequency < 4.5 or _NAME_COMES_NEXT.search(before) is not None
    )
