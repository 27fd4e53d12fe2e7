"""The rows of a CSV file, as spreadsheets and databases save it."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import IO, Any

from bot.importers.archive import File
from bot.importers.cut_texts import CutTexts
from bot.importers.fields import REQUIRED
from bot.importers.limits import LONGEST_ENTRY, TOO_LONG
from bot.importers.pipeline import scratch_database
from bot.importers.rows import plain_key
from memory.errors import SaysoError

DELIMITERS = ",;\t|"
HEADER_WITHIN = 50  # Lines. Titles and notes may come first.
_NO_VALUE = {"null", "none", "nan", "na", "n/a", "#n/a", "\\n", "-"}
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d\d")
_QUOTING = 'Put a text that holds the delimiter, a quote or a line break in "quotes", and double its own'


def read_table(
    file: File, required: Sequence[str] = REQUIRED, text: str = "text"
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each row, with the line that it starts on. Keys are as `read_rows` gives them.

    A text that was cut at an unquoted delimiter may be refused only after the last row.
    """
    csv.field_size_limit(LONGEST_ENTRY)
    with file.open() as opened, scratch_database() as scratch:
        lines = _Lines(opened, file.name)
        header, delimiter = _find_header(lines, file.name, required)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        cuts = CutTexts(scratch, header, text, delimiter)
        try:
            lines.start_row()
            for cells in reader:
                if any(map(str.strip, cells)) and not _repeats(header, cells):
                    row = _to_row(header, cells)
                    cuts.see(lines.row_starts, "".join(lines.row), cells, row)
                    yield lines.row_starts, row
                lines.start_row()
        except csv.Error as error:
            cause = f"a quote is misplaced or never closed. {_QUOTING}"
            raise SaysoError(
                f"{file.name}, line {lines.row_starts}: {error if isinstance(error, _CellError) else cause}."
            ) from None
        if line := cuts.first_line():
            raise SaysoError(
                f"{file.name}, line {line}: an unquoted {delimiter!r} seems to have moved part of the text "
                f"into {cuts.next_column!r}. {_QUOTING}."
            )


def has_header(start: str, required: Sequence[str]) -> bool:
    with suppress(SaysoError):
        return bool(_find_header(start.splitlines(), "", required))
    return False


class _CellError(csv.Error):
    pass


class _Lines:
    """Counts lines, and refuses an overlong row before it is all in memory."""

    def __init__(self, file: IO[str], name: str) -> None:
        self._file, self._name = file, name
        self._number = self._row_size = 0
        self.row_starts = 1
        self.row: list[str] = []

    def start_row(self) -> None:
        self.row_starts, self._row_size, self.row = self._number + 1, 0, []

    def __iter__(self) -> Iterator[str]:
        while line := self._file.readline(LONGEST_ENTRY + 1):
            self._number += 1
            self._row_size += len(line)
            if self._row_size > LONGEST_ENTRY:
                raise SaysoError(f"{self._name}, line {self.row_starts}: {TOO_LONG}.")
            self.row.append(line.lstrip("\ufeff").rstrip("\x1a"))
            yield self.row[-1]


def _find_header(lines: Iterable[str], name: str, required: Sequence[str]) -> tuple[list[str], str]:
    missing = list(required)
    holds_json = False
    for line in islice(lines, HEADER_WITHIN):
        holds_json |= line.lstrip().startswith(("{", "[{"))
        for delimiter in DELIMITERS:
            header = []
            with suppress(csv.Error):
                header = [*map(plain_key, *csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
            missing = min(missing, [key for key in required if key not in header], key=len)
            if missing:
                continue
            if twice := [key for key in (*required, "reply_to", "private") if header.count(key) > 1]:
                raise SaysoError(f"{name} has two columns named {twice[0]!r}. Remove or rename one.")
            return header, delimiter
    needs = f"CSV needs a header row with {', '.join(required)}"
    if holds_json:
        raise SaysoError(
            f"{name} has other lines before its JSON, such as a comment or backticks. Remove them."
        )
    if len(missing) < len(required):
        raise SaysoError(f"{name} has no column named {' or '.join(map(repr, missing))}. {needs}.")
    raise SaysoError(
        f"{name} is not JSON or JSON Lines, and has no header that Sayso knows. {needs}. "
        "If DiscordChatExporter wrote it, export it again as JSON."
    )


def _repeats(header: list[str], cells: list[str]) -> bool:
    """Files joined end to end repeat their header."""
    return len(cells) == len(header) and all(
        plain_key(cell) == key for key, cell in zip(header, cells, strict=True)
    )


def _to_row(header: list[str], cells: list[str]) -> dict[str, Any]:
    if any(map(str.strip, cells[len(header) :])):
        raise _CellError(f"it has {len(cells)} cells, and the header has {len(header)}. {_QUOTING}")
    if "private" in header[len(cells) :]:  # A lost cell must not publish a private channel.
        raise _CellError(
            f"it has {len(cells)} cells, and the header has {len(header)}. Fill in the missing ones"
        )
    row: dict[str, Any] = dict.fromkeys(header) | dict(zip(header, cells, strict=False))
    if row.get("text", "") is None:  # The row is cut short, which is not the same as having no text.
        del row["text"]
    for key in ("reply_to", "private"):
        if (row.get(key) or "").strip().lower() in _NO_VALUE:
            row[key] = None
    for key in ("id", "reply_to", "ts", "authorid"):
        if _ROUNDED.fullmatch(row.get(key) or ""):
            raise _CellError(f"a spreadsheet has rounded {key!r} to {row[key]}. Format that column as text")
    return row
