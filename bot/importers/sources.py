"""Recognising what a path holds, and importing it."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from bot.config import Settings
from bot.importers.archive import File, Files, open_archive
from bot.importers.exports import Export, import_export
from bot.importers.formats import START, Format, format_of, starts_discord_export
from bot.importers.pipeline import Progress, no_progress
from bot.importers.plain import import_file
from memory.errors import SaysoError
from memory.store import Memory

logger = logging.getLogger(__name__)


def import_path(
    memory: Memory, settings: Settings, path: Path, prefix: str = "", progress: Progress = no_progress
) -> Counter[str]:
    """Count what became of each message: an `Outcome`, a reason from `Skipped`, or `QUESTION`."""
    if format_of(path) not in (Format.ARCHIVE, Format.DISCORD):
        return import_file(memory, path, prefix, progress)
    with open_export(memory, settings, path) as export:
        if prefix:
            raise SaysoError(f"{path} is an export, whose ids must match the live bot's. Leave out --prefix.")
        return import_export(memory, export, str(path), progress)


@contextmanager
def open_export(memory: Memory, settings: Settings, path: Path) -> Iterator[Export]:
    if format_of(path) is Format.DISCORD:
        yield _discord_export(memory, settings, [File.at(path)])
        return
    with open_archive(path) as files:
        # An export that was unpacked and zipped again lies in a folder of its own.
        roots = sorted(one.parent for one in files if one.name == "channels.json" and not _is_upload(one))
        outermost = [root for root in roots if not any(other in root.parents for other in roots)]
        if len(outermost) > 1:
            raise SaysoError(f"{path} holds {len(outermost)} Slack exports. Import each on its own.")
        if outermost:
            from bot.importers.slack import SlackExport  # The SDKs are slow to import.

            yield SlackExport(memory, files, outermost[0], settings.slack.bots)
        else:
            yield _discord_export(memory, settings, _discord_files(files, path))


def _discord_export(memory: Memory, settings: Settings, files: list[File]) -> Export:
    from bot.importers.discord import DiscordExport

    return DiscordExport(memory, files, settings.discord.bots)


def _discord_files(files: Files, path: Path) -> list[File]:
    found, others = list[File](), list[File]()
    for name in sorted(name for name in files if not _is_upload(name) and not name.name.startswith(".")):
        with files[name].open() as text:
            (found if starts_discord_export(text.read(START)) else others).append(files[name])
    if not found:
        raise SaysoError(
            f"{path} holds neither a Slack export (channels.json) nor DiscordChatExporter's JSON. "
            "Give JSON Lines, a JSON array or CSV as a single file, not zipped."
        )
    for file in others:
        logger.warning("Left out %s, which is not a DiscordChatExporter file.", file.name)
    return found


def _is_upload(name: PurePosixPath) -> bool:
    """What members attached could pass for an export, and put words in anyone's mouth."""
    return any(folder.endswith("_Files") or folder == "__uploads" for folder in name.parent.parts)
