"""The stretch of time that a question asks about, in the asker's time zone."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo

from dateutil.relativedelta import relativedelta

from memory.language.dates import MONTHS, WEEKDAYS

_MONTH = "|".join(f"{name}|{name[:3]}" for name in MONTHS)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_WHEN = (
    r"(?:today|yesterday|(?:last|this) (?:week|month|year)|(?:the )?(?:last|past) \d{1,3} "
    r"(?:day|week|month)s?"
    rf"|(?:last )?(?:{'|'.join(WEEKDAYS)})|\d{{4}}-\d\d-\d\d"
    rf"|(?:(?:the )?{_DAY} (?:of )?)?(?:{_MONTH})(?: {_DAY}\b)?(?:,? \d{{4}})?|(?:19|20)\d\d)"
)
_PERIOD = re.compile(
    rf"\b(?:(?P<word>as of|as at|before|until|up to|since|after|between|from|back in|in|on|during|over) )?"
    rf"(?P<first>{_WHEN})(?: (?:and|to) (?P<second>{_WHEN}))?\b(?!['’])",
    re.IGNORECASE,
)
_ABOUT_TALK = re.compile(
    r"\b(say|said|saying|think|thought|decided?|discuss\w*|agreed?|wrote|post\w*|mention\w*)\b", re.I
)
_ABOUT_PAST = re.compile(r"\b(did|was|were|has|have|had|happened|changed|said|decided)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Period:
    start: float | None
    end: float | None
    # A loose period only favours messages: "the launch in May" may have been discussed in March.
    strict: bool
    phrase: str

    def holds(self, ts: float) -> bool:
        return (self.start is None or ts >= self.start) and (self.end is None or ts < self.end)


def find_period(question: str, now: float, zone: tzinfo, latest: float | None = None) -> Period | None:
    """`latest` is when the chat last spoke: a month without a year is the last one before then."""
    today = datetime.fromtimestamp(now, zone).date()
    reference = min(today, datetime.fromtimestamp(latest, zone).date()) if latest else today
    for match in _PERIOD.finditer(question):
        word, first = (match["word"] or "").lower(), match["first"].lower()
        relative = first.startswith(("today", "yesterday", "last", "this", "past", "the last", "the past"))
        if not word and not relative:
            continue
        try:
            start, end = _days(first, today, reference)
            if match["second"]:
                end = _days(match["second"].lower(), today, max(reference, start + timedelta(364)))[1]
        except (ValueError, OverflowError):
            continue
        opens, closes = (datetime.combine(day, time(), zone).timestamp() for day in (start, end))
        past = bool(_ABOUT_PAST.search(question))
        # In "what did we say about deploying on Friday", the day belongs to the topic.
        follows_topic = not relative and re.search(r"\b(about|of|to)\b", question[: match.start()])
        if word in ("as of", "as at"):
            return Period(None, closes, True, match[0])
        # "About the offsite in June" may mean either, so June's messages are only favoured.
        in_topic = follows_topic and word in ("on", "from", "in")
        strict = past and not in_topic and (bool(_ABOUT_TALK.search(question)) or relative)
        if word in ("before", "until", "up to"):
            return Period(None, opens if word == "before" else closes, strict, match[0])
        if word in ("since", "after"):
            return Period(opens if word == "since" else closes, None, strict, match[0])
        if strict or (past and first not in WEEKDAYS):
            return Period(opens, closes, strict, match[0])
    return None


def _days(phrase: str, today: date, reference: date) -> tuple[date, date]:
    """The first day of the phrase's period, and the day after its last."""
    one_day, parts = timedelta(1), phrase.removeprefix("the ").split()
    if phrase in ("today", "yesterday"):
        day = today - timedelta(phrase == "yesterday")
        return day, day + one_day
    if parts[-1] in WEEKDAYS:
        day = today - timedelta((today.weekday() - WEEKDAYS.index(parts[-1])) % 7 or 7 * (len(parts) - 1))
        return day, day + one_day
    if parts[0] in ("last", "past", "this"):
        unit = parts[-1].removesuffix("s")
        step = {
            "day": relativedelta(days=1),
            "week": relativedelta(weeks=1),
            "month": relativedelta(months=1),
        }.get(unit, relativedelta(years=1))
        if len(parts) == 3:
            return today - step * int(parts[1]), today + one_day
        current = {"week": today - timedelta(today.weekday()), "month": today.replace(day=1)}.get(
            unit, date(today.year, 1, 1)
        )
        return (current, current + step) if parts[0] == "this" else (current - step, current)
    if re.fullmatch(r"\d{4}-\d\d-\d\d", phrase):
        return date.fromisoformat(phrase), date.fromisoformat(phrase) + one_day
    numbers = [int(number) for number in re.findall(r"\d+", phrase)]
    year = next((number for number in numbers if number > 99), None)
    month = next((index for index, name in enumerate(MONTHS, 1) if name[:3] in phrase), None)
    if month is None:
        return date(numbers[0], 1, 1), date(numbers[0] + 1, 1, 1)
    nth = next((number for number in numbers if number <= 99), None)
    start = date(year or reference.year - (month > reference.month), month, nth or 1)
    return start, start + (one_day if nth else relativedelta(months=1))
