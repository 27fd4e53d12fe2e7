"""Commands that show and erase a team's memory."""

from contextlib import suppress
from typing import Annotated

import typer

from bot.cli.options import JsonOption, YesOption, confirm, find_channel, find_person, settings_with_data
from bot.cli.terminal import note, print_json, print_table, say
from bot.engine import Engine
from bot.reports import record_json
from memory.errors import SaysoError
from memory.language.dates import iso
from memory.query.remembering import NOTES
from memory.store import Memory
from memory.types import GROUP, platform_of

app = typer.Typer()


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
    with Engine(settings_with_data(context)) as engine:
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
    with Engine(settings_with_data(context)) as engine:
        memory = engine.memory
        person = find_person(memory, name)
        confirm(f"Erase all that is held by or about {person.name}, for good?", yes)
        with memory.db.transaction():
            erased = memory.erasure.person(person)
            memory.erasure.scrubber.hurry()
            memory.journal.log_admin_action("terminal", f"forget #{person.id}")
        _clear_from_disk(memory)
        _clear_from_redis(engine)
    say(f"Erased {erased.messages:,} messages and {erased.records:,} records of {person.name}.")


@app.command()
def purge(
    context: typer.Context,
    place: Annotated[str, typer.Argument(help="A channel's name or id, a server's id, or a platform.")],
    yes: YesOption = False,
) -> None:
    """Erase the messages and records of a channel, a server or a platform."""
    with Engine(settings_with_data(context)) as engine:
        memory = engine.memory
        what, channels = _channels_of(memory, place)
        confirm(f"Erase every message and record from {what}, for good?", yes)
        with memory.db.transaction():
            erased = [memory.erasure.channel(channel) for channel in channels]
            memory.erasure.scrubber.hurry()
            memory.journal.log_admin_action("terminal", " ".join(["purge", *channels]))
        _clear_from_disk(memory)
        _clear_from_redis(engine)
    messages, records = sum(one.messages for one in erased), sum(one.records for one in erased)
    say(f"Erased {messages:,} messages and {records:,} records from {what}.")


def _channels_of(memory: Memory, place: str) -> tuple[str, list[str]]:
    """What a place is called, and its channels. A leading # means a channel, even one called slack."""
    stored = memory.channels.all().values()
    within = [one.id for one in stored if place in (one.space, platform_of(one.space))]
    notes = [one.id for one in stored if one.id.startswith(f"{NOTES}:{place}:")]
    if within or notes:
        what = f"all channels of {place} ({len(within):,})"
        return what + " and its users' private notes" * bool(notes), within + notes
    if ":" in place and not place.startswith("#") and not memory.channels.get(place):
        spaces = ", ".join(sorted({one.space for one in stored})) or "none"
        raise SaysoError(f"Nothing is stored from {place}. Stored servers and workspaces: {spaces}.")
    channel = find_channel(memory, place)
    return f"#{channel.name}", [channel.id]


def _clear_from_disk(memory: Memory) -> None:
    if not memory.erasure.scrub():
        note("Another process is reading the database. The erased text leaves its log file once that ends.")
    memory.indexing.update_index()


def _clear_from_redis(engine: Engine) -> None:
    if not engine.settings.queue.redis_url:
        return
    from bot.queue.dispatcher import clear_abandoned_jobs  # Most teams never need the client.
    from bot.queue.outbox import LEASE_SECONDS

    with suppress(SaysoError):  # A mistyped URL must not hide that the erasure is done.
        if clear_abandoned_jobs(engine.memory, engine.settings):
            return
    note(
        "Could not clear Redis: `sayso doctor` says why. Jobs left there may hold the erased text "
        f"until they expire, within {LEASE_SECONDS} seconds."
    )
