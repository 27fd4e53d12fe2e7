"""Finding people's names in running text, where "Will" and "mark" may be only words."""

import re
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass

from memory.audience import Audience
from memory.chat.names import Calling
from memory.chat.roster import MOST_NAME_WORDS, Roster
from memory.language.name_use import Place, Use
from memory.language.names import frequency, parts_of
from memory.language.text import UNSPACED_RUN, WORD, name_key, words
from memory.types import Person

THIRD_PERSON = frozenset({"he", "him", "his", "she", "her", "hers"})
_NAME = "\0"
_GREETING = (
    "(?:thanks|thank you|cheers|hi|hey|hello|bye|sorry|yes|yeah|yep|no|ok|okay|welcome|oh|ah|aw+|wow|whoa"
    "|haha|congrats|congratulations|well done|good luck|take care|morning)"
)
_ADDRESSING = re.compile(
    # "Ana, Bo: …" and "Ana, he left", but not "Ana, Bo and I met".
    rf"^(?:@?{_NAME}[ ,/]*)+:"
    rf"|(?:^|(?<=[.!?] ))(?:{_GREETING},? )?(?:@?{_NAME}[ ,/]*)+(?:!|,(?! *(?:@?{_NAME}|who\b|whose\b)))"
    rf"|\b{_GREETING},? @?{_NAME}(?= *(?:[.,!?]|[-–—] |\W*$|(?:i|you|for)\b))"
    rf"|^(?:@?{_NAME} +)+(?=(?:i|you|we|he|she|they|it|that|this|the|please|pls|can you|could you|yes|no)\b)"
    rf"|, @?{_NAME}(?= *(?:[.,!?]|\W*$))",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    people: tuple[Person, ...]  # More than one if the name is shared.


def find_mentions(
    roster: Roster, audience: Audience | None, text: str, least: Use = Use.NAME
) -> list[Mention]:
    """The names in the text of people whom the audience knows, or with none of anyone.

    Longest match first, left to right.
    """
    mentions: list[Mention] = []
    for place, callings in _uses(roster, text, least):
        if mentions and place.start < mentions[-1].end:
            continue
        people = roster.get({one.person for one in callings})
        if audience is not None:
            people = roster.known_to(audience, people) or [one for one in people if _is_roster_only(one)]
        known = {one.id for one in people}
        callings = _likeliest([one for one in callings if one.person in known])
        # "alex" and "Alex" can be two people, and then the spelling tells them apart.
        meant = {one.person for one in [one for one in callings if one.spelling == place.written] or callings}
        if meant:
            mentions.append(Mention(place.start, place.end, tuple(one for one in people if one.id in meant)))
    return mentions


def refers_to(roster: Roster, text: str, erased: Set[int], concerned: Set[int | None]) -> bool:
    """Whether a record's text may name someone who was erased. A doubtful name counts.

    A name that is shared with one of those `concerned`, the record's owner and source, is taken as theirs.
    """
    return any(
        not ids.isdisjoint(erased) and concerned.isdisjoint(ids - erased)
        for ids in _meant(roster, text, Use.PERHAPS)
    )


def surely_named(roster: Roster, text: str) -> set[int]:
    """Those whom the text calls by a name that is theirs alone."""
    return {person for ids in _meant(roster, text, Use.NAME) if len(ids) == 1 for person in ids}


def mentions_of(person: Person, text: str) -> list[Mention]:
    """Where a text names someone who is already known to be meant. It needs no roster."""
    callings = [Calling(person.id, name, shown=True) for name in (person.name, *person.aliases)]
    callings += [Calling(person.id, part, surname=at > 0) for at, part in enumerate(parts_of(person.name))]
    by_key: dict[str, list[Calling]] = {}
    for calling in callings:
        by_key.setdefault(name_key(calling.spelling), []).append(calling)
    mentions: list[Mention] = []
    for place, found in _places(text, by_key):
        uses = {_use(place, one) for one in found}
        is_meant = max(uses) >= Use.PERHAPS or (
            Use.THING not in uses and not all(one.surname for one in found)
        )
        if is_meant and (not mentions or place.start >= mentions[-1].end):
            mentions.append(Mention(place.start, place.end, (person,)))
    return mentions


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


def _meant(roster: Roster, text: str, least: Use) -> Iterator[set[int]]:
    """For each name in the text, those who go by it."""
    taken_until = 0
    for place, callings in _uses(roster, text, least):
        if place.start >= taken_until:
            taken_until = place.end
            yield {one.person for one in _likeliest(callings)}


def _uses(roster: Roster, text: str, least: Use) -> Iterator[tuple[Place, list[Calling]]]:
    """Each place that reads as a name, with the ways in which it does."""
    places = _places(text, roster.callings_in(text))
    read = [(place, {one: _use(place, one) for one in callings}) for place, callings in places]
    # A text keeps to one sense of a word: "Ruby 3.4 is out, and Ruby is faster now".
    things = {place.written for place, uses in read if set(uses.values()) == {Use.THING}}
    for place, uses in read:
        needed = Use.PERSON if place.written in things else least
        found = [one for one, use in uses.items() if use >= needed]
        if found := [one for one in found if not _is_another(roster, place, one)]:
            yield place, found


def _use(place: Place, one: Calling) -> Use:
    return place.use(one.spelling, surname=one.surname, shown=one.shown, doubtful=one.doubtful)


def _places(text: str, by_key: Mapping[str, list[Calling]]) -> Iterator[tuple[Place, list[Calling]]]:
    """Each span that spells a name: left to right, the longest first."""
    if not by_key:
        return
    spans = [
        (match.start(), match.start() + len(re.sub("['’]s$", "", match[0]))) for match in WORD.finditer(text)
    ]
    openings = {key.partition(" ")[0] for key in by_key}
    candidates = {
        (start, end)
        for at, (start, first_end) in enumerate(spans)
        if name_key(text[start:first_end]).partition(" ")[0] in openings
        for _, end in spans[at : at + MOST_NAME_WORDS]
    }
    names = {one.spelling for callings in by_key.values() for one in callings}
    for name in filter(UNSPACED_RUN.match, names):  # No spaces mark where these names start.
        candidates.update(match.span() for match in re.finditer(re.escape(name), text))
    for start, end in sorted(candidates, key=lambda span: (span[0], -span[1])):
        if callings := by_key.get(name_key(text[start:end])):
            yield Place(text, start, end), callings


def _is_another(roster: Roster, place: Place, calling: Calling) -> bool:
    return _is_a_namesake(roster, place, calling) or (calling.surname and _is_a_tool(roster, place))


def _is_a_tool(roster: Roster, place: Place) -> bool:
    """Few go by their surname, so "Jenkins is slow" is read as the team mostly uses the word."""
    if (
        place.suggests_a_person
        or not frequency(place.written)
        or THIRD_PERSON.intersection(words(place.text))
    ):
        return False
    return roster.names.is_a_thing_here(place.written)


def _is_a_namesake(roster: Roster, place: Place, calling: Calling) -> bool:
    """Michael Jordan is not Ana Jordan, nor Ana Lind either."""
    if calling.shown or not (neighbour := place.neighbour(before=calling.surname)):
        return False
    return len(parts_of(calling.spelling)) == 1 and (
        not roster.callings_in(neighbour) and len(parts_of(roster.get([calling.person])[0].name)) > 1
    )


def _likeliest(callings: list[Calling]) -> list[Calling]:
    """A word that is one person's given name and another's surname means the first."""
    return [one for one in callings if not one.surname] or callings


def _is_roster_only(person: Person) -> bool:
    return all(account.startswith("roster:") for account in person.accounts)
