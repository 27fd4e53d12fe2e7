"""The `sayso` command."""

import io
import logging
import sqlite3
import sys
from contextlib import suppress

import typer

from bot.cli import (
    asking,
    backups,
    data,
    demo,
    digest,
    discussions,
    doctor,
    evaluating,
    importing,
    indexing,
    init,
    mcp,
    models,
    roster,
    searching,
    serving,
    training,
    writing,
)
from bot.cli.options import Common, ConfigOption, DataOption, ModelOption, common_first
from bot.cli.terminal import note
from memory.errors import SaysoError
from memory.language.text import one_line
from memory.storage.database import explain

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for module in (
    *(demo, init, doctor, serving, importing, writing),
    *(asking, searching, discussions, digest, mcp, data, indexing, backups, evaluating),
):
    app.add_typer(module.app)
app.add_typer(roster.app, name="roster")
app.add_typer(models.app, name="models")
app.add_typer(training.app, name="train")


@app.callback()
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


def main() -> None:
    # Only our own log is shown: the platforms' libraries log whole events, message text included.
    logging.getLogger().addHandler(_NOWHERE)
    for package in ("bot", "memory", "writer"):
        logging.getLogger(package).setLevel(logging.INFO)
        logging.getLogger(package).addHandler(_NOTES)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every terminal can show every message.
    try:
        sys.exit(app(common_first(sys.argv[1:]), prog_name="sayso", standalone_mode=False))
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
