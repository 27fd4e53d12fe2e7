"""Telling a file's format from how it starts. Its name counts for nothing."""

import re
from collections import deque
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

from bot.importers.archive import File
from bot.importers.fields import REQUIRED
from bot.importers.json_stream import JsonStream
from bot.importers.tables import has_header
from memory.errors import SaysoError

START = 4096
DISCORD_COLUMNS = ("authorid", "author", "date", "content")
_DISCORD = re.compile(r'\s*\{\s*"(guild|channel)"\s*:\s*\{')


class Format(Enum):
    ARCHIVE = auto()  # A zip or a folder.
    DISCORD = auto()
    DISCORD_CSV = auto()
    JSON_ARRAY = auto()
    JSON_LINES = auto()
    CSV = auto()


EXPORTS = (Format.ARCHIVE, Format.DISCORD, Format.DISCORD_CSV)


def format_of(path: Path) -> Format:
    if path.is_dir():
        return Format.ARCHIVE
    if path.exists() and not path.is_file():
        raise SaysoError(f"{path} is a pipe or a device, and an import reads twice. Save it to a file first.")
    with path.open("rb") as raw:
        if raw.read(4) in (b"PK\x03\x04", b"PK\x05\x06"):
            return Format.ARCHIVE
    return format_of_text(File.at(path))


def format_of_text(file: File) -> Format:
    with file.open() as text:
        start = text.read(START).lstrip("\ufeff\x1a\xa0\u200b \t\n")
    if (_DISCORD.match(start) and '"guild"' in start) or _is_reordered_discord(file, start):
        return Format.DISCORD
    if start[:1] in ("{", ""):
        return Format.JSON_LINES
    if re.match(r"\[\s*([][{]|$)", start):
        return Format.JSON_ARRAY
    return (
        Format.DISCORD_CSV
        if has_header(start, DISCORD_COLUMNS) and not has_header(start, REQUIRED)
        else Format.CSV
    )


def _is_reordered_discord(file: File, start: str) -> bool:
    """A tool that sorts or rewrites JSON can put the server after the messages."""
    if not re.match(r'\{\s*"(channel"\s*:\s*\{|dateRange|exportedAt|messageCount|messages)', start):
        return False
    with suppress(SaysoError), file.open() as text:
        stream = JsonStream(text, file.name)
        for key in stream.keys():  # noqa: SIM118
            if key == "guild":
                return True
            if key == "messages":
                deque(stream.entries(), 0)
            else:
                stream.value()
    return False
