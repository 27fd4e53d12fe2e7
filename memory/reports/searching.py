"""A search as a reply: from a plain request, or from a query with `from:`, `in:`, `since:` and `before:`."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import tzinfo
from typing import TypeVar

from memory.audience import Audience
from memory.chat.excerpts import to_quote
from memory.chat.mentions import find_mentions
from memory.chat.search import EVERYTHING, Narrowing, search
from memory.errors import SaysoError
from memory.language.dates import Period, parse_since, short_date
from memory.language.text import fold, one_line, shorten, stems
from memory.query.anchor import Anchor, Asking
from memory.query.answer import Answer, Span
from memory.reports.lines import bullet, counted, lead, listed, section
from memory.reports.periods import period_asked
from memory.reports.report import Report
from memory.store import Memory
from memory.types import Message, Person

SHOWN = 8
LONGEST_SHOWN = 200
LONGEST_VALUE = 4  # Words.
_OPERATOR = re.compile(r"(?<!\S)(from|in|since|before):\s*", re.IGNORECASE)
_SPOKEN_OF = re.compile(r"\b(?:about|on|of|for|to|with|mention\w*|nam\w+|regarding) @?$", re.IGNORECASE)
Value = TypeVar("Value")


def found_messages(report: Report) -> Answer | None:
    """Someone whom the request names is the author, unless it seeks what is said of them."""
    anchor, period = report.anchor, period_asked(report)
    sought = [
        person
        for mention in find_mentions(report.memory.roster, report.audience, anchor.question)
        for person in mention.people
        if _SPOKEN_OF.search(anchor.question[: mention.start])
    ]
    authors = tuple(one for one in anchor.named if one not in sought)
    period = period if period and period.strict else Period(None, None, True, "")
    narrowing = Narrowing(authors, anchor.channels, period.start, period.end, tuple(sought))
    topic = anchor.topic.replace(period.phrase, "")
    query = one_line(" ".join([topic, *(one.name for one in sought)]))
    if not query and narrowing == EVERYTHING:
        return None
    answer = search_reply(report.memory, report.audience, query, narrowing, report.asking)
    # The ordinary answer would look beyond the person, the channel or the time.
    return None if answer.abstained and narrowing == EVERYTHING else replace(answer, anchor=anchor)


def search_reply(
    memory: Memory, audience: Audience, query: str, narrowing: Narrowing, asking: Asking, most: int = SHOWN
) -> Answer:
    if not query and narrowing == EVERYTHING:
        raise SaysoError("Give some words to search for, or a person, a channel or a time.")
    anchor, zone = Anchor(query, query, narrowing.people), asking.zone or memory.policy.timezone
    found = search(memory, audience, query, most, narrowing)
    what = _described(memory, query, narrowing, zone, asking.now)
    if not found:
        return Answer(anchor, notice=f"I found no message{what}.")
    # Beside messages that have every word, the others are only near in meaning.
    exact = [one for one in found if stems(query) <= stems(one.text)] or found
    near = [one for one in found if one not in exact]
    order = "" if len(exact) == 1 else ", the closest first" if query else ", the latest first"
    lines = [lead(Span(f"{counted(len(exact), 'message')}{what}{order}."))]
    for one in (*exact, *near):
        where = f"{one.speaker} in #{one.channel_name}, {short_date(one.ts, zone, asking.now)}"
        lines.append(bullet(Span(f"“{_shown(one, query)}” ({where})", (one.id,))))
    lines[len(exact) + 1 :] = section("Perhaps related", lines[len(exact) + 1 :])
    return Answer(anchor, report=lines, evidence=[*exact, *near])


def read_query(memory: Memory, audience: Audience, text: str, asking: Asking) -> tuple[str, Narrowing]:
    """The words to search for, and what its operators narrow it to."""
    query, *parts = _OPERATOR.split(text)
    found = EVERYTHING
    for operator, rest in zip(map(str.lower, parts[::2]), parts[1::2], strict=True):
        if operator == "from":
            person, rest = _value(rest, lambda name: person_named(memory, audience, name, asking))
            found = replace(found, people=(*found.people, person))
        elif operator == "in":
            channels, rest = _value(rest, lambda name: channels_named(memory, audience, name))
            found = replace(found, channels=channels | (found.channels or frozenset()))
        else:
            ts, rest = _value(rest, lambda when: time_named(memory, audience, when, asking))
            found = replace(found, start=ts) if operator == "since" else replace(found, end=ts)
        query += f" {rest}"
    return one_line(query), found


def person_named(memory: Memory, audience: Audience, name: str, asking: Asking) -> Person:
    """Someone whom the audience cannot know of looks like someone who does not exist."""
    if asking.person and name.lower() == "me":
        return asking.person
    people = memory.roster.known_to(audience, memory.roster.named(name))
    people = [one for one in people if not asking.mentioned.isdisjoint(one.accounts)] or people
    if len(people) > 1:
        choices = listed([f"#{one.id} ({one.name})" for one in people], "or")
        raise SaysoError(f"Which {shorten(name, 80)} do you mean: {choices}? Give the number with its #.")
    if not people:
        raise SaysoError(f"I know nobody called {shorten(name, 80)}.")
    return people[0]


def channels_named(memory: Memory, audience: Audience, name: str) -> frozenset[str]:
    wanted = fold(name.strip().removeprefix("#"))
    visible = (one for one in memory.channels.all().values() if one.id in audience.channels)
    if not (found := frozenset(one.id for one in visible if wanted in (fold(one.name), fold(one.id)))):
        raise SaysoError(f"I can search no channel called {shorten(name, 80)}.")
    return found


def time_named(memory: Memory, audience: Audience, when: str, asking: Asking) -> float:
    zone = asking.zone or memory.policy.timezone
    return parse_since(when, asking.now, zone, memory.messages.latest_time(audience))


def _value(text: str, read: Callable[[str], Value]) -> tuple[Value, str]:
    """As many of the first words as make a value, and the words after them."""
    said: Sequence[str] = text.split()
    if not said:
        raise SaysoError("Give a value after the colon, as in from:Ana, in:#design or since:last week.")
    for count in range(min(len(said), LONGEST_VALUE), 1, -1):
        with suppress(SaysoError):
            return read(" ".join(said[:count]).strip('"“”')), " ".join(said[count:])
    return read(said[0].strip('"“”')), " ".join(said[1:])


def _shown(message: Message, query: str) -> str:
    """The words sought may be in what it quotes or pastes, so a short message is shown whole."""
    whole = one_line(message.text)
    if len(whole) <= LONGEST_SHOWN and not message.whole:
        return whole
    return shorten(to_quote(message, stems(query), with_code=True) or whole, LONGEST_SHOWN)


def _described(memory: Memory, query: str, narrowing: Narrowing, zone: tzinfo, now: float) -> str:
    channels = sorted(
        f"#{one.name}" for id_, one in memory.channels.all().items() if id_ in (narrowing.channels or ())
    )
    parts = {
        "on": query and f"“{shorten(query, 80)}”",
        "from": narrowing.people and listed([one.name for one in narrowing.people], "or"),
        "in": channels and listed(channels, "or"),
        "since": narrowing.start and short_date(narrowing.start, zone, now),
        "and before" if narrowing.start else "before": narrowing.end
        and narrowing.end <= now
        and short_date(narrowing.end, zone, now),
    }
    return "".join(f" {word} {value}" for word, value in parts.items() if value)
