"""Reading a large JSON document one entry at a time, within the limits."""

import re
from collections.abc import Iterator
from typing import IO, Any

import ijson

from bot.importers.limits import DEEPEST, LONGEST_ENTRY, TOO_DEEP, TOO_LONG
from memory.errors import SaysoError

_STARTS, _ENDS = ("start_map", "start_array"), ("end_map", "end_array")
_LONGEST_ESCAPE = 12
_HALF_PAIR = re.compile(r"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE)


class JsonStream:
    def __init__(self, file: IO[str], name: str) -> None:
        self._file, self._name = file, name
        self._entry_size = 0
        self.where = name  # The file and the entry, for an error's message.
        # `ijson.items` builds a path for each level, which takes gigabytes on deep nesting.
        self._events = self._parse()

    def entries(self) -> Iterator[dict[str, Any]]:
        """The objects of the array that comes next. Some exporters write `null` for an empty one."""
        if (first := next(self._events)[0]) == "null":
            return
        if first != "start_array":
            raise self._error("expected a JSON array")
        number = 1
        self.where = f"{self._name}, entry 1"
        while (event := next(self._events))[0] != "end_array":
            if event[0] != "start_map":
                raise self._error("not a JSON object")
            yield self._build(*event)
            number += 1
            self.where = f"{self._name}, entry {number}"
        self.where = self._name

    def keys(self) -> Iterator[str]:
        """The keys of the object that comes next. Read each one's value with `value` or `entries`."""
        if next(self._events)[0] != "start_map":
            raise self._error("expected a JSON object")
        while (event := next(self._events))[0] != "end_map":
            yield event[1]

    def value(self) -> Any:
        return self._build(*next(self._events))

    def finish(self) -> None:
        """Refuse anything after the document, such as a second one."""
        next(self._events, None)

    def read(self, size: int) -> bytes:
        """Feed the parser, which takes only UTF-8, and fails on the half emoji of a preview cut short."""
        parts = [self._read_text(size)]
        while "\\" in parts[-1][-_LONGEST_ESCAPE:]:
            parts.append(self._read_text(size))
        text = "".join(parts).rstrip("\x1a")
        return _HALF_PAIR.sub(lambda found: found[1] or "\ufffd", text).encode()

    def _read_text(self, size: int) -> str:
        if self._entry_size > LONGEST_ENTRY:
            raise self._error(TOO_LONG)
        text = self._file.read(size)
        self._entry_size += len(text)
        return text

    def _parse(self) -> Iterator[tuple[str, Any]]:
        try:
            yield from ijson.basic_parse(self, use_float=True)
        except ijson.JSONError as error:  # Its later lines quote the text.
            cause = re.search(r"error: ([\w ,]+\w)", str(error))
            if cause and "EOF" in cause[1]:
                raise self._error("the file ends too soon. Export or copy it again") from None
            raise self._error(f"not valid JSON ({cause[1]})" if cause else "not valid JSON") from None

    def _build(self, event: str, value: Any) -> Any:
        builder, depth = ijson.ObjectBuilder(), 0
        while True:
            builder.event(event, value)
            depth += (event in _STARTS) - (event in _ENDS)
            if depth == 0:
                self._entry_size = 0
                return builder.value
            if depth > DEEPEST:
                raise self._error(TOO_DEEP)
            event, value = next(self._events)

    def _error(self, cause: str) -> SaysoError:
        return SaysoError(f"{self.where}: {cause}.")
