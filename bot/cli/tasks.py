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
from memory.reports.doubts import checked
from memory.reports.task_lines import TaskLines, by_due_date
from memory.reports.task_lists import MOST_READ, UNCLEAR, check_tasks_are_kept, closed_in_doubt, is_behind
from memory.tasks.task import Status, Task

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
            found.sort(key=lambda one: one.status is not Status.OPEN)
            found = checked(memory, audience, found, MOST_READ)
            found += [] if every else closed_in_doubt(memory, audience, owners)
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
        for who, theirs in groupby((one for one in found if not one.doubt), lambda one: one.owner):
            say(who.name, "bold")
            for task in theirs:
                _say_task(wording, task, with_owner=False)
        if unclear := [one for one in found if one.doubt]:
            say(UNCLEAR, "bold")
            for task in unclear:
                _say_task(wording, task, with_owner=True)
    if behind:
        note("Some messages have not been read for tasks yet. Run `sayso write --fast`.")


def _say_task(wording: TaskLines, task: Task, *, with_owner: bool) -> None:
    line, links = wording.line(task), {one.id: one.url or one.id for one in task.sources}
    parts = (" ".join([one.text, *(f"[{links[id_]}]" for id_ in one.from_ids)]) for one in line.spans)
    say(f"  • {f'{line.label}: ' * with_owner}{' '.join(parts)}")
