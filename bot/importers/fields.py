"""Checking one row of the plain format, whichever kind of file it came from."""

import math
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from bot.importers.limits import LONGEST_FIELD, LONGEST_TEXT
from bot.importers.times import Times
from memory.chat.plain import PlainMessage

REQUIRED = ("id", "channel", "speaker", "ts", "text")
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


class RowError(ValueError):
    """What is wrong with a row. The caller adds the file and line."""


def to_message(fields: Mapping[str, Any], times: Times) -> PlainMessage:
    if "text" in fields and _is_gap(fields["text"]):
        fields = {**fields, "text": ""}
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
        _id(fields, "id"),
        _name(fields, "channel").removeprefix("#") or "#",
        _name(fields, "speaker"),
        times.to_seconds(str(fields["ts"])),
        text,
        _reply_to(fields),
        private,
    )


def _is_gap(value: Any) -> bool:
    """Data frames write one as null or NaN."""
    return value is None or (isinstance(value, float) and not math.isfinite(value))


def _reply_to(fields: Mapping[str, Any]) -> str | None:
    """Data frames write 7 as 7.0 in a column with gaps, so a number takes the form of the row's own id."""
    if _is_gap(value := fields.get("reply_to")) or not str(value).strip():
        return None
    parent, own = _id(fields, "reply_to"), _id(fields, "id")
    if own.isdecimal():
        return parent.removesuffix(".0")
    return f"{parent}.0" if parent.isdecimal() and own.removesuffix(".0").isdecimal() else parent


def _id(fields: Mapping[str, Any], key: str) -> str:
    name = _name(fields, key)
    return unicodedata.normalize("NFKC", name) if name.isdecimal() else name  # Full-width digits


def _name(fields: Mapping[str, Any], key: str) -> str:
    value = fields[key]
    name = str(value).strip() if isinstance(value, str | int | float) and not isinstance(value, bool) else ""
    if not 0 < len(name) <= LONGEST_FIELD or re.search(r"[\x00-\x1f\ud800-\udfff]", name):
        raise RowError(f"{key!r} must be a string or number of 1 to {LONGEST_FIELD} characters, on one line")
    return name
