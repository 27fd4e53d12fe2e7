"""`sayso roster`: the chat's roster commands, run as the operator."""

from typing import Annotated

import typer

from bot.chat.commands.advice import is_on
from bot.chat.commands.call import Call
from bot.chat.commands.catalogue import COMMANDS, execute
from bot.cli.options import YesOption, confirm, find_person, settings_with_data
from bot.cli.terminal import print_table, print_view, say
from bot.engine import Engine
from memory.language.dates import iso

app = typer.Typer(no_args_is_help=True, help="People, their names and their accounts.")
Who = Annotated[
    str, typer.Argument(help="A name, an account such as slack:U123, or a #number from the list.")
]


def _run(context: typer.Context, action: str, yes: bool = False, /, **arguments: str) -> None:
    command = COMMANDS[f"roster {action}"]
    with Engine(settings_with_data(context)) as engine:
        audience = engine.memory.operator_audience()
        call = Call(
            engine, "terminal", "", True, audience, arguments, to_action=str, catch_up=lambda channel: None
        )
        if command.warning and (warning := command.warning(call)):
            confirm(warning, yes)
        print_view(execute(command, call))
        engine.memory.erasure.scrub()  # A change of names can erase records.


@app.command("list", help=COMMANDS["roster list"].summary)
def list_(context: typer.Context) -> None:
    _run(context, "list")


@app.command(help=COMMANDS["roster add"].summary)
def add(context: typer.Context, name: str) -> None:
    _run(context, "add", name=name)


@app.command(help=COMMANDS["roster rename"].summary)
def rename(context: typer.Context, person: Who, name: str) -> None:
    _run(context, "rename", person=person, name=name)


@app.command(help=COMMANDS["roster alias"].summary)
def alias(context: typer.Context, person: Who, name: str) -> None:
    _run(context, "alias", person=person, name=name)


@app.command(help=COMMANDS["roster unalias"].summary)
def unalias(context: typer.Context, person: Who, name: str) -> None:
    _run(context, "unalias", person=person, name=name)


@app.command(help=COMMANDS["roster role"].summary)
def role(
    context: typer.Context, person: Who, text: Annotated[str, typer.Argument(help="A few words, or none.")]
) -> None:
    _run(context, "role", person=person, text=text)


@app.command(help=COMMANDS["roster link"].summary)
def link(context: typer.Context, person: Who, other: Who, yes: YesOption = False) -> None:
    _run(context, "link", yes, person=person, other=other)


@app.command(help=COMMANDS["roster unlink"].summary)
def unlink(context: typer.Context, account: Who) -> None:
    _run(context, "unlink", account=account)


@app.command(help=COMMANDS["roster merge"].summary)
def merge(context: typer.Context, person: Who, other: Who, yes: YesOption = False) -> None:
    _run(context, "merge", yes, person=person, other=other)


@app.command(help=COMMANDS["roster leave"].summary)
def leave(context: typer.Context, person: Who) -> None:
    _run(context, "leave", person=person)


@app.command("return", help=COMMANDS["roster return"].summary)
def return_(context: typer.Context, person: Who) -> None:
    _run(context, "return", person=person)


@app.command()
def advice(
    context: typer.Context, person: Who, choice: Annotated[str, typer.Argument(help="on or off")]
) -> None:
    """Let advice use what someone said of themselves, or stop it, at their request."""
    wanted = is_on(choice)
    with Engine(settings_with_data(context)) as engine, engine.memory.db.transaction():
        found = find_person(engine.memory, person)
        engine.memory.roster.set_advice(found.accounts, wanted)
        entry = f"roster advice {'on' if wanted else 'off'} #{found.id} ({', '.join(found.accounts)})"
        engine.memory.journal.log_admin_action("terminal", entry)
    say(f"Advice {'may use' if wanted else 'no longer uses'} what {found.name} said of themselves.")


@app.command()
def log(context: typer.Context) -> None:
    """Show every admin action, from chat and from the terminal."""
    with Engine(settings_with_data(context)) as engine:
        entries = engine.memory.journal.admin_log()
    if entries:
        print_table(
            ["When", "Who", "What"], [[iso(int(ts)), account, action] for ts, account, action in entries]
        )
    else:
        say("No admin has done anything yet.")
