"""Every command by name, and running one whose rights have been checked."""

from collections.abc import Collection
from contextlib import nullcontext

from bot.chat.commands import (
    administration,
    advice,
    digests,
    home,
    own_data,
    own_view,
    reading,
    reports,
    tasks,
)
from bot.chat.commands.call import Call
from bot.chat.commands.spec import Command, Parameter, Takes
from bot.chat.view import View
from memory.errors import SaysoError

COMMANDS = {
    command.name: command
    for command in (
        Command(
            "ask",
            "Ask a question, and get the answer privately",
            None,
            (Parameter("question", Takes.TEXT, "Your question"),),
        ),
        digests.CATCHUP,
        *tasks.COMMANDS,
        *reports.COMMANDS,
        *reading.COMMANDS,
        Command("help", "List these commands", None),
        *own_data.COMMANDS,
        *advice.COMMANDS,
        *administration.COMMANDS,
        *digests.COMMANDS,
    )
}
UNTYPED = {command.name: command for command in (own_view.CORRECT, own_view.UNDO, home.HOME_TAB, tasks.MARK)}
ALWAYS_ALLOWED = ("optout", "help")  # No config may stand between someone and their own erasure.


def check_limited(names: Collection[str]) -> None:
    """Refuse a key of `rights.commands` that would limit nothing."""
    for name in names:
        if name in ALWAYS_ALLOWED or not any(f"{known} ".startswith(f"{name} ") for known in COMMANDS):
            raise SaysoError(
                f"rights.commands names {name!r}, which is no command that can be limited. "
                "docs/commands.md lists them."
            )


def execute(command: Command, call: Call) -> View:
    """Run a command whose rights have been checked, logging it if it is an admin's."""
    assert command.run is not None
    if not command.admin:
        with call.memory.db.snapshot() if command in reading.COMMANDS else nullcontext():
            return command.run(call)
    with call.memory.db.transaction():
        entry = _log_entry(command, call)  # First, since the command may rename or merge those in it.
        view = command.run(call)
        call.memory.journal.log_admin_action(call.account, entry)
    return view


def _log_entry(command: Command, call: Call) -> str:
    """The log is never erased, so it holds ids rather than what was typed."""
    where = [call.channel] if command.name.startswith(("channel", "digest")) else []
    people = [
        f"#{one.id} ({', '.join(one.accounts)})" for one in map(call.person_even_if_hidden, command.people)
    ]
    return " ".join([command.name, *where, *people])
