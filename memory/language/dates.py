"""Dates in chat: writing them, and pinning down relative ones such as "tomorrow"."""

import re
from datetime import UTC, date, datetime, timedelta, tzinfo

from dateutil.relativedelta import relativedelta

# Not taken from `calendar`, whose names follow the machine's locale.
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

_DAY_OFFSETS = {"yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1}
_AHEAD = "from|by|until|till|starting|due"
_RELATIVE = re.compile(
    r"(?P<before>\b(?:from|by|until|till|starting|due|since|for|of|to|before|after|is|than|on) )?"
    r"(?<![/_.#=-])\b(?:"  # Not within a link or a file name.
    r"(?<!day after )(?<!day before )(?P<day>yesterday|today|tonight|tomorrow)(?!['’])"
    r"|(?<!the )(?P<step>last|next) (?P<unit>week|month|year)(?!['’])"
    rf"|(?<!the )(?:(?P<which>last|this) )?(?P<weekday>{'|'.join(WEEKDAYS)})(?!['’]|,? (?:the )?\d| to |-)"
    rf"|the (?P<nth>\d\d?)(?:st|nd|rd|th)(?=[.,;!?)]|$| (?:at|and|so|then|onwards?)\b)"
    r")\b",
    re.IGNORECASE,
)
_HABIT = re.compile(
    r"\b(every|each|always|never|weekly|monthly|usually|(mon|tues|wednes|thurs|fri)days)\b", re.I
)
# "It was due Monday" and "the notes from Monday" look back.
_LOOKS_BACK = re.compile(r"\b(?:(?:was|were|had)\b[^.,;!?]*|(?:the|my|your|our|their) \w+ from )$", re.I)


def day_of(ts: float, zone: tzinfo) -> date:
    return datetime.fromtimestamp(ts, zone).date()


def iso(ts: float) -> str:
    return datetime.fromtimestamp(ts, UTC).isoformat().replace("+00:00", "Z")


def long_date(day: date) -> str:
    return f"{day.day} {MONTHS[day.month - 1].title()}"


def short_date(ts: float, zone: tzinfo, now: float) -> str:
    day = day_of(ts, zone)
    year = "" if day.year == day_of(now, zone).year else f" {day.year}"
    return f"{day.day} {MONTHS[day.month - 1][:3].title()}{year}"


def pin_dates(text: str, today: date) -> str:
    """Rewrite relative dates that have one reading. "Next Friday" and a bare "Monday" have two, and stay."""

    def pinned(match: re.Match[str]) -> str:
        before = match["before"] or ""
        ahead = re.match(_AHEAD, before, re.IGNORECASE) is not None and not _HABIT.search(text)
        ahead = ahead and not _LOOKS_BACK.search(text, max(0, match.start() - 80), match.end("before"))
        if match["day"]:
            return (before or "on ") + long_date(today + timedelta(_DAY_OFFSETS[match["day"].lower()]))
        if match["unit"]:
            return (before or "in ") + _period(today, match["unit"].lower(), match["step"].lower() == "next")
        if match["weekday"]:
            weekday, which = WEEKDAYS.index(match["weekday"].lower()), (match["which"] or "").lower()
            if which == "last":
                day = today - timedelta((today.weekday() - weekday) % 7 or 7)
            elif (ahead or which) and weekday != today.weekday():
                day = today + timedelta((weekday - today.weekday()) % 7)
            else:
                return match[0]
            return f"{before or 'on '}{match['weekday'].title()} {long_date(day)}"
        nth = int(match["nth"])
        day = today + relativedelta(months=int(nth < today.day), day=nth)
        return before + long_date(day) if ahead and day.day == nth else match[0]

    return _RELATIVE.sub(pinned, text)


def _period(today: date, unit: str, ahead: bool) -> str:
    step = 1 if ahead else -1
    if unit == "week":
        return f"the week of {long_date(today + timedelta(7 * step - today.weekday()))}"
    if unit == "month":
        return MONTHS[(today.month - 1 + step) % 12].title()
    return str(today.year + step)
