"""Results go to standard output, and progress to standard error. Chat text is never markup."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from bot.chat.view import View
from memory.language.text import shorten
from memory.query.answer import Line, Style

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
LOG_EVERY_SECONDS = 10
WIDEST_COLUMN = 24
_STYLES = {Style.LEAD: "bold", Style.HEADING: "bold", Style.ASIDE: "dim"}


def safe(text: str, style: str = "") -> Text:
    return Text(_CONTROLS.sub("\ufffd", text), style)


def say(text: str, style: str = "") -> None:
    out.print(safe(text, style), soft_wrap=True)


def note(text: str) -> None:
    err.print(safe(text), soft_wrap=True)


def print_json(value: Any) -> None:
    sys.stdout.write(json.dumps(value) + "\n")
    sys.stdout.flush()


def print_table(headings: list[str], rows: list[list[str]]) -> None:
    table = Table(*headings, box=None, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*map(safe, row))
    out.print(table)


def print_view(view: View) -> None:
    from bot.reports import plain_lines  # It brings all the code of answers, which `status` is spared.

    width = max((cell_len(line.label) for line in view.lines if _is_in_a_column(line)), default=0)
    bare = tuple(Line(line.spans) for line in view.lines)
    for line, text in zip(view.lines, plain_lines(replace(view, lines=bare)), strict=True):
        style = _STYLES.get(line.style, "")
        if line.style is Style.HEADING:
            say(f"{line.label}  {text}".strip(), style)
        elif line.style is Style.BULLET or line.label:
            bullet = "  • " if line.style is Style.BULLET else ""
            label = set_cell_size(line.label, width) if _is_in_a_column(line) else line.label
            start = f"{bullet}{label}  " if line.label else bullet
            grid = Table.grid(Column(width=cell_len(start), no_wrap=True), Column(overflow="fold"))
            grid.add_row(safe(start, "bold cyan"), safe(text, style))
            out.print(grid)
        else:
            say(text, style)
    if view.cited:
        out.print()
    for id_, number in view.numbers.items():
        message = view.sources[id_]
        quote = f"{message.speaker} in #{message.channel_name}: {shorten(message.text, 90)}"
        say(f"[{number}] {quote} ({message.url or id_})", "dim")


def _is_in_a_column(line: Line) -> bool:
    """Short labels, such as names, are lined up."""
    return line.style in (Style.PLAIN, Style.BULLET) and cell_len(line.label) <= WIDEST_COLUMN


@contextmanager
def progress(title: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function of (done, total). Without a terminal, it logs a line now and then."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = (TextColumn(title), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    logged = 0.0
    with Progress(
        *columns, console=err, transient=True, disable=not err.is_terminal, redirect_stdout=False
    ) as bar:
        task = bar.add_task(title, total=None)

        def update(done: int, total: int) -> None:
            nonlocal logged
            bar.update(task, completed=done, total=total)
            if not err.is_terminal and time.monotonic() - logged > LOG_EVERY_SECONDS:
                logged = time.monotonic()
                note(f"{title}: {done:,} of {total:,}")

        yield update
