"""Finding the phrases that name days, and the days that each can mean.

The libraries that search text for dates take "we", "may" and "sat" for them, and give one instant where chat
means a stretch or has two readings. So the grammar is ours. dateutil does the sums, and text2num the numbers.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from enum import Enum, auto

from dateutil.relativedelta import relativedelta
from text_to_num import text2num

from memory.language.dates.days import MONTHS, WEEKDAYS, Days

DAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|mon|tues?|weds?|thu(?:rs?)?|fri)"
_MONTH = "|".join((*MONTHS, "sept", *(name[:3] for name in MONTHS)))
_NTH = r"\d\d?(?:st|nd|rd|th)?"
_TO = r" ?(?:-|–|to|and|through) ?(?:the )?"
_OFFSETS = {"day before yesterday": -2, "yesterday": -1, "last night": -1, "tomorrow": 1}
_OFFSETS |= {"day after tomorrow": 2, "today": 0, "tonight": 0}
_OFFSETS |= dict.fromkeys(("this morning", "this afternoon", "this evening"), 0)
_STEPS = {"last": -1, "past": -1, "previous": -1, "next": 1, "coming": 1, "another": 1}
_UNITS = {
    "hour": relativedelta(hours=1),
    "day": relativedelta(days=1),
    "weekend": relativedelta(weeks=1),
    "week": relativedelta(weeks=1),
    "fortnight": relativedelta(weeks=2),
    "sprint": relativedelta(weeks=2),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "term": relativedelta(days=100),
    "year": relativedelta(years=1),
}
_UNIT = "|".join(_UNITS)
_ROUGH_COUNTS = {"a": 1, "an": 1, "couple": 2, "few": 3, "several": 5}
_COUNT_IN_WORDS = re.compile(rf"\b(?:[a-z]+[- ]){{1,3}}?(?=(?:more )?(?:{_UNIT})s?\b)", re.IGNORECASE)
_PHRASE = re.compile(
    r"(?<![\w/.#=@`$£€])"  # Not within a link, a file name, code or a price.
    r"(?:(?P<lead>as of|as at|back in|back on|up to|about|after|before|between|by|due|during|for|from|in|is"
    r"|of|on|over|since|starting|than|through|till?|to|until|within) )?"
    r"(?P<phrase>(?P<the>the )?(?:"
    rf"(?P<day>{'|'.join(_OFFSETS)})"
    rf"|(?:{DAY},? (?:the )?)?(?:(?P<iso>\d{{4}}-\d\d-\d\d)"
    rf"|(?:(?:(?P<early>{_NTH}){_TO})?(?P<late>{_NTH}) (?:of )?(?P<month>{_MONTH})"
    rf"|(?:(?P<which_month>last|this|next) )?(?P<month_first>{_MONTH})"
    rf"(?: (?:the )?(?P<first>{_NTH})(?:{_TO}(?P<last>{_NTH})\b(?! (?:{_MONTH})\b))?\b)?"
    r")(?:,? (?P<year>(?:19|20)\d\d))?"
    r"|(?P<nth>\d\d?)(?:st|nd|rd|th))"
    rf"|(?:(?P<which_day>last|next|this(?: past| coming)?) )?(?!\w+days)(?P<weekday>{DAY})"
    r"(?:,? (?:of )?(?P<of_week>last|this|next) week)?"
    rf"|(?:(?P<which>(?:this |these )?(?:{'|'.join(_STEPS)})|this|all|(?:rest|end) of the) )?"
    rf"(?:(?:about |at least )?(?P<count>\d{{1,20}})[ -]?(?:more )?)?(?P<unit>{_UNIT})s?(?P<ago> ago)?"
    r"|(?P<only_year>(?:19|20)\d\d)"
    r"))(?![\w`(]|[./@]\w)",
    re.IGNORECASE,
)
_WEEKDAYS = re.compile(rf"\b({DAY})(?: ?(?:-|–|to|through) ?({DAY}))?\b", re.IGNORECASE)
_WORD_BEFORE = re.compile(r"([\w'’]+) $")
_WORD_AFTER = re.compile(r" (?!I\b)(\w+)")
_IN_ASCII = str.maketrans("ıİſ", "iIs")  # A pattern that ignores case takes these too, as in "tonıght".
_IN_A_LEAP_YEAR = date(2000, 1, 31)  # From here every day of a month exists.
OWNERS = ("the", "a", "my", "your", "his", "her", "our", "their", "its", "every", "each")


class Form(Enum):
    DAY = auto()  # tomorrow
    WEEKDAY = auto()  # this Monday
    NTH = auto()  # the 3rd
    DATE = auto()  # 12-19 May
    MONTH = auto()
    YEAR = auto()
    CALENDAR = auto()  # next week
    ROLLING = auto()  # the last seven days
    AGO = auto()
    LENGTH = auto()  # six weeks


NAMED = (Form.DAY, Form.NTH, Form.DATE, Form.MONTH, Form.CALENDAR)  # These say outright which days.


@dataclass(frozen=True)
class When:
    """A phrase that names days. Which days can depend on whether its sentence looks back or ahead."""

    form: Form
    back: Days
    ahead: Days
    span: tuple[int, int]  # In the text, with its lead.
    lead: str  # The preposition before it, if any.
    phrase: str
    which: str  # "last", "this", "next" or the like.
    unit: str
    count: int


def find_dates(text: str, today: date, latest: date | None = None) -> list[When]:
    """Looking back, a date without a year is the last one up to `latest`, or else up to today."""
    found = []
    for match in _PHRASE.finditer(_COUNT_IN_WORDS.sub(_in_digits, text.translate(_IN_ASCII))):
        parts = {name: part.lower() for name, part in match.groupdict("").items()}
        which = (parts["which"] or parts["which_day"] or parts["which_month"]).rpartition(" ")[2]
        if not _is_something_else(text, match, parts):
            with suppress(ValueError, OverflowError):  # There is no such day.
                readings = _read(parts, _STEPS.get(which, 0), today, latest or today)
                written = (parts["lead"], text[match.start("phrase") : match.end()], which, parts["unit"])
                found.append(When(*readings, match.span(), *written, int(parts["count"] or 1)))
    return found


def names_a_date(text: str) -> bool:
    """Whether it names days of the calendar, whenever it was said."""
    return any(one.form in NAMED for one in find_dates(text, _IN_A_LEAP_YEAR))


def weekdays_in(text: str) -> set[int]:
    """The days of the week that it names, from 0 for Monday. "Mon-Wed" names three."""
    days = {5, 6} if "weekend" in text.lower() else set()
    for names in _WEEKDAYS.findall(text.translate(_IN_ASCII)):
        first, last = (_place(name or names[0], WEEKDAYS) for name in names)
        days.update((first + step) % 7 for step in range((last - first) % 7 + 1))
    return days


def words_beside(text: str, start: int, end: int) -> tuple[str, str]:
    """Empty where punctuation or the text's end comes first."""
    before, after = _WORD_BEFORE.search(text, max(start - 40, 0), start), _WORD_AFTER.match(text, end)
    return before[1] if before else "", after[1] if after else ""


def _in_digits(match: re.Match[str]) -> str:
    """The words before a unit, with their number in as many digits, so that nothing moves."""
    for word in re.finditer(r"\w+", match[0]):
        said = match[0][word.start() : -1].lower()
        with suppress(ValueError):
            count = _ROUGH_COUNTS.get(said.removeprefix("a ").removesuffix(" of")) or text2num(said, "en")
            if len(str(count)) <= len(said):
                return f"{match[0][: word.start()]}{count:0{len(said)}}{match[0][-1]}"
    return match[0]


def _is_something_else(text: str, match: re.Match[str], parts: dict[str, str]) -> bool:
    """A name such as USA Today, the verb "may", "my last week", "the 3rd floor" or a mere number."""
    start, lead = match.start("phrase"), parts["lead"]
    before, after = words_beside(text, start, match.end())
    if parts["day"]:
        capitalised = text[match.start("day")].isupper() and before
        in_a_name = capitalised and (before[0].isupper() or after[:1].isupper())
        return bool(in_a_name or (parts["the"] and not parts["day"].startswith("day ")))
    if parts["month_first"] == "may" and not (parts["first"] or parts["year"]):
        return not (lead or (before and match["month_first"] == "May"))
    if parts["nth"]:
        return after.lower() in ("floor", "time", "of")
    if parts["only_year"]:
        return not lead
    if parts["unit"] and not parts["count"]:
        rolls = parts["the"] and (
            lead in ("in", "over", "during", "for", "within") or "past" in parts["which"]
        )
        if not parts["which"] or (parts["the"] and not rolls and " of " not in parts["which"]):
            return True
    if parts["which"] or parts["which_day"]:
        is_owned = before.lower() in OWNERS or bool(parts["the"] and parts["which_day"])
        return is_owned or (after.lower() in ("of", "before") and bool(parts["the"] or parts["which_day"]))
    return False


def _read(parts: dict[str, str], step: int, today: date, latest: date) -> tuple[Form, Days, Days]:
    """`step` is -1 for "last" and its like, and 1 for "next"."""
    if parts["day"]:
        return _certain(Form.DAY, today + timedelta(_OFFSETS[parts["day"]]))
    if parts["iso"]:
        return _certain(Form.DATE, date.fromisoformat(parts["iso"]))
    if parts["only_year"]:
        return _certain(
            Form.YEAR, first := date(int(parts["only_year"]), 1, 1), first.replace(month=12, day=31)
        )
    if parts["nth"]:
        nth = int(parts["nth"])
        ahead = (today + relativedelta(months=int(nth < today.day))).replace(day=nth)
        back = today + relativedelta(months=-(nth > today.day), day=nth)
        return Form.NTH, Days(back, back), Days(ahead, ahead)
    if parts["weekday"]:
        return _read_weekday(parts, step, today)
    return _read_stretch(parts, step, today) if parts["unit"] else _read_date(parts, step, today, latest)


def _read_weekday(parts: dict[str, str], step: int, today: date) -> tuple[Form, Days, Days]:
    this_week = today + timedelta(_place(parts["weekday"], WEEKDAYS) - today.weekday())
    if parts["of_week"]:
        return _certain(Form.DAY, this_week + timedelta(7 * _STEPS.get(parts["of_week"], 0)))
    if not step:
        back, ahead = (
            this_week - timedelta(7 * (this_week > today)),
            this_week + timedelta(7 * (this_week < today)),
        )
        return Form.WEEKDAY, Days(back, back), Days(ahead, ahead)
    # "Next Friday" is the first to come, or else next week's. "Last Friday" has the same two readings.
    other_week = this_week + timedelta(7 * step)
    nearest = this_week if (this_week - today).days * step > 0 else other_week
    other = nearest if parts["which_day"].startswith("this") else other_week
    return Form.WEEKDAY, Days(nearest, nearest), Days(*sorted((nearest, other)))


def _read_stretch(parts: dict[str, str], step: int, today: date) -> tuple[Form, Days, Days]:
    unit, which = parts["unit"], parts["which"]
    length = _UNITS[unit] * int(parts["count"] or 1)
    if unit == "hour":
        length = relativedelta(days=length.days)
    if parts["ago"]:
        slack = timedelta(0) if unit in ("hour", "day") else ((today + _UNITS[unit]) - today) // 2
        return _certain(Form.AGO, today - length - slack, today - length + slack)
    if not which:
        return Form.LENGTH, Days(today - length, today), Days(today, today + length)
    if step and (parts["count"] or parts["the"] or which not in ("last", "next", "previous")):
        return _certain(Form.ROLLING, *sorted((today, today + length * step)))
    starts = {
        "week": today - timedelta(today.weekday()),
        "weekend": today - timedelta(today.weekday()),
        "month": today.replace(day=1),
        "quarter": today.replace(month=(today.month - 1) // 3 * 3 + 1, day=1),
        "year": today.replace(month=1, day=1),
    }
    if unit not in starts:  # Nobody has said when their sprints start, so it is as wide as can be.
        back, ahead = Days(today - length * (1 - step), today), Days(today, today + length * (1 + step))
        return Form.CALENDAR, back if step <= 0 else ahead, ahead if step >= 0 else back
    first = starts[unit] + length * step
    return _certain(Form.CALENDAR, first + timedelta(5 * (unit == "weekend")), first + length - timedelta(1))


def _read_date(parts: dict[str, str], step: int, today: date, latest: date) -> tuple[Form, Days, Days]:
    month = _place(parts["month"] or parts["month_first"], MONTHS) + 1
    nths = [int(parts[name].rstrip("stndrh")) for name in ("early", "late", "first", "last") if parts[name]]
    # Last month's dates are still spoken of without a year.
    years = [latest.year - (month > latest.month), today.year + (month < today.month - 1)]
    if parts["year"] or step:
        years = [int(parts["year"] or today.year + step * ((month - today.month) * step <= 0))]
    readings = list(_in_each(years, month, nths, runs_into_it=bool(parts["month"])))
    if not readings:
        raise ValueError("The month has no such day.")
    return Form.DATE if nths else Form.MONTH, readings[0], readings[-1]


def _in_each(years: Sequence[int], month: int, nths: Sequence[int], *, runs_into_it: bool) -> Iterator[Days]:
    """ "28th to 3 April" runs into its month, and "April 28 to 3" out of it."""
    for year in years:
        start = date(year, month, 1)
        if not nths:
            yield Days(start, start + relativedelta(day=31))
            continue
        turn = relativedelta(months=int(nths[0] > nths[-1]))
        first, last = (start - turn, start) if runs_into_it else (start, start + turn)
        with suppress(ValueError):
            yield Days(first.replace(day=nths[0]), last.replace(day=nths[-1]))


def _certain(form: Form, first: date, last: date | None = None) -> tuple[Form, Days, Days]:
    return form, Days(first, last or first), Days(first, last or first)


def _place(written: str, names: Sequence[str]) -> int:
    return [name[:3] for name in names].index(written[:3].lower())
