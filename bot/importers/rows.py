"""The objects of a JSON Lines file, with a pointer to the cause when it is some other format."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from bot.importers.limits import DEEPEST, LONGEST_ENTRY, TOO_DEEP, TOO_LONG
from bot.importers.textfiles import open_text
from memory.errors import SaysoError

_ONE_A_LINE = "Sayso reads JSON Lines: one whole JSON object on each line."


def read_rows(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object, with its line number. Keys come in lower case, with `_` for spaces and hyphens."""
    first = True
    with open_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(LONGEST_ENTRY), ""), 1):
            if not (stripped := line.strip("\ufeff\x1a\xa0\u200b \t\r\n")):
                continue
            if first and (other := _other_format(stripped)):
                raise SaysoError(f"{path} {other}")
            first = False
            try:
                row = _to_row(stripped, whole=len(line) < LONGEST_ENTRY)
            except ValueError as error:
                raise SaysoError(f"{path}, line {number}: {error}. {_ONE_A_LINE}") from None
            yield number, row


def _to_row(line: str, *, whole: bool) -> dict[str, Any]:
    if not whole:
        raise ValueError(TOO_LONG)
    try:
        row = json.loads(line, strict=False)  # A tab typed into a text is harmless.
    except json.JSONDecodeError as error:
        raise ValueError(f"not valid JSON ({error.msg.removesuffix(' at')}, column {error.colno})") from None
    except ValueError:
        raise ValueError("a number is too long") from None
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    if line.count("[") + line.count("{") > DEEPEST and _is_too_deep(row):
        raise ValueError(TOO_DEEP)
    if not isinstance(row, dict):
        raise ValueError("not a JSON object")
    return {plain_key(key): value for key, value in row.items()}


def _is_too_deep(value: Any, depth: int = 1) -> bool:
    if not isinstance(value, dict | list):
        return False
    inner = value.values() if isinstance(value, dict) else value
    return depth > DEEPEST or any(_is_too_deep(one, depth + 1) for one in inner)


@lru_cache(maxsize=64)
def plain_key(key: str) -> str:
    return re.sub(r"[\s-]+|(?<=[a-z])(?=[A-Z][a-z])", "_", key.strip()).lower()


def _other_format(first_line: str) -> str | None:
    if re.match(r"\[\s*($|[{\]])", first_line):
        return f"is a JSON array. {_ONE_A_LINE} Convert it with: jq -c '.[]'"
    if first_line == "{":
        return f"spreads an object over several lines. {_ONE_A_LINE} Convert it with: jq -c ."
    if re.fullmatch(r"""[\w "']+([,;\t][\w "']*)+""", first_line):
        return f"looks like CSV. {_ONE_A_LINE}"
    return None
