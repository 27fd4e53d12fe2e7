"""Checking one row of the plain format, whichever kind of file it came from."""

import math
import re
from collections.abc import Mapping
from datetime import datetime, tzinfo
from typing import Any

from dateutil import parser

from bot.importers.limits import LONGEST_FIELD, LONGEST_TEXT
from memory.chat.plain import PlainMessage
from memory.language.text import shorten

REQUIRED = ("id", "channel", "speaker", "ts", "text")
LATEST_TIME = 253_370_764_800  # The year 9999
_TRUTH = {
    "true": True,
    "yes": True,
    "1": True,
    "false": False,
    "no": False,
    "0": False,
    "": False,
    "none": False,
}
_LIKE_PRIVATE = re.compile(r"(is_?)?pr[iv]{1,2}[ate]{0,4}")
_SLASHED = re.compile(r"(\d\d?)[/.-](\d\d?)[/.-]\d{2,4}\b")


class RowError(ValueError):
    """What is wrong with a row. The caller adds the file and line."""


def to_message(fields: Mapping[str, Any], zone: tzinfo) -> PlainMessage:
    """Times without an offset are in `zone`."""
    if missing := [key for key in REQUIRED if fields.get(key) is None]:
        raise RowError(f"the field {missing[0]!r} is missing. Each message needs {', '.join(REQUIRED)}")
    text = fields["text"]
    if not isinstance(text, str):
        raise RowError("'text' must be a string")
    if len(text) > LONGEST_TEXT:
        raise RowError(f"'text' is longer than {LONGEST_TEXT:,} characters")
    # Other unknown fields are ignored, but a misspelling of this one would publish a private channel.
    if "private" not in fields and (near := next(filter(_LIKE_PRIVATE.fullmatch, fields), None)):
        raise RowError(f"rename the field {near!r} to 'private'")
    private = _TRUTH.get(str(fields.get("private")).strip().lower())
    if private is None:
        raise RowError("'private' must be true or false")
    return PlainMessage(
        _name(fields, "id"),
        _name(fields, "channel").removeprefix("#") or "#",
        _name(fields, "speaker"),
        _time(fields["ts"], zone),
        text,
        _reply_to(fields),
        private,
    )


def _reply_to(fields: Mapping[str, Any]) -> str | None:
    """Data frames turn a column of numbers with gaps into NaN and 7.0."""
    value = fields.get("reply_to")
    if value is None or str(value).strip() == "" or (isinstance(value, float) and math.isnan(value)):
        return None
    name = _name(fields, "reply_to")
    return name.removesuffix(".0") if _name(fields, "id").isdecimal() else name


def _name(fields: Mapping[str, Any], key: str) -> str:
    value = fields[key]
    name = str(value).strip() if isinstance(value, str | int | float) and not isinstance(value, bool) else ""
    if not 0 < len(name) <= LONGEST_FIELD or re.search(r"[\x00-\x1f\ud800-\udfff]", name):
        raise RowError(f"{key!r} must be a string or number of 1 to {LONGEST_FIELD} characters, on one line")
    return name


def _time(value: Any, zone: tzinfo) -> float:
    written = str(value).strip()
    try:
        if re.fullmatch(r"\d{9,13}(\.\d+)?", written):
            seconds = float(written) / (1000 if float(written) > 1e11 else 1)
        else:
            moment = _parse(written)
            seconds = moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
    except RowError:
        raise
    except (ValueError, OverflowError):
        raise _unreadable(written) from None
    if not (math.isfinite(seconds) and 0 <= seconds < LATEST_TIME):
        raise _unreadable(written)
    return seconds


def _unreadable(written: str) -> RowError:
    # Words are not quoted: where columns have slipped, they are a message.
    shown = "in 'ts'" if re.search(r"[^\W\d]{4}", written) else repr(shorten(written, 40))
    return RowError(f"cannot read the time {shown}. Write it like 2026-03-02T09:05:00Z")


def _parse(written: str) -> datetime:
    try:
        return datetime.fromisoformat(written)
    except ValueError:
        pass
    if (
        (match := _SLASHED.match(written))
        and int(match[1]) != int(match[2])
        and max(map(int, match.groups())) <= 12
    ):
        raise RowError(
            f"the day and month of {written!r} could be either way round. Write it like 2026-03-02T09:05:00Z"
        )
    # dateutil reads GMT+1 as an hour behind, as POSIX does. JavaScript and people mean an hour ahead.
    written = re.sub(r"(?:GMT|UTC)([+-][\d:]+)(?: \(.*)?", r"\1", written[:80])
    # Two defaults show whether the year, month or day was missing and would have been made up.
    first, second = (
        parser.parse(written, default=datetime(year, month, month), tzinfos=_offset)  # noqa: DTZ001
        for year, month in ((2000, 1), (2004, 3))
    )
    if first != second:
        raise ValueError("incomplete date")
    return first


def _offset(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError("a time zone's abbreviation can mean several zones")
    return offset
