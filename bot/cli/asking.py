"""`sayso ask`."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Any

import typer

from bot.asking import answer_question
from bot.chat.follow_ups import DEPTH
from bot.chat.questions import LONGEST_QUESTION, to_view
from bot.cli.options import (
    JsonOption,
    find_asker,
    find_audience,
    settings_with_data,
)
from bot.cli.terminal import note, print_json, print_view
from bot.engine import Engine
from bot.importers.rows import read_rows
from bot.reports import answer_json
from memory.errors import SaysoError
from memory.language.text import storable
from memory.query.remembering import unposted

app = typer.Typer()


@app.command()
def ask(
    context: typer.Context,
    question: Annotated[str | None, typer.Argument(help="In quotes.")] = None,
    fast: Annotated[
        bool, typer.Option("--fast", help="Records and quotes only, with no language model.")
    ] = False,
    channel: Annotated[
        str | None, typer.Option("--in", help="Answer as a visible reply in this channel.")
    ] = None,
    name: Annotated[
        str | None, typer.Option("--as", help="Ask as this person or account; privately, without --in.")
    ] = None,
    batch: Annotated[
        Path | None, typer.Option(help="Answer each id and question in a JSON Lines file.")
    ] = None,
    earlier: Annotated[
        list[str] | None,
        typer.Option("--after", help="An earlier question that this one follows. Give the oldest first."),
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show the anchor, the candidates and each step's time.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Ask a question. Without --in or --as, the answer may use every channel."""
    if (question is None) == (batch is None):
        raise SaysoError("Give either a question or --batch FILE.")
    questions = _read_batch(batch) if batch else [(None, checked_text(question, "The question"))]
    before = [checked_text(one, "--after") for one in earlier or ()][-DEPTH:]
    with Engine(settings_with_data(context)) as engine, ThreadPoolExecutor(1) as beside:
        memory = engine.memory
        # It loads while the question is read. If it cannot, the search says why.
        beside.submit(memory.embedder.embed, ["ready?"])
        person, accounts = find_asker(memory, name)
        zone = memory.zone_of(*accounts)
        for id_, text in questions:
            audience = find_audience(memory, channel, person, accounts)
            # A batch only reads.
            origin = unposted(accounts[0], audience.here) if accounts and not batch else None
            answer = answer_question(
                engine, audience, text, person, fast=fast, zone=zone, earlier=before, origin=origin
            )
            if explain:
                note("\n".join(answer.explanation))
            if as_json or batch:
                print_json(({"id": id_} if batch else {}) | answer_json(answer, zone))
            else:
                print_view(to_view(answer, zone))


def checked_text(text: Any, what: str) -> str:
    if not isinstance(text, str) or not 0 < len(text.strip()) <= LONGEST_QUESTION:
        raise SaysoError(f"{what} must be a text of 1 to {LONGEST_QUESTION:,} characters.")
    return storable(text.strip())


def _read_batch(path: Path) -> list[tuple[Any, str]]:
    questions = []
    for number, row in read_rows(path):
        where = f"{path}, line {number}"
        if missing := [key for key in ("id", "question") if row.get(key) is None]:
            raise SaysoError(f"{where}: {missing[0]!r} is missing. Each line needs id and question.")
        questions.append((row["id"], checked_text(row["question"], f"{where}: the question")))
    if not questions:
        raise SaysoError(f"{path} holds no questions. Each line needs id and question.")
    return questions
