"""The `sayso` command."""

import logging
import sqlite3
import sys

import typer

from bot.cli import asking, data, demo, models, roster, serving
from bot.cli.options import Common, ConfigOption, DataOption, ModelOption, common_first
from bot.cli.terminal import note
from memory.database import explain
from memory.errors import SaysoError
from memory.text import one_line

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for module in (demo, serving, data, asking):
    app.add_typer(module.app)
app.add_typer(roster.app, name="roster")
app.add_typer(models.app, name="models")


@app.callback()
def common(
    context: typer.Context, config: ConfigOption = None, data: DataOption = None, model: ModelOption = None
) -> None:
    """Sayso remembers who said what about whom, and shows its sources."""
    context.obj = Common(config, data, model)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def main() -> None:
    # Only our own log is shown: the platforms' libraries log whole events, message text included.
    logging.getLogger().addHandler(logging.NullHandler())
    for package in ("bot", "memory", "writer"):
        logging.getLogger(package).setLevel(logging.INFO)
        logging.getLogger(package).addHandler(_Notes())
    try:
        app(common_first(sys.argv[1:]), prog_name="sayso")
    except SaysoError as error:
        _fail(str(error))
    except sqlite3.DatabaseError as error:
        _fail(str(explain(error)))
    except OSError as error:
        _fail(f"{error.filename or 'The system'}: {error.strerror or error}.")


def _fail(message: str) -> None:
    note(f"Error: {one_line(message)}")
    sys.exit(1)
