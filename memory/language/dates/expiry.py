"""For which days something holds: "out next week" is soon over, and "never on Fridays" is not."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from memory.language.dates.days import Days
from memory.language.dates.grammar import NAMED, Form, When, find_dates
from memory.language.dates.tense import HABIT

FOR_NOW = timedelta(60)  # "At the moment", with no end given.
_SO_FAR = re.compile(r"\b(?:been|haven['’]?t|i['’]?ve|since)\b", re.IGNORECASE)
_ENDS = re.compile(r"\b(?:until|till?|through|thru|up to|back (?:on|in))\b", re.IGNORECASE)
_BEGINS = re.compile(r"\b(?:since|from|starting|as of|after|onwards?)\b", re.IGNORECASE)
_ONE_OFF = re.compile(
    r"\b(?:i['’]?ll|will|i['’]?m (?:out|off|away)|can['’]?t make|won['’]?t|this|next|on leave|ooo|back)\b",
    re.I,
)
_FOR_NOW = re.compile(
    r"\b(?:at the moment|right now|for now|for a (?:while|bit)|atm|temporarily|swamped|slammed|sprain\w*)\b",
    re.IGNORECASE,
)


def days_meant(text: str, said_on: date, *, of_timing: bool = True) -> Days | None:
    """The days that a statement is limited to, or None if it stands until it is taken back."""
    found = find_dates(text, said_on)
    named = _named(found, said_on)
    weekdays = [one for one in found if one.form is Form.WEEKDAY and one.ahead.last >= said_on]
    weekdays = weekdays if _ONE_OFF.search(text) else []
    if (ending := _ENDS.search(text)) and (
        ends := named or [one for one in weekdays if one.span[1] > ending.end()]
    ):
        return Days(_all(ends).first if len(ends) > 1 else said_on, _all(ends).last)
    lengths = [
        one for one in found if _is_how_long(one, said_on) and not text.startswith(" now", one.span[1])
    ]
    if lengths and not _SO_FAR.search(text):
        start = _all(named).first if named else said_on
        return Days(start, start + (lengths[0].ahead.last - said_on))
    is_range = len(named) > 1 or any(
        one.form is Form.DATE and one.ahead.first < one.ahead.last for one in named
    )
    if _BEGINS.search(text) and not is_range and (named or any(_BEGINS.match(one.lead) for one in weekdays)):
        return None
    limits = [one for one in named if one.form is Form.CALENDAR and one.which != "all"]
    if HABIT.search(text) and not limits:
        return None
    # "No cake today, I'm coeliac" and "went fishing this weekend" only say when the matter came up.
    if (named or weekdays) and (of_timing or (limits and "weekend" not in text.lower())):
        return _all(named or weekdays)
    return Days(said_on, said_on + FOR_NOW) if _FOR_NOW.search(text) else None


def days_asked_about(question: str, today: date) -> Days | None:
    found = find_dates(question, today)
    if not (
        named := _named(found, today) or [one for one in found if _is_how_long(one, today) and one.which]
    ):
        return None
    leads = {one.lead for one in named}
    return Days(
        today if leads & {"before", "by", "until"} else _all(named).first,
        date.max if leads & {"after", "from", "starting"} and len(named) == 1 else _all(named).last,
    )


def _named(found: Sequence[When], today: date) -> list[When]:
    """Those that name their days outright. "Last week" only tells when something began."""
    named = [one for one in found if one.form in NAMED and one.unit not in ("day", "hour")]
    return [one for one in named if one.form in (Form.DATE, Form.MONTH) or one.ahead.last >= today]


def _is_how_long(when: When, today: date) -> bool:
    lasts = when.form is Form.ROLLING or (when.form is Form.LENGTH and when.lead == "for")
    return lasts and when.unit not in ("hour", "year") and when.ahead.last > today


def _all(found: Sequence[When]) -> Days:
    return Days(min(one.ahead.first for one in found), max(one.ahead.last for one in found))
