"""The JSON and CSV files of an export, whether in a zip or a folder. Nothing is unpacked to disk."""

import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from bot.importers.textfiles import as_text, check_unpacked, open_text
from memory.errors import SaysoError

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_READ = (".json", ".csv")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError, OSError)


@dataclass(frozen=True)
class File:
    name: str  # As an error shows it.
    open: Callable[[], AbstractContextManager[IO[str]]]

    @classmethod
    def at(cls, path: Path) -> "File":
        return cls(str(path), partial(open_text, path))


Files = Mapping[PurePosixPath, File]


@contextmanager
def open_archive(path: Path) -> Iterator[Files]:
    if path.is_dir():
        found = (file for file in path.rglob("*") if file.name.endswith(_READ) and file.is_file())
        yield {_key(file.relative_to(path).as_posix()): File.at(file) for file in found}
        return
    try:
        archive = zipfile.ZipFile(path)
    except _DAMAGE:
        raise _damaged(path) from None
    with archive:
        if {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
            raise SaysoError(f"{path} is a spreadsheet or a document. Save it as CSV, in UTF-8.")
        members = {_name(one): one for one in archive.infolist() if one.filename.endswith(_READ)}
        check_unpacked(path, path.stat().st_size, sum(one.file_size for one in members.values()))
        for one in members.values():
            # Other methods unpack a whole block at once, whatever size the zip states.
            if one.flag_bits & _ENCRYPTED or one.compress_type not in (
                zipfile.ZIP_STORED,
                zipfile.ZIP_DEFLATED,
            ):
                raise SaysoError(f"{path} has a password or an unusual compression. Unpack it first.")
        yield {
            _key(name): File(f"{path}/{name}", partial(_open_member, archive, one, f"{path}/{name}"))
            for name, one in members.items()
            if not name.startswith("__MACOSX/")
        }


def composed(name: str) -> str:
    """macOS keeps a file name's accents apart from their letters."""
    return unicodedata.normalize("NFC", name)


def _key(name: str) -> PurePosixPath:
    return PurePosixPath(composed(name))


def _name(member: zipfile.ZipInfo) -> str:
    name = member.filename.replace("\\", "/")
    if not member.flag_bits & _UTF8_NAME:  # Slack writes UTF-8 without saying so.
        with suppress(UnicodeError):
            return name.encode("cp437").decode()
    return name


@contextmanager
def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> Iterator[IO[str]]:
    try:
        with archive.open(member) as raw, as_text(raw, name) as text:
            yield text
    except _DAMAGE:
        raise _damaged(archive.filename) from None


def _damaged(path: object) -> SaysoError:
    return SaysoError(f"{path} is a damaged or incomplete zip archive. Download or copy it again.")
