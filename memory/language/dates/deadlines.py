"""The day by which a sentence says that something will be done."""

import difflib
import re
from datetime import date, timedelta

from memory.language.dates.days import WEEKDAYS
from memory.language.dates.grammar import Form, When, find_dates

FURTHEST = timedelta(200)  # Beyond this, a date without a year has more likely passed.
_SHORTHAND = {
    r"eod|cob|end of (?:the )?day|end of play|this (?:arvo|aft|pm)|(?:after|before|by) lunch|tonite": "today",
    r"in (?:\d+|an?) ?(?:min(?:ute)?s?|hrs?)": "today",
    r"tmrw?|tomoz|tomo|tmw|in the morning": "tomorrow",
    r"eow|end of (?:the )?week": "this week",
    r"eom|end of (?:the )?month|month[- ]end": "this month",
    r"(?:at|over|by) the weekend": "this weekend",
}
_MISSPELT_DAY = re.compile(r"\b[a-z]{3,7}day\b", re.IGNORECASE)
_LIMITS = ("by", "before", "due", "to", "within")
_NO_LIMITS = ("since", "from", "of", "about", "after", "than")


def deadline_in(sentence: str, said_on: date) -> date | None:
    """A day that follows "by" or the like comes first, and then the last that is named."""
    text = _MISSPELT_DAY.sub(_respelt, sentence)
    found = _limits(text, said_on)
    if not found:  # "Friday, end of day" is not today.
        for pattern, meant in _SHORTHAND.items():
            text = re.sub(rf"\b(?:{pattern})\b", meant, text, flags=re.IGNORECASE)
        found = _limits(text, said_on)
    return max(reversed(found), key=lambda pair: pair[0].lead in _LIMITS)[1] if found else None


def _limits(text: str, said_on: date) -> list[tuple[When, date]]:
    return [
        (when, day)
        for when in find_dates(text, said_on)
        if (day := _last_day(when, said_on))
        and said_on <= day <= said_on + FURTHEST
        and (when.lead not in _NO_LIMITS or text[: when.span[0]].lower().endswith("end "))
        and not text[: when.span[0]].lower().endswith("not ")
        and not text.startswith(("'s", "’s"), when.span[1])  # "Friday's release"
    ]


def _last_day(when: When, said_on: date) -> date | None:
    last = when.ahead.last
    if when.form is Form.CALENDAR and when.unit == "week":
        friday = last - timedelta(2)
        return friday if friday >= said_on else friday + timedelta(7)
    if when.form is Form.LENGTH:
        return last if when.lead in ("in", "within") else None
    if when.form is Form.WEEKDAY and not when.which and last == said_on and when.lead != "by":
        return last + timedelta(7)  # Of today, people say "today".
    if when.form is Form.MONTH:
        return last if when.lead in ("by", "of") else None
    return None if when.form in (Form.YEAR, Form.AGO) or when.unit in ("sprint", "term", "year") else last


def _respelt(word: re.Match[str]) -> str:
    return next(iter(difflib.get_close_matches(word[0].lower(), WEEKDAYS, 1, 0.85)), word[0])
