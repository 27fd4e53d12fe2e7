"""Telling a file's format from how it starts. Its name counts for nothing."""

import re
from enum import Enum, auto
from pathlib import Path

from bot.importers.textfiles import open_text
from memory.errors import SaysoError

START = 4096
_DISCORD = re.compile(r'\s*\{\s*"(guild|channel)"\s*:\s*\{')


class Format(Enum):
    ARCHIVE = auto()  # A zip or a folder.
    DISCORD = auto()
    JSON_ARRAY = auto()
    JSON_LINES = auto()
    CSV = auto()


def format_of(path: Path) -> Format:
    if path.is_dir():
        return Format.ARCHIVE
    if path.exists() and not path.is_file():
        raise SaysoError(f"{path} is a pipe or a device, and an import reads twice. Save it to a file first.")
    with path.open("rb") as raw:
        if raw.read(4) in (b"PK\x03\x04", b"PK\x05\x06"):
            return Format.ARCHIVE
    with open_text(path) as file:
        start = file.read(START).lstrip("\ufeff\x1a\xa0\u200b \t\n")
    if starts_discord_export(start):
        return Format.DISCORD
    if start[:1] in ("{", ""):
        return Format.JSON_LINES
    return Format.JSON_ARRAY if re.match(r"\[\s*([][{]|$)", start) else Format.CSV


def starts_discord_export(start: str) -> bool:
    return bool(_DISCORD.match(start)) and '"guild"' in start
