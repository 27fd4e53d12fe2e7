"""Listing tasks, and what their owners can do about them."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

from bot.chat.commands.call import Call, Invocation, own_accounts
from bot.chat.commands.parsing import EXPIRED, to_packed
from bot.chat.commands.spec import PERSON, Command, Parameter, Takes
from bot.chat.view import Button, View
from memory.errors import SaysoError
from memory.language.text import shorten
from memory.query.answer import Line, Span, Style
from memory.reports.doubts import checked
from memory.reports.lines import section
from memory.reports.task_lines import TaskLines
from memory.reports.task_lists import (
    BEHIND,
    MOST_READ,
    UNCLEAR,
    check_tasks_are_kept,
    closed_in_doubt,
    is_behind,
    with_unsure,
)
from memory.store import Memory
from memory.tasks.marks import Mark
from memory.tasks.task import Status, Task
from memory.types import Person

REMINDERS_ON = "On the day that a task of yours is due, I will send you a direct message at 09:00."
REMINDERS_OFF = "I send you no reminders."
GONE = "That task is no longer there, or is not yours."
_MARKED = {Mark.DONE: "Marked as done", Mark.NOT_MINE: "Taken off your list", Mark.OPEN: "Back on your list"}


def with_owners_buttons(view: View, tasks: Mapping[int, Task], memory: Memory, account: str) -> View:
    """For a view that only this account sees. `tasks` are by their line's index."""
    own = own_accounts(memory, account)
    buttons = {
        at: (_button("Done", task, Mark.DONE), _button("Not mine", task, Mark.NOT_MINE))
        for at, task in tasks.items()
        if task.account in own
    }
    return replace(view, line_buttons={**view.line_buttons, **buttons})


def to_list(
    lead: Line, tasks: Sequence[Task], memory: Memory, account: str, *, with_owners: bool = False
) -> View:
    wording = TaskLines(memory.zone_of(account), time.time())
    line_of = {one: wording.line(one, with_owner=with_owners) for one in tasks}
    sure, unclear = [one for one in tasks if not one.doubt], [one for one in tasks if one.doubt]
    lines = [lead, *(line_of[one] for one in sure), *section(UNCLEAR, [line_of[one] for one in unclear])]
    view = View.citing(lines, (message for task in tasks for message in task.sources))
    view = replace(view, about=frozenset(task.account for task in tasks))
    by_line = dict(enumerate(sure, 1)) | dict(enumerate(unclear, len(lines) - len(unclear)))
    return with_owners_buttons(view, by_line, memory, account)


def tasks(call: Call) -> View:
    owner = call.person() if call.arguments.get("person") else call.me
    view = open_tasks(call, owner)
    if owner != call.me:
        return view
    wanted = call.account in call.memory.tasks.marks.reminded()
    label, choice = ("Stop reminders", "off") if wanted else ("Remind me when one is due", "on")
    return replace(view, buttons=(call.button(label, "reminders", choice=choice),))


def open_tasks(call: Call, owner: Person | None) -> View:
    """One person's, or everyone's. Those that are due or were spoken of nearest to today come first."""
    memory, owners = call.memory, [owner] if owner else None
    check_tasks_are_kept(memory, owners or ())
    audience, wording = call.audience, TaskLines(memory.zone_of(call.account), time.time())
    with memory.db.snapshot():
        latest = list(islice(memory.tasks.find(audience, owners=owners, status=Status.OPEN), MOST_READ))
        found = checked(memory, audience, latest, MOST_READ) + closed_in_doubt(memory, audience, owners)
    whose = "" if owner is None else " for you" if owner == call.me else f" for {owner.name}"
    sure = sum(not one.doubt for one in found)
    count = f"{sure or 'no'} open task{'s' * (sure != 1)}{whose}"
    lead = f"These are the latest {count}." if len(latest) == MOST_READ else f"I found {count}."
    first = Line.of(with_unsure(lead, sure, len(found) - sure), style=Style.LEAD)
    view = to_list(
        first, sorted(found, key=wording.days_away), memory, call.account, with_owners=owner is None
    )
    behind = [Line.of(BEHIND, style=Style.ASIDE)] * is_behind(memory, call.audience)
    return replace(view, lines=(*view.lines, *behind))


def mark(call: Call) -> View:
    try:
        opener, part = map(int, call.arguments["task"].split("."))
        marked = Mark(call.arguments["as"])
    except (KeyError, ValueError):
        raise SaysoError(EXPIRED) from None
    memory, own = call.memory, own_accounts(call.memory, call.account)
    found = memory.tasks.in_messages(call.audience, [opener], disowned=True)
    task = next((one for one in found if one.key == (opener, part) and one.account in own), None)
    if task is None:
        raise SaysoError(GONE)
    memory.tasks.marks.put(task, marked)
    rest, quote = open_tasks(call, call.me), task.quotes[0]
    said = Span(f"{_MARKED[marked]}: “{shorten(quote.text, 60)}”", (quote.message.id,))
    lead = replace(rest.lines[0], spans=(said, *rest.lines[0].spans))
    view = View.citing((lead, *rest.lines[1:]), (quote.message, *rest.sources.values()))
    undo = () if marked is Mark.OPEN else (_button("Undo", task, Mark.OPEN),)
    return replace(view, line_buttons={**rest.line_buttons, 0: undo})


def reminders(call: Call) -> View:
    marks, choice = call.memory.tasks.marks, call.arguments.get("choice", "").strip().lower()
    if choice not in ("", "on", "off"):
        raise SaysoError("Reminders can be on or off. Give one of those two words.")
    if choice == "on":
        check_tasks_are_kept(call.memory, [call.me])
    if choice:
        marks.set_reminders(call.account, choice == "on")
    return View.of(REMINDERS_ON if call.account in marks.reminded() else REMINDERS_OFF)


def _button(label: str, task: Task, marked: Mark) -> Button:
    """It is short enough to ride in its button, and so outlives a restart."""
    return Button(label, to_packed(Invocation(MARK.name, {"task": "{}.{}".format(*task.key), "as": marked})))


MARK = Command("tasks mark", "Mark a task of yours", mark)  # Named so that a limit on `tasks` covers it.
COMMANDS = (
    Command("tasks", "Your open tasks, or someone else's", tasks, (replace(PERSON, required=False),)),
    Command(
        "reminders",
        "Choose whether I remind you, in private, of tasks that are due",
        reminders,
        (Parameter("choice", Takes.TEXT, "on or off", required=False),),
    ),
)
