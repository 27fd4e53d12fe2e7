"""The `sayso` command."""

import io
import logging
import sqlite3
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module

import typer

from bot.cli.options import Common, ConfigOption, DataOption, ModelOption, split_common
from bot.cli.terminal import note
from memory.errors import SaysoError
from memory.language.text import one_line
from memory.storage.database import explain

# Each module's commands. Importing them all takes longer than most commands do.
COMMANDS = {
    "demo": ("demo",),
    "init": ("init",),
    "doctor": ("doctor",),
    "serving": ("serve",),
    "importing": ("import",),
    "writing": ("write", "worker"),
    "status": ("status",),
    "asking": ("ask",),
    "searching": ("search",),
    "discussions": ("discussions",),
    "tasks": ("tasks",),
    "digest": ("digest",),
    "mcp": ("mcp",),
    "data": ("records", "forget", "purge"),
    "indexing": ("reindex",),
    "backups": ("backup", "restore", "export"),
    "evaluating": ("eval",),
    "roster": ("roster",),
    "models": ("models",),
    "training": ("train",),
}
_GROUPS = ("roster", "models", "training")


def to_app(command: str | None = None) -> typer.Typer:
    """The module that has this command, or else all of them."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(common)
    for module in [module for module, names in COMMANDS.items() if command in names] or COMMANDS:
        commands = import_module(f"{__name__}.{module}").app
        app.add_typer(commands, name=COMMANDS[module][0] if module in _GROUPS else None)
    return app


def common(
    context: typer.Context, config: ConfigOption = None, data: DataOption = None, model: ModelOption = None
) -> None:
    """Sayso remembers who said what about whom, and shows its sources."""
    context.obj = Common(config, data, model)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # The log may be on the disk that has just filled.
            note(record.getMessage())


_NOTES, _NOWHERE = _Notes(), logging.NullHandler()


def main(once_imported: Callable[[], None] = lambda: None) -> None:
    # Only our own log is shown: the platforms' libraries log whole events, message text included.
    logging.getLogger().addHandler(_NOWHERE)
    for package in ("bot", "memory", "writer"):
        logging.getLogger(package).setLevel(logging.INFO)
        logging.getLogger(package).addHandler(_NOTES)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every terminal can show every message.
    common_options, rest = split_common(sys.argv[1:])
    try:
        app = to_app(rest[0] if rest else None)
        once_imported()
        sys.exit(app([*common_options, *rest], prog_name="sayso", standalone_mode=False))
    except typer.TyperException as error:
        _fail_usage(error)
    except typer.Abort:
        _fail("Cancelled. Nothing was changed.")
    except SaysoError as error:
        _fail(str(error))
    except sqlite3.DatabaseError as error:
        _fail(str(explain(error)))
    except UnicodeEncodeError:
        _fail("An argument or an environment variable is not valid text. Type it again.")
    except OSError as error:
        _fail(f"{error.filename or 'The system'}: {error.strerror or error}.")


def _fail_usage(error: typer.TyperException) -> None:
    if not (message := error.format_message().strip()):
        sys.exit(error.exit_code)  # A bare group, whose help has been shown.
    command = getattr(getattr(error, "ctx", None), "command_path", "sayso")
    stop = "" if message.endswith((".", "?")) else "."
    _fail(f"{message}{stop} See `{command} --help`.", error.exit_code)


def _fail(message: str, status: int = 1) -> None:
    note(f"Error: {one_line(message)}")
    sys.exit(status)
