"""The stretch of time that a question or a digest asks about, in the asker's time zone."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo

from memory.errors import SaysoError
from memory.language.dates.days import day_of
from memory.language.dates.grammar import Form, When, find_dates
from memory.language.dates.tense import Tense, tenses_in
from memory.language.text import one_line, shorten, words

DEFAULT_SINCE = "7 days"
_RELATIVE = (Form.DAY, Form.CALENDAR, Form.ROLLING, Form.AGO)
_UP_TO = ("as of", "as at", "until", "till", "til", "up to")
_WITHIN = ("between", "from", "back in", "back on", "in", "on", "during", "over")
_SHORT_UNITS = {"h": "hours", "d": "days", "w": "weeks"}
_ABOUT_TALK = re.compile(
    r"\b(say|said|saying|think|thought|decided?|discuss\w*|agreed?|wrote|post\w*|mention\w*)\b", re.I
)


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
    # Capitals mark a name only where the other words have none.
    found = _find(
        question.lower() if question.isupper() or question.istitle() else question, now, zone, latest
    )
    for when, following in zip(found, [*found[1:], None], strict=False):
        start, end = when.span
        relative = when.form in _RELATIVE or bool(when.which)
        if not _may_be_a_period(when, relative, day_of(now, zone)) or question.startswith(("'", "’"), end):
            continue
        with suppress(ValueError, OverflowError):
            opens, closes = _bounds(when, now, zone)
            if following and f"{question[end : following.span[0]]}{following.lead}".strip() in ("and", "to"):
                last = following.back if following.back.last >= when.back.first else following.ahead
                closes, end = _midnight(last.last + timedelta(1), zone), following.span[1]
            if period := _to_period(
                question, when, relative, Period(opens, closes, True, question[start:end])
            ):
                return period
    return None


def parse_since(given: str, now: float, zone: tzinfo, latest: float | None = None) -> float:
    """When a digest starts."""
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


def _may_be_a_period(when: When, relative: bool, today: date) -> bool:
    if when.form is Form.LENGTH or when.which in ("next", "coming", "another", "all", "the"):
        return False
    if relative:
        return when.back.first <= today
    return when.lead in (*_UP_TO, *_WITHIN, "before", "since", "after")


def _to_period(question: str, when: When, relative: bool, named: Period) -> Period | None:
    """What the question makes of the days that it names."""
    lead, opens, closes = when.lead, named.start, named.end
    tenses, about_talk = tenses_in(question), bool(_ABOUT_TALK.search(question))
    past = when.form is Form.ROLLING or tenses == {Tense.PAST} or (Tense.PAST in tenses and about_talk)
    # In "what did we say about the offsite in June", June may belong to the topic, and is only favoured.
    follows_topic = not relative and not {"about", "of", "to"}.isdisjoint(words(question[: when.span[0]]))
    in_topic = (follows_topic and lead in ("on", "from", "in")) or (
        lead == "about" and when.form is not Form.AGO
    )
    strict = past and not in_topic and (relative or about_talk)
    if lead in (*_UP_TO, "before"):
        return Period(None, opens if lead == "before" else closes, strict or "as " in lead, named.phrase)
    if lead in ("since", "after"):
        return Period(opens if lead == "since" else closes, None, strict, named.phrase)
    if strict or (past and when.form not in (Form.WEEKDAY, Form.NTH)):
        return Period(opens, closes, strict, named.phrase)
    return None


def _start(phrase: str, now: float, zone: tzinfo, latest: float | None) -> float | None:
    if re.match(r"\d{4}-\d\d-\d\d[t ]\d", phrase):
        moment = datetime.fromisoformat(phrase.upper())
        return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
    phrase = re.sub(
        r"(?<=\d) ?([hdw])\b", lambda unit: f" {_SHORT_UNITS[unit[1]]}", phrase.removesuffix(" ago")
    )
    found = _find(f"since {phrase}", now, zone, latest)
    return _bounds(found[0], now, zone)[0] if found and found[0].phrase == phrase else None


def _find(text: str, now: float, zone: tzinfo, latest: float | None) -> list[When]:
    return find_dates(text, day_of(now, zone), day_of(min(now, latest or now), zone))


def _bounds(when: When, now: float, zone: tzinfo) -> tuple[float, float]:
    opens, closes = _midnight(when.back.first, zone), _midnight(when.back.last + timedelta(1), zone)
    return now - 3600 * (when.count + (when.form is Form.AGO)) if when.unit == "hour" else opens, closes


def _midnight(day: date, zone: tzinfo) -> float:
    return datetime.combine(day, time(), zone).timestamp()
