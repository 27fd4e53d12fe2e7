"""Commands that fill, show and erase a team's memory."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import JsonOption, YesOption, confirm, find_channel, find_person, settings_of
from bot.cli.terminal import note, print_json, print_table, progress, say
from bot.engine import Engine
from bot.importers.json_lines import import_file
from bot.reports import record_json
from bot.status import status as count
from memory.capture import Outcome
from memory.dates import iso
from memory.errors import SaysoError
from memory.store import Memory
from memory.types import GROUP, platform_of
from memory.writing.loop import write_all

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
def records(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(help="A person, or GROUP.")] = None,
    history: Annotated[
        bool, typer.Option("--history", help="Include the records that were superseded.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """List the current records."""
    with Engine(settings_of(context)) as engine:
        memory, audience = engine.memory, engine.memory.operator_audience()
        if name is None:
            chains = memory.records.all(audience)
        else:
            chains = memory.records.owned_by(
                audience, None if name == GROUP else find_person(memory, name).id
            )
    shown = sorted(
        (one for chain in chains for one in (chain if history else chain[-1:])), key=lambda one: one.ts
    )
    if as_json:
        print_json(list(map(record_json, shown)))
    elif not shown:
        say("No records. `sayso write` derives them from stored messages.")
    else:
        rows = [
            [one.id, iso(one.ts)[:10], one.owner_name, one.source_name, one.kind, one.content]
            for one in shown
        ]
        print_table(["Id", "Date", "Owner", "Source", "Kind", "Record"], rows)


@app.command()
def forget(context: typer.Context, name: str, yes: YesOption = False) -> None:
    """Erase what someone wrote, and every record about them."""
    with Engine(settings_of(context)) as engine:
        memory = engine.memory
        person = find_person(memory, name)
        confirm(f"Erase all that is held by or about {person.name}, for good?", yes)
        with memory.db.transaction():
            erased = memory.erasure.person(person)
            memory.journal.log_admin_action("terminal", f"forget #{person.id}")
        _clear_from_disk(memory)
    say(f"Erased {erased.messages:,} messages and {erased.records:,} records of {person.name}.")


@app.command()
def purge(
    context: typer.Context,
    place: Annotated[str, typer.Argument(help="A channel's name or id, a server's id, or a platform.")],
    yes: YesOption = False,
) -> None:
    """Erase the messages and records of a channel, a server or a platform."""
    with Engine(settings_of(context)) as engine:
        memory = engine.memory
        what, channels = _channels_of(memory, place)
        confirm(f"Erase every message and record from {what}, for good?", yes)
        with memory.db.transaction():
            erased = [memory.erasure.channel(channel) for channel in channels]
            memory.journal.log_admin_action("terminal", " ".join(["purge", *channels]))
        _clear_from_disk(memory)
    messages, records = sum(one.messages for one in erased), sum(one.records for one in erased)
    say(f"Erased {messages:,} messages and {records:,} records from {what}.")


def _channels_of(memory: Memory, place: str) -> tuple[str, list[str]]:
    """What a place is called, and its channels. A leading # means a channel, even one called slack."""
    stored = memory.channels.all().values()
    if within := [one.id for one in stored if place in (one.space, platform_of(one.space))]:
        return f"all channels of {place} ({len(within):,})", within
    if ":" in place and not memory.channels.get(place):
        spaces = ", ".join(sorted({one.space for one in stored})) or "none"
        raise SaysoError(f"Nothing is stored from {place}. Stored servers and workspaces: {spaces}.")
    channel = find_channel(memory, place)
    return f"#{channel.name}", [channel.id]


def _clear_from_disk(memory: Memory) -> None:
    memory.indexing.update_index()
    if not memory.erasure.scrub():
        note("Another process is reading the database. The erased text leaves its log file once that ends.")


@app.command()
def reindex(context: typer.Context) -> None:
    """Make every vector again with the configured embedder, and rebuild the index."""
    settings = settings_of(context)
    with Engine(settings) as engine:
        if engine.memory.index.indexed_until("message_vectors") is None:
            raise SaysoError(f"Another process is using the index in {settings.data}. Stop it first.")
        engine.memory.indexing.start_over()
    with Engine(settings) as engine, progress("Embedding") as update:
        indexing = engine.memory.indexing
        done, total = 0, indexing.pending()
        while embedded := indexing.embed_batch():
            done += embedded
            update(done, total)
        indexing.update_index()
    say(f"Indexed {done:,} messages.")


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
