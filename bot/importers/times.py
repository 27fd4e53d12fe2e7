"""Reading a time as people and programs write it. One that could be two different days is refused."""

import re
import time
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from enum import StrEnum
from functools import cached_property

from dateutil import parser

from memory.language.text import shorten

LATEST = 7_258_118_400  # The year 2200. A later one is from another calendar, or mistyped.
_YEAR = 365 * 86_400
_LONGEST = 100
_NAMES = parser.parserinfo()
_WORD = re.compile(r"[A-Za-z]+\.?")
_COMPACT = re.compile(r"((?:19|20)\d{6})(\d\d|\d{4}|\d{6})?(?:(?<=\d{14})\.?(\d+))?")
_ISO = re.compile(r"\d{4}-?(\d\d-?\d\d|W\d\d-?\d)([T ]\d.*)?")
_NUMERIC_DATE = re.compile(r"(?<![\d:.+])(\d{4}|\d\d?)[-/., ]+(\d\d?)[-/., ]+(\d{4}|\d\d?)(?![-/.]?\d|:)\.?")
_POSIX_ZONE = re.compile(r"\b(?!GMT|UTC)[A-Z]{2,4}T[+-]\d")
# Both parsers would take 09.05 for a fraction of an hour, and 09-05 for nine o'clock in another zone.
_LOOSE_CLOCK = re.compile(r"(?<=[\sT])(\d\d?)([.-])(\d\d)(?:\2(\d\d))?(?![\d:])")


class Order(StrEnum):
    DMY = "dmy"
    MDY = "mdy"
    YMD = "ymd"


class TimeError(ValueError):
    """What is wrong with a time. The caller adds the file and line."""


@dataclass(frozen=True)
class _Written:
    text: str  # Without its weekday, and without its date if that is all numbers.
    weekday: int | None
    days: dict[Order, date] | None  # What such a date could be.
    layout: str = ""
    year_first: bool = False  # In four digits, which leaves no doubt.


class Times:
    """The times of one file. Those without an offset are in `zone`."""

    def __init__(
        self, zone: tzinfo, order: Order | None = None, all_written: Callable[[], Iterable[str]] = tuple
    ) -> None:
        self._zone, self._order, self._all_written = zone, order, all_written

    def to_seconds(self, written: str) -> float:
        try:
            seconds = self._read(_tidy(written))
        except TimeError as error:
            raise TimeError(str(error).format(repr(shorten(written, 40)))) from None
        except (ValueError, OverflowError):
            seconds = -1
        if not 0 <= seconds < LATEST:
            # Words are not quoted: where columns have slipped, they are a message.
            shown = "in 'ts'" if re.search(r"[^\W\d]{4}", written) else repr(shorten(written, 40))
            raise TimeError(f"cannot read the time {shown}. Write it like 2026-03-02T09:05:00Z")
        return seconds

    def _read(self, text: str) -> float:
        if len(text) > _LONGEST or _POSIX_ZONE.search(text):
            raise ValueError("too long, or an offset that could have either sign")
        if not re.fullmatch(r"\d+([.,]\d+)?", text):
            return self._to_timestamp(self._parse(text))
        text = text.replace(",", ".")
        seconds = _since_1970(text)
        # 2026030209 is also a count of seconds, but to a time that has yet to come.
        if (compact := _COMPACT.fullmatch(text)) and not 0 <= seconds <= time.time():
            day, clock, fraction = compact.groups()
            with suppress(ValueError):
                return self._to_timestamp(datetime.fromisoformat(f"{day}T{clock or '':0<6}.{fraction or 0}"))
        if 20_000 < float(text) < 80_000:
            raise TimeError("{} is a spreadsheet's number for a day. Format that column as a date and time")
        return seconds

    def _to_timestamp(self, moment: datetime) -> float:
        return moment.replace(tzinfo=moment.tzinfo or self._zone).timestamp()

    def _parse(self, text: str) -> datetime:
        if _ISO.fullmatch(text):
            with suppress(ValueError):
                return datetime.fromisoformat(_with_colons(text))
        written = _take_apart(text)
        rest = _with_colons(f" {written.text}")
        if written.days is not None:
            rest = f"{self._day_of(written):%d %B %Y} {rest}"
        elif not any(_NAMES.month(word.rstrip(".")) for word in _WORD.findall(rest)):
            raise ValueError("no date")
        # Two defaults show whether the year, month or day was missing and would have been made up.
        first, second = (
            parser.parse(rest, default=datetime(year, month, month), tzinfos=_offset)  # noqa: DTZ001
            for year, month in ((2000, 1), (2004, 3))
        )
        if first != second:
            raise ValueError("incomplete date")
        if written.weekday not in (None, first.weekday()):
            raise TimeError("the weekday of {} does not fit its date. Correct one of them")
        return first

    def _day_of(self, written: _Written) -> date:
        days = written.days or {}
        if self._order and not written.year_first:
            days = {order: day for order, day in days.items() if order is self._order}
        days = _on_weekday(days, written.weekday) or days
        if len(set(days.values())) > 1:
            days = {order: days[order] for order in self._orders.get(written.layout, ())} or days
        if len(set(days.values())) > 1:
            raise TimeError(f"the date {{}} could be either way round. Add --dates {' or '.join(days)}")
        if not days:
            raise ValueError("no such day")
        return next(iter(days.values()))

    @cached_property
    def _orders(self) -> dict[str, list[Order]]:
        """For each layout, the orders that fit all of the file's dates: 14/03/2026 settles 02/03/2026."""
        orders: dict[str, list[Order]] = {}
        for text in self._all_written():
            written = _take_apart(_tidy(text)[:_LONGEST])
            fitting = _on_weekday(written.days or {}, written.weekday)
            orders[written.layout] = [one for one in orders.get(written.layout, Order) if one in fitting]
        return orders


def _tidy(written: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", written).replace("\N{MINUS SIGN}", "-").split())


def _since_1970(number: str) -> float:
    """Seconds, milliseconds or finer, by its length. -1 if it is no time that chat has."""
    digits = len(number.partition(".")[0])
    seconds: float = float(number) / 1000 ** max(0, (digits - 8) // 3)
    earliest = 3 * _YEAR if digits <= 10 else 20 * _YEAR  # 260302090500 is a date, and not from 1978.
    return seconds if number[0] != "0" and earliest < seconds < max(70 * _YEAR, time.time() + _YEAR) else -1


def _take_apart(text: str) -> _Written:
    # dateutil reads GMT+1 as an hour behind, as POSIX does. JavaScript and people mean an hour ahead.
    text = re.sub(r"(?:GMT|UTC) ?([+-][\d:]+)(?: \(.*)?", r"\1", text, flags=re.IGNORECASE)
    words = _WORD.findall(text)
    weekday = next((word for word in words if _NAMES.weekday(word.rstrip(".")) is not None), "")
    rest, weekday_number = (
        text.replace(f"({weekday})", " ").replace(weekday, " ") if weekday else text,
        _NAMES.weekday(weekday.rstrip(".")),
    )
    found = _NUMERIC_DATE.search(rest)
    if not found or any(_NAMES.month(word.rstrip(".")) for word in words):
        return _Written(rest, weekday_number, None)
    days = {}
    for order in Order:
        parts = dict(zip(order, found.groups(), strict=True))
        if len(parts["y"]) > 1 and len(parts["d"] + parts["m"]) <= 4:
            with suppress(ValueError):
                days[order] = date(_NAMES.convertyear(int(parts["y"])), int(parts["m"]), int(parts["d"]))
    layout = re.sub(r"\d\d?", "9", rest[: found.end()])
    rest = f"{rest[: found.start()]} {rest[found.end() :]}"
    return _Written(rest, weekday_number, days, layout, year_first=len(found[1]) == 4)


def _on_weekday(days: dict[Order, date], weekday: int | None) -> dict[Order, date]:
    return {order: day for order, day in days.items() if weekday in (None, day.weekday())}


def _with_colons(text: str) -> str:
    return _LOOSE_CLOCK.sub(lambda clock: f"{clock[1]}:{clock[3]}:{clock[4] or '00'}", text, count=1)


def _offset(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError("a time zone's abbreviation can mean several zones")
    return offset
