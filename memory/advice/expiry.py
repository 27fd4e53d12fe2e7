"""For which days something holds: "out next week" is soon over, and "never on Fridays" is not."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from memory.advice.cues import DAY, HABIT, MONTH, any_of
from memory.language.dates import MONTHS, WEEKDAYS

FOR_NOW = timedelta(60)  # "At the moment", with no end given.
_COUNTS = {"a": 1, "one": 1, "two": 2, "couple": 2, "three": 3, "few": 3, "four": 4, "five": 5, "six": 6}
_COUNTS |= {"seven": 7, "eight": 8, "nine": 9, "ten": 10, "twelve": 12, "": 1}
_UNITS = {"day": 1, "week": 7, "fortnight": 14, "month": 31, "sprint": 14, "quarter": 92, "term": 100}
_NTH = r"(\d\d?)(?:st|nd|rd|th)?"
_DATE = any_of(
    rf"(?:{_NTH} ?(?:-|–|to|and) ?(?:the )?)?{_NTH} (?:of )?({MONTH})",
    rf"({MONTH})(?: (?:the )?{_NTH}(?: ?(?:-|–|to) ?{_NTH})?)?",
)
_SPAN = re.compile(rf"{_NTH} ?(?:-|–|to) ?(?:the )?\d")
_BARE_NTH = any_of(r"(\d\d?)(?:st|nd|rd|th)(?! (?:floor|time|of (?:each|every|the)))")
_LENGTH = any_of(
    r"(?:for|next|another)(?: the next| about| another| at least)? (?:a )?(\d\d?"
    rf"|{'|'.join(filter(None, _COUNTS))})?"
    rf" ?(?:of |more )?({'|'.join(_UNITS)})s?(?! now)"
)
_SO_FAR = any_of(r"been|haven't|i've|since")
_RELATIVE = any_of(
    r"(this|next|all|the rest of the|end of the) (week(?:end)?|month|sprint|quarter|term|year)"
)
_TODAY = any_of(r"today|tonight|this (?:morning|afternoon|evening)|(tomorrow)")
_WEEKDAY = any_of(rf"(this |next )?(?!\w+days)({DAY})")
_DAYS, _RANGE = any_of(DAY), any_of(rf"({DAY}) ?(?:-|–|to|through) ?({DAY})")
_ENDS = any_of(r"until|till|til|through|thru|up to|back (?:on|in)")
_BEGINS = any_of(r"since|from|starting|as of|after|back in")
_ONE_OFF = any_of(r"i'll|will|i'm (?:out|off|away)|can't make|won't|this|next|on leave|ooo|back")
_FOR_NOW = any_of(
    r"at the moment|right now|for now|for a (?:while|bit)|atm|temporarily|swamped|slammed|sprain\w*"
)


@dataclass(frozen=True)
class Days:
    first: date
    last: date

    def overlaps(self, other: "Days") -> bool:
        return self.first <= other.last and other.first <= self.last


def days_meant(text: str, said_on: date, *, of_timing: bool = True) -> Days | None:
    """The days that a statement is limited to, or None if it stands until it is taken back."""
    spans = [*_dates(text, said_on), *_relative(text, said_on)]
    if ending := _ENDS.search(text):
        ends = spans or _weekdays(text[ending.end() :], said_on) * bool(_ONE_OFF.search(text))
        if ends:
            starts = min(one.first for one in ends) if len(ends) > 1 else said_on
            return Days(starts, max(one.last for one in ends))
    if not _SO_FAR.search(text) and (length := _LENGTH.search(text)) and length[1]:
        count = int(length[1]) if length[1].isdigit() else _COUNTS[length[1].lower()]
        start = min((one.first for one in spans), default=said_on)
        return Days(start, start + timedelta(count * _UNITS[length[2].lower()]))
    if _BEGINS.search(text) and len(spans) == 1 and not _SPAN.search(text):
        return None
    limited = any(match[1].lower() != "all" for match in _RELATIVE.finditer(text))
    if HABIT.search(text) and not limited:
        return None
    if not spans and of_timing and _ONE_OFF.search(text):
        spans = _weekdays(text, said_on)
    # "No cake today, I'm coeliac" and "went fishing this weekend" only say when the matter came up.
    if spans and (of_timing or (limited and "weekend" not in text.lower())):
        return Days(min(one.first for one in spans), max(one.last for one in spans))
    return Days(said_on, said_on + FOR_NOW) if _FOR_NOW.search(text) else None


def days_asked_about(question: str, today: date) -> Days | None:
    spans = [*_dates(question, today), *_relative(question, today)]
    if not spans:
        return None
    before = re.search(r"\b(before|by|until)\b", question, re.IGNORECASE)
    after = re.search(r"\b(after|from|starting)\b", question, re.IGNORECASE)
    return Days(
        today if before else min(one.first for one in spans),
        date.max if after else max(one.last for one in spans),
    )


def weekdays_in(text: str) -> set[int]:
    days = {_weekday_of(day) for day in _DAYS.findall(text)}
    for first, last in _RANGE.findall(text):
        days.update(range(_weekday_of(first), _weekday_of(last)))
    return days | ({5, 6} if "weekend" in text.lower() else set())


def _weekday_of(word: str) -> int:
    return next(index for index, name in enumerate(WEEKDAYS) if name.startswith(word[:3].lower()))


def _dates(text: str, said_on: date) -> list[Days]:
    spans = []
    for match in _DATE.finditer(text):
        name = (match[3] or match[4])[:3].lower()
        month = next(index for index, one in enumerate(MONTHS, 1) if one.startswith(name))
        start = date(said_on.year + (month < said_on.month - 1), month, 1)
        nths = [int(one) for one in (match[1], match[2], match[5], match[6]) if one] or [1, 31]
        first, last = (start + relativedelta(day=max(nth, 1)) for nth in (nths[0], nths[-1]))
        if first > last and match[3]:  # "22nd to 3 July"
            first -= relativedelta(months=1)
        spans.append(Days(first, last + relativedelta(months=int(first > last))))
    for match in [] if spans else _BARE_NTH.finditer(text):
        with suppress(ValueError):
            day = (said_on + relativedelta(months=int(int(match[1]) < said_on.day))).replace(
                day=int(match[1])
            )
            spans.append(Days(day, day))
    return spans


def _relative(text: str, said_on: date) -> list[Days]:
    spans = [Days(day := said_on + timedelta(bool(match[1])), day) for match in _TODAY.finditer(text)]
    for match in _RELATIVE.finditer(text):
        ahead, unit = int(match[1].lower() == "next"), match[2].lower().removesuffix("end")
        if unit == "week":
            monday = said_on + timedelta(7 * ahead - said_on.weekday())
            spans.append(Days(monday, monday + timedelta(6)))
        elif unit == "month":
            first = said_on + relativedelta(months=ahead, day=1)
            spans.append(Days(first, first + relativedelta(day=31)))
        elif unit == "year":
            spans.append(Days(date(said_on.year + ahead, 1, 1), date(said_on.year + ahead, 12, 31)))
        else:
            spans.append(Days(said_on, said_on + timedelta((1 + ahead) * _UNITS[unit])))
    return spans


def _weekdays(text: str, said_on: date) -> list[Days]:
    """ "Next Friday" has two readings, and holds until the later one."""
    spans = []
    for match in _WEEKDAY.finditer(text):
        day = said_on + timedelta((_weekday_of(match[2]) - said_on.weekday()) % 7)
        spans.append(Days(day, day + timedelta(7 * ((match[1] or "").lower() == "next "))))
    return spans
