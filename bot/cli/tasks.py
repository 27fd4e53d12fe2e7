"""`sayso tasks`."""

import time
from itertools import groupby
from typing import Annotated

import typer

from bot.cli.options import (
    AsOption,
    InOption,
    JsonOption,
    find_asker,
    find_audience,
    find_person,
    settings_with_data,
)
from bot.cli.terminal import note, print_json, say
from bot.engine import Engine
from bot.reports import task_json
from memory.reports.task_lines import TaskLines, by_due_date
from memory.reports.tasks import check_tasks_are_kept, is_behind
from memory.tasks.task import Status

app = typer.Typer()


@app.command()
def tasks(
    context: typer.Context,
    owner: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Default: everyone's.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Also list those that are done or dropped.")] = False,
    channel: InOption = None,
    name: AsOption = None,
    as_json: JsonOption = False,
) -> None:
    """List open tasks, with their owners and due dates. It runs no model."""
    with Engine(settings_with_data(context)) as engine:
        memory = engine.memory
        person, accounts = find_asker(memory, name)
        audience, zone = find_audience(memory, channel, person, accounts), memory.zone_of(*accounts)
        owners = None if owner is None else [find_person(memory, owner)]
        check_tasks_are_kept(memory, owners or ())
        # Read to the end first: a pager would keep the read open, which delays the scrub of erased text.
        with memory.db.snapshot():
            found = list(memory.tasks.find(audience, owners=owners, status=None if every else Status.OPEN))
        behind = is_behind(memory, audience)
    found = sorted(
        by_due_date(found),
        key=lambda one: (one.owner.name.casefold(), one.owner.id, one.status is not Status.OPEN),
    )
    if as_json:
        print_json(list(map(task_json, found)))
    elif not found:
        say("No task was found." if every else "No open task was found.")
    else:
        wording = TaskLines(zone, time.time())
        for who, theirs in groupby(found, lambda one: one.owner):
            say(who.name, "bold")
            for task in theirs:
                links = {one.id: one.url or one.id for one in task.messages}
                spans = wording.line(task).spans
                parts = (" ".join([one.text, *(f"[{links[id_]}]" for id_ in one.from_ids)]) for one in spans)
                say(f"  • {' '.join(parts)}")
    if behind:
        note("Some messages have not been read for tasks yet. Run `sayso write --fast`.")
