"""Recognising what a path holds, and importing it."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from bot.config import Settings
from bot.importers.archive import File, Files, open_archive
from bot.importers.exports import Export, import_export
from bot.importers.formats import EXPORTS, Format, format_of, format_of_text
from bot.importers.pipeline import Progress, no_progress
from bot.importers.plain import import_file
from bot.importers.times import Order
from memory.errors import SaysoError
from memory.store import Memory

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Choices:
    """What the operator says where a file leaves it open."""

    prefix: str = ""
    dates: Order | None = None
    workspace: str | None = None


NO_CHOICES = Choices()


def import_path(
    memory: Memory,
    settings: Settings,
    path: Path,
    choices: Choices = NO_CHOICES,
    progress: Progress = no_progress,
) -> Counter[str]:
    """Count what became of each message: an `Outcome`, a reason from `Skipped`, or `QUESTION`."""
    if format_of(path) not in EXPORTS:
        return import_file(memory, path, choices.prefix, choices.dates, progress)
    with open_export(memory, settings, path, choices) as export:
        if choices.prefix:
            raise SaysoError(f"{path} is an export, whose ids must match the live bot's. Leave out --prefix.")
        return import_export(memory, export, str(path), progress)


@contextmanager
def open_export(
    memory: Memory, settings: Settings, path: Path, choices: Choices = NO_CHOICES
) -> Iterator[Export]:
    if format_of(path) is not Format.ARCHIVE:
        yield _discord_export(memory, settings, [File.at(path)], path, choices)
        return
    with open_archive(path) as everything:
        files = {name: file for name, file in everything.items() if not _is_upload(name)}
        if roots := _slack_roots(files, path):
            from bot.importers.slack import SlackExport  # The SDKs are slow to import.

            yield SlackExport(memory, files, roots, str(path), settings.slack.bots, choices.workspace)
        else:
            shown = [files[name] for name in sorted(files) if not name.name.startswith(".")]
            yield _discord_export(memory, settings, shown, path, choices)


def _slack_roots(files: Files, path: Path) -> list[PurePosixPath]:
    """The export's top folder, which need not be the archive's, and then its workspaces' folders."""
    roots = sorted(
        {
            one.parent
            for one in files
            if one.name in ("channels.json", "org_users.json")
            or (one.name == "groups.json" and one.with_name("users.json") in files)
        }
    )
    in_grid = bool(roots) and roots[0] / "org_users.json" in files
    if not all(roots[0] in one.parents and (in_grid or one.parent.name == "teams") for one in roots[1:]):
        raise SaysoError(f"{path} holds {len(roots)} Slack exports. Import each on its own.")
    return roots


def _discord_export(
    memory: Memory, settings: Settings, files: list[File], path: Path, choices: Choices
) -> Export:
    from bot.importers.discord import DiscordExport
    from bot.importers.discord_csv import read_csv_part
    from bot.importers.discord_shapes import read_part

    formats = {file: format_of_text(file) for file in files}
    if set(formats.values()).isdisjoint(EXPORTS):
        raise SaysoError(
            f"{path} holds neither a Slack export (channels.json) nor DiscordChatExporter's JSON or CSV. "
            "Give JSON Lines, a JSON array or other CSV as a single file, not zipped."
        )
    parts = [read_part(file) for file, kind in formats.items() if kind is Format.DISCORD]
    in_json = {part.place.id for part in parts}
    for file, kind in formats.items():
        if kind not in EXPORTS:
            logger.warning("Left out %s, which is not a DiscordChatExporter file.", file.name)
        elif kind is Format.DISCORD_CSV:
            if (part := read_csv_part(file, memory.policy.timezone, choices.dates)).place.id in in_json:
                logger.warning("Left out %s, since its channel is also there as JSON.", file.name)
            else:
                parts.append(part)
    return DiscordExport(memory, parts, settings.discord.bots)


def _is_upload(name: PurePosixPath) -> bool:
    """What members attached could pass for an export, and put words in anyone's mouth."""
    return any(folder.endswith("_Files") or folder == "__uploads" for folder in name.parent.parts)
