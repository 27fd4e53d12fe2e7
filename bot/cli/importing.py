"""`sayso import`."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import settings_of
from bot.cli.terminal import progress, say
from bot.engine import Engine
from bot.importers.json_lines import import_file
from memory.capture import Outcome

app = typer.Typer()


@app.command("import")
def import_(
    context: typer.Context,
    path: Annotated[Path, typer.Argument(help="JSON Lines, plain or gzipped.")],
    prefix: Annotated[str, typer.Option(help="Put this before every id, to keep two chats' ids apart.")] = "",
) -> None:
    """Store and index chat history. Runs no language model."""
    with Engine(settings_of(context)) as engine, progress("Importing") as update:
        outcomes = import_file(engine.memory, path, prefix, update)
    say(f"Stored {outcomes.pop(Outcome.STORED, 0):,} messages.")
    for outcome, number in outcomes.items():
        say(f"Skipped {number:,}: {outcome}.")
