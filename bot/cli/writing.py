"""Commands that run the Writer, and say how far it is."""

from collections import Counter
from typing import Annotated

import typer

from bot.cli.options import JsonOption, settings_of
from bot.cli.terminal import note, print_json, progress, say
from bot.engine import Engine
from bot.status import status as count
from memory.errors import SaysoError
from memory.writing.loop import write_all

app = typer.Typer()


@app.command()
def write(
    context: typer.Context,
    retry: Annotated[
        bool, typer.Option("--retry", help="Try again the segments that were set aside.")
    ] = False,
) -> None:
    """Run the Writer until no message is waiting."""
    with Engine(settings_of(context)) as engine:
        if retry:
            engine.memory.segments.retry_failed()
        say(write_waiting(engine))
        if failed := engine.memory.segments.count_failed(engine.memory.operator_audience()):
            raise SaysoError(f"{failed} segments kept failing and were set aside. Run `sayso write --retry`.")


def write_waiting(engine: Engine) -> str:
    memory = engine.memory
    total = memory.segments.count_waiting(memory.operator_audience())
    messages, added, updated, refused = 0, 0, 0, Counter[str]()
    memory.indexing.catch_up()
    if total:
        # A missing model fails here, and a download gets the screen to itself.
        engine.models.writing.model_name()
    with progress("Writing") as update:
        update(0, total)
        for tally in write_all(memory, engine.models.writer):
            messages, added, updated = messages + tally.messages, added + tally.added, updated + tally.updated
            refused += tally.refused
            update(messages, max(total, messages))
    for reason, number in refused.most_common():
        note(f"Dropped {number:,} of the model's records: {reason}.")
    return f"Read {messages:,} messages and wrote {added + updated:,} records, {updated:,} of them updates."


@app.command()
def status(context: typer.Context, as_json: JsonOption = False) -> None:
    """Count what is stored, and what the Writer has yet to see."""
    with Engine(settings_of(context)) as engine:
        figures = count(engine, engine.memory.operator_audience())
    if as_json:
        print_json(figures)
        return
    for name, value in figures.items():
        say(f"{name.replace('_', ' ').capitalize():<17}{value}")
