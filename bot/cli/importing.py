"""`sayso import`."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import settings_of
from bot.cli.terminal import progress, say
from bot.engine import Engine
from bot.importers.exports import QUESTION
from bot.importers.sources import import_path
from memory.chat.capture import Outcome

app = typer.Typer()


@app.command("import")
def import_(
    context: typer.Context,
    path: Annotated[
        Path,
        typer.Argument(help="A Slack export, DiscordChatExporter JSON, JSON Lines, a JSON array or CSV."),
    ],
    prefix: Annotated[str, typer.Option(help="Put this before every id, to keep two chats' ids apart.")] = "",
) -> None:
    """Store and index chat history. Runs no language model."""
    with Engine(settings_of(context)) as engine, progress("Importing") as update:
        outcomes = import_path(engine.memory, engine.settings, path, prefix, update)
    stored = outcomes.pop(Outcome.STORED, 0)
    say(f"Stored {stored:,} message{'' if stored == 1 else 's'}.")
    if edited := outcomes.pop(Outcome.EDITED, 0):
        say(f"Updated {edited:,}: edited since they were stored.")
    if questions := outcomes.pop(QUESTION, 0):
        say(f"Set aside {questions:,}: questions to the bot, which are never evidence.")
    for outcome, number in outcomes.most_common():
        say(f"Skipped {number:,}: {outcome}.")
