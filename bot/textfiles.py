"""Opening text files as people really save them: gzipped, with a byte-order mark, or in UTF-16."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from memory.errors import SaysoError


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
                raw = stack.enter_context(gzip.open(raw))
            yield io.TextIOWrapper(raw, _encoding(raw.peek(4)[:4]))
    except UnicodeError:
        raise SaysoError(f"{path} is neither UTF-8 nor UTF-16 text. Save it as UTF-8.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise SaysoError(f"{path} is a damaged or incomplete gzip file. Copy it again.") from None
    except OSError as error:
        raise SaysoError(f"Cannot read {path}: {error.strerror}.") from None


def _encoding(start: bytes) -> str:
    if start in (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE):
        return "utf-32"
    if start[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return "utf-16"
    # Our formats start with an ASCII character, so a zero byte beside it gives UTF-16 away.
    return {0: "utf-16-be", 1: "utf-16-le"}.get(start.find(0), "utf-8-sig")
