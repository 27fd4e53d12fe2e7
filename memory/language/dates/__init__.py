"""Dates in English chat. One grammar reads them, for records, questions, digests and advice alike."""

from memory.language.dates.days import MONTHS, WEEKDAYS, Days, day_of, iso, long_date, short_date
from memory.language.dates.deadlines import deadline_in
from memory.language.dates.expiry import days_asked_about, days_meant
from memory.language.dates.grammar import DAY, names_a_date, weekdays_in
from memory.language.dates.periods import DEFAULT_SINCE, Period, find_period, parse_since
from memory.language.dates.pinning import pin_dates

__all__ = [
    "DAY",
    "DEFAULT_SINCE",
    "MONTHS",
    "WEEKDAYS",
    "Days",
    "Period",
    "day_of",
    "days_asked_about",
    "days_meant",
    "deadline_in",
    "find_period",
    "iso",
    "long_date",
    "names_a_date",
    "parse_since",
    "pin_dates",
    "short_date",
    "weekdays_in",
]
