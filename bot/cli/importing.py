"""`sayso import`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import settings_of
from bot.cli.terminal import progress, say
from bot.engine import Engine
from bot.importers.exports import QUESTION, REREAD
from bot.importers.sources import Choices, import_path
from bot.importers.times import Order
from memory.chat.capture import Outcome

app = typer.Typer()


@app.command("import")
def import_(
    context: typer.Context,
    paths: Annotated[
        list[Path],
        typer.Argument(help="A Slack export, DiscordChatExporter's files, JSON Lines, a JSON array or CSV."),
    ],
    prefix: Annotated[str, typer.Option(help="Put this before every id, to keep two chats' ids apart.")] = "",
    dates: Annotated[
        Order | None, typer.Option(help="The order of day, month and year in a date such as 02/03/26.")
    ] = None,
    workspace: Annotated[
        str | None,
        typer.Option(help="Which workspace of an Enterprise Grid export: its folder's name, or its id."),
    ] = None,
) -> None:
    """Store and index chat history. Runs no language model."""
    choices = Choices(prefix, dates, workspace)
    with Engine(settings_of(context)) as engine:
        for path in paths:
            with progress("Importing") as update:
                outcomes = import_path(engine.memory, engine.settings, path, choices, update)
            if len(paths) > 1:
                say(str(path), "bold")
            _report(outcomes)


def _report(outcomes: Counter[str]) -> None:
    stored = outcomes.pop(Outcome.STORED, 0)
    say(f"Stored {stored:,} message{'' if stored == 1 else 's'}.")
    if edited := outcomes.pop(Outcome.EDITED, 0):
        say(f"Updated {edited:,}: edited since they were stored.")
    if reread := outcomes.pop(REREAD, 0):
        say(f"Updated {reread:,}: stored earlier with less of their text, or under another author.")
    if questions := outcomes.pop(QUESTION, 0):
        say(f"Set aside {questions:,}: questions to the bot, which are never evidence.")
    for outcome, number in outcomes.most_common():
        say(f"Skipped {number:,}: {outcome}.")
