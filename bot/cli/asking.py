"""`sayso ask`."""

import json
import time
from pathlib import Path
from typing import Annotated, Any

import typer

from bot.chat.questions import LONGEST_QUESTION, to_view
from bot.cli.options import JsonOption, find_person, settings_of
from bot.cli.terminal import note, print_json, print_view
from bot.engine import Engine
from bot.reports import answer_json
from bot.textfiles import open_text
from memory.audience import Audience
from memory.errors import SaysoError
from memory.query import ask as pipeline
from memory.query.anchor import Asking
from memory.query.answer import Answer
from memory.store import Memory
from memory.types import Person

app = typer.Typer()


@app.command()
def ask(
    context: typer.Context,
    question: Annotated[str | None, typer.Argument()] = None,
    fast: Annotated[
        bool, typer.Option("--fast", help="Records and quotes only, with no language model.")
    ] = False,
    channel: Annotated[
        str | None, typer.Option("--in", help="Answer as a visible reply in this channel.")
    ] = None,
    name: Annotated[
        str | None, typer.Option("--as", help="Ask as this person; privately, without --in.")
    ] = None,
    batch: Annotated[
        Path | None, typer.Option(help="Answer each id and question in a JSON Lines file.")
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show the anchor, the candidates and each step's time.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Ask a question. Without --in or --as, the answer may use every channel."""
    if (question is None) == (batch is None):
        raise SaysoError("Give either a question or --batch FILE.")
    questions = _read_batch(batch) if batch else [(None, _checked(question, "The question"))]
    with Engine(settings_of(context)) as engine:
        memory = engine.memory
        person = find_person(memory, name) if name else None
        for id_, text in questions:
            answer = answer_question(engine, _audience(memory, channel, person), text, person, fast=fast)
            if explain:
                note("\n".join(answer.explanation))
            if as_json or batch:
                print_json(({"id": id_} if batch else {}) | answer_json(answer, memory.policy.timezone))
            else:
                print_view(to_view(answer, memory.policy.timezone))


def answer_question(
    engine: Engine, audience: Audience, question: str, person: Person | None = None, *, fast: bool
) -> Answer:
    answer = pipeline.ask(engine.memory, audience, question, Asking(person))
    if fast or answer.abstained or not engine.settings.answers.worded:
        return answer
    if engine.settings.answers.endpoint is None:
        engine.models.answering.model_name()  # Loading is outside the deadline, and a missing model is an error.
    started = time.perf_counter()
    try:
        worded = engine.models.word(answer)
    except SaysoError as error:
        note(f"The fast reply stands. {error}")
        worded = answer
    worded.explanation.append(f"Wording: {time.perf_counter() - started:.1f} s")
    if pipeline.still_holds(engine.memory, audience, worded):
        return worded
    return answer_question(engine, audience, question, person, fast=True)


def _audience(memory: Memory, channel: str | None, person: Person | None) -> Audience:
    if channel is None:
        return memory.private_audience(person.accounts) if person else memory.operator_audience()
    found = [
        one.id for one in memory.channels.all().values() if channel.removeprefix("#") in (one.id, one.name)
    ]
    if len(found) != 1:
        raise SaysoError(
            f"Several channels are called {channel}. Give one of: {', '.join(found)}."
            if found
            else f"There is no channel called {channel}. Check its spelling."
        )
    if person and found[0] not in memory.private_audience(person.accounts).channels:
        raise SaysoError(f"{person.name} cannot read {channel}, and so cannot ask there.")
    return memory.channel_audience(found[0])


def _checked(question: Any, where: str) -> str:
    if not isinstance(question, str) or not 0 < len(question.strip()) <= LONGEST_QUESTION:
        raise SaysoError(f"{where} must be a text of 1 to {LONGEST_QUESTION:,} characters.")
    return question.encode(errors="replace").decode()


def _read_batch(path: Path) -> list[tuple[Any, str]]:
    questions = []
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                try:
                    row = {key.strip().lower(): value for key, value in json.loads(line).items()}
                    questions.append(
                        (row["id"], _checked(row["question"], f"{path}, line {number}: the question"))
                    )
                except (ValueError, KeyError, AttributeError, RecursionError):
                    raise SaysoError(
                        f"{path}, line {number}: expected a JSON object with id and question."
                    ) from None
    return questions
