"""When a digest's period starts."""

import re
from contextlib import suppress
from datetime import datetime, tzinfo

from memory.errors import SaysoError
from memory.language.text import one_line, shorten
from memory.query.periods import find_period

DEFAULT_SINCE = "7 days"
_COUNTS = {"a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7}
_UNITS = {"d": "days", "w": "weeks", "m": "months"}
_LENGTH = re.compile(
    rf"(?:(?:the )?(?:last|past) )?(\d{{1,3}} ?|(?:{'|'.join(_COUNTS)}) )"
    r"(h|hours?|d|days?|w|weeks?|months?)(?: ago)?"
)


def parse_since(given: str, now: float, zone: tzinfo, latest: float | None = None) -> float:
    """`latest` is when the chat last spoke, for a date without a year."""
    start = None
    with suppress(ValueError, OverflowError, OSError):
        start = _start(one_line(given).lower().strip('"“”').removeprefix("since "), now, zone, latest)
    if start is None:
        raise SaysoError(
            f"I cannot read “{shorten(given, 40)}” as a time. "
            "Give a date such as 2026-03-19 or 19 March, or yesterday, Monday, last week or 3 days."
        )
    if start > now:
        raise SaysoError(f"“{shorten(given, 40)}” is in the future. Give an earlier time.")
    return max(start, 0)


def _start(phrase: str, now: float, zone: tzinfo, latest: float | None) -> float | None:
    if length := _LENGTH.fullmatch(phrase):
        count, unit = _COUNTS.get(length[1].strip()) or int(length[1]), length[2][0]
        if unit == "h":
            return now - 3600 * count
        phrase = f"last {count} {_UNITS[unit]}"
    if re.match(r"\d{4}-\d\d-\d\d[t ]\d", phrase):
        moment = datetime.fromisoformat(phrase.upper())
        return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
    period = find_period(whole := f"since {phrase}", now, zone, latest)
    is_range = re.search(" (to|and) ", phrase)
    return period.start if period and period.phrase == whole and not is_range else None
