"""Opening text files as people really save them: gzipped, with a byte-order mark, or in UTF-16."""

import codecs
import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from memory.errors import SaysoError

MOST_UNPACKED = 100_000_000_000
MOST_GROWTH = 200  # Chat shrinks to between a third and a thirtieth.
ANY_GROWTH_UP_TO = 20_000_000


def check_unpacked(name: Path | str, packed: int, unpacked: int) -> None:
    if unpacked > MOST_UNPACKED:
        raise SaysoError(f"{name} unpacks to more than {MOST_UNPACKED // 10**9} GB. Import it in parts.")
    if unpacked > max(ANY_GROWTH_UP_TO, packed * MOST_GROWTH):
        raise SaysoError(
            f"{name} unpacks to more than {MOST_GROWTH} times its size, which chat does not. "
            "If you trust it, unpack it first."
        )


class _Gzip(gzip.GzipFile):
    """Refuses to unpack past the limits. Gzip states no size that can be trusted."""

    _unpacked = 0

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            return b"".join(iter(self.read1, b""))
        return self._counted(super().read(size))

    def read1(self, size: int = -1) -> bytes:
        return self._counted(super().read1(size))

    def _counted(self, data: bytes) -> bytes:
        self._unpacked += len(data)
        check_unpacked(self.name, os.fstat(self.fileno()).st_size, self._unpacked)
        return data


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    try:
        with ExitStack() as stack:
            raw: Any = stack.enter_context(path.open("rb"))
            if raw.peek(4)[:4] == b"PK\x03\x04":
                raise SaysoError(
                    f"{path} is a zip archive or a spreadsheet. Give a plain or gzipped text file."
                )
            if raw.peek(2)[:2] == b"\x1f\x8b":
                raw = stack.enter_context(_Gzip(fileobj=raw))
            yield stack.enter_context(as_text(raw, path))
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise SaysoError(f"{path} is a damaged or incomplete gzip file. Copy it again.") from None
    except OSError as error:
        raise SaysoError(f"Cannot read {path}: {error.strerror}.") from None


@contextmanager
def as_text(raw: Any, name: Path | str) -> Iterator[IO[str]]:
    """Decode a stream of bytes that can be peeked at."""
    try:
        with io.TextIOWrapper(raw, _encoding(raw.peek(4)[:4])) as text:
            yield text
    except UnicodeError:
        raise SaysoError(f"{name} is neither UTF-8 nor UTF-16 text. Save it as UTF-8.") from None


def _encoding(start: bytes) -> str:
    if start in (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE):
        return "utf-32"
    if start[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return "utf-16"
    # Our formats start with an ASCII character, so a zero byte beside it gives UTF-16 away.
    return {0: "utf-16-be", 1: "utf-16-le"}.get(start.find(0), "utf-8-sig")
