"""Noticing where an unquoted delimiter has cut a CSV row's text, and the rest has filled the next column."""

import re
import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any


class CutTexts:
    """Such a row can have as many cells as the header, so the file's other rows are the evidence."""

    def __init__(self, scratch: sqlite3.Connection, header: Sequence[str], text: str, delimiter: str) -> None:
        self._scratch, self._at = scratch, header.index(text)
        self.next_column = header[self._at + 1] if self._at + 1 < len(header) else None
        self._raw_cell = re.compile(rf'( *"(?:[^"]|"")*+"|[^{delimiter}]*)(?:[{delimiter}]|$)')
        self._numbers_hold_it = delimiter == ","
        self._widths: set[int] = set()
        self._id_kinds: set[str] = set()
        self._ids_have_digits = True
        self._has_whole_row = False
        self._first_prose = self._first_number = 0
        # Hashes, because a parent may turn out to be text.
        scratch.execute("CREATE TABLE ids (id INTEGER PRIMARY KEY)")
        scratch.execute("CREATE TABLE parents (line INTEGER PRIMARY KEY, id INTEGER, kinds TEXT)")

    def see(self, line: int, raw: str, cells: Sequence[str], row: Mapping[str, Any]) -> None:
        if self.next_column is None:
            return
        self._widths.add(len(cells))
        if self.next_column == "reply_to":
            id_ = (row["id"] or "").strip()
            self._scratch.execute("INSERT OR IGNORE INTO ids VALUES (?)", [hash(id_.removesuffix(".0"))])
            self._id_kinds |= _kinds(id_)
            self._ids_have_digits &= "9" in _kinds(id_)
        if not "".join(cells[self._at + 1 : self._at + 2]).strip():
            self._has_whole_row = True
            return
        written = self._raw_cell.findall(raw.rstrip("\n"))
        text, rest = written[self._at : self._at + 2]
        if text.lstrip().startswith('"') or not text.strip():
            self._has_whole_row = True
            return
        # Prose has a space after its commas. So have some files, but then after the others too.
        other = written[1] if self._at else written[2]
        if rest.startswith(" ") and not other.startswith(" "):
            self._first_prose = self._first_prose or line
        elif self._numbers_hold_it and text[-1].isdigit() and rest[0].isdigit():
            self._first_number = self._first_number or line
        else:
            self._has_whole_row = True
        if self.next_column == "reply_to" and row["reply_to"]:
            parent = row["reply_to"].strip().removesuffix(".0").removeprefix("-")
            self._scratch.execute(
                "INSERT INTO parents VALUES (?, ?, ?)", (line, hash(parent), "".join(_kinds(parent)))
            )

    def first_line(self) -> int | None:
        """Of a text that was cut, once every row has been seen."""
        # Where every row has all its cells, the comma of 1,200 would have made one too many.
        regular = len(self._widths) == 1 and self._has_whole_row
        # A parent can lie outside the file, but it still looks like the file's ids.
        absent = self._scratch.execute("SELECT line, kinds FROM parents WHERE id NOT IN ids ORDER BY line")
        odd = (
            line
            for line, kinds in absent
            if not set(kinds) <= self._id_kinds or (self._ids_have_digits and "9" not in kinds)
        )
        lines = (self._first_prose, 0 if regular else self._first_number, next(odd, 0))
        return min(filter(None, lines), default=None)


def _kinds(value: str) -> set[str]:
    """`9` for digits, `a` for letters, and each other character as itself."""
    return {"9" if one.isdigit() else "a" if one.isalpha() else one for one in set(value)}
