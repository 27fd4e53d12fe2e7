"""Whether the day that a question asks about has given way to another."""

from collections.abc import Iterable
from datetime import date, tzinfo

from memory.language.dates import day_of
from memory.language.dates.grammar import Form, When, find_dates
from memory.language.speech import own_words
from memory.types import Message

_OF_ONE_DAY = (Form.DAY, Form.WEEKDAY, Form.NTH, Form.DATE)


def has_moved(question: str, earlier: Iterable[Message], latest: Message, zone: tzinfo) -> bool:
    """An earlier message named that day, and the latest names only others."""
    asked = find_dates(question, day_of(latest.ts, zone))
    # Which day "tomorrow" is depends on when it is asked.
    if not asked or any(one.form not in _OF_ONE_DAY or one.form is Form.DAY for one in asked):
        return False

    def names_it(message: Message) -> bool:
        return any(_is_meant(when, day) for when in asked for day in _days_in(message, zone))

    return bool(_days_in(latest, zone)) and not names_it(latest) and any(map(names_it, earlier))


def _days_in(message: Message, zone: tzinfo) -> list[date]:
    found = find_dates(own_words(message.text), day_of(message.ts, zone))
    return [one.ahead.first for one in found if one.form in _OF_ONE_DAY]


def _is_meant(asked: When, day: date) -> bool:
    meant = asked.ahead.first
    if asked.form is Form.WEEKDAY:
        return day.weekday() == meant.weekday()
    return day.day == meant.day and (asked.form is Form.NTH or day.month == meant.month)
