"""Commands that copy a team's memory out, and back."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import YesOption, confirm, find_person, settings_of, settings_with_data
from bot.cli.terminal import note, say
from bot.engine import Engine
from memory.backup import restoring
from memory.backup.backups import back_up
from memory.language.dates import iso
from memory.privacy import exporting
from memory.storage.folder import DATABASE, LEDGER
from writer.encoders.embedder import OnnxEmbedder

app = typer.Typer()


@app.command()
def backup(
    context: typer.Context,
    path: Annotated[Path, typer.Argument(help="A new file, or a folder to put a dated one in.")],
) -> None:
    """Copy the team's memory to one file, even while the bot runs."""
    path = path.expanduser()
    if path.is_dir():
        path /= f"sayso-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.db"
    with Engine(settings_with_data(context)) as engine:
        back_up(engine.memory, path)
    say(str(path))


@app.command()
def restore(
    context: typer.Context,
    path: Annotated[Path, typer.Argument(help="A file from `sayso backup`.")],
    ledgers: Annotated[
        list[Path] | None,
        typer.Option("--ledger", help=f"A newer backup or a copy of {LEDGER}, if the database is lost."),
    ] = None,
    no_ledger: Annotated[
        bool, typer.Option("--no-ledger", help="Go ahead even if nothing says what was erased since.")
    ] = False,
    yes: YesOption = False,
) -> None:
    """Go back to a backup, keeping every later erasure and opt-out."""
    settings = settings_of(context)

    def ask(restored: restoring.Restored) -> None:
        if (settings.data / DATABASE).exists():
            confirm(f"Replace what {settings.data} holds with {_contents(restored)}, for good?", yes)

    restored = restoring.restore(
        settings.data,
        path.expanduser(),
        OnnxEmbedder(settings.models.embedder),
        [one.expanduser() for one in ledgers or ()],
        need_ledger=not no_ledger,
        confirm=ask,
    )
    say(f"Restored {_contents(restored)}. {_what_is_known(restored)}")
    if restored.miscorrected:
        note(f"Records removed because their later correction is lost: {restored.miscorrected:,}.")


def _contents(restored: restoring.Restored) -> str:
    made = f" from {iso(int(restored.backup.copied_at))}" if restored.backup.copied_at else ""
    return f"{restored.messages:,} messages and {restored.records:,} records{made}"


def _what_is_known(restored: restoring.Restored) -> str:
    if restored.current:
        return "Every later erasure and opt-out still holds."
    ours = [one for one in restored.later if one.team == restored.backup.team]
    if not ours:
        return "Erasures and opt-outs since then are not known: repeat them before you serve."
    newest = ours[-1]
    if not newest.path.exists():
        return "Later erasures and opt-outs were read from the damaged database."
    until = f" up to {iso(int(newest.copied_at))}" if newest.copied_at else ""
    return f"Erasures and opt-outs{until} were read from {newest.path}. Repeat any later ones."


@app.command()
def export(
    context: typer.Context,
    out: Annotated[Path, typer.Option("--out", help="A new folder.")],
    name: Annotated[str | None, typer.Argument(help="A person. Default: everything.")] = None,
    all_channels: Annotated[
        bool, typer.Option("--all-channels", help="Add what was said of the person where they cannot read.")
    ] = False,
) -> None:
    """Write everything, or one person's data, as JSON Lines."""
    with Engine(settings_with_data(context)) as engine:
        person = None if name is None else find_person(engine.memory, name)
        counts = exporting.export(engine.memory, out.expanduser(), person, all_channels=all_channels)
        if person and (hidden := exporting.count_hidden_from(engine.memory, person)):
            advice = (
                "Look through records.jsonl before you hand it over."
                if all_channels
                else "They are left out: --all-channels adds them."
            )
            note(f"Records from channels that {person.name} cannot read: {hidden:,}. {advice}")
    say(f"Exported {counts['messages']:,} messages and {counts['records']:,} records to {out}.")
