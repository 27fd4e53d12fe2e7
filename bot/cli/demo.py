"""`sayso demo`."""

import sys
import tempfile
from pathlib import Path

import typer

from bot.asking import answer_question
from bot.chat.questions import to_view
from bot.cli.options import settings_of
from bot.cli.terminal import err, print_view, say
from bot.cli.writing import annotate_waiting, write_waiting
from bot.config import Privacy
from bot.engine import Engine
from bot.importers.plain import import_file, read_messages

CHAT = Path(__file__).with_name("demo.jsonl")
QUESTIONS = (
    "What does each person think about opening on Sundays?",
    "When does the new oven arrive?",
    "Is Hana leaving the bakery?",
    "What did we decide about the coffee machine?",
    "Summarise the discussion about taking cash",
    "What did Hana promise?",
    "Which shifts should I give June?",
)

app = typer.Typer()


@app.command()
def demo(context: typer.Context) -> None:
    """Replay a small team's chat through the whole pipeline, answer some questions, then take yours."""
    with tempfile.TemporaryDirectory() as folder:
        settings = settings_of(context).model_copy(update={"data": Path(folder), "privacy": Privacy()})
        with Engine(settings) as engine:
            say("A bakery's chat", "bold")
            for _, message in read_messages(CHAT, settings.timezone):
                say(f"  #{message.channel:<8}{message.speaker:<8}{message.text}")
            import_file(engine.memory, CHAT)
            say("\nThe annotator reads it", "bold")
            say(annotate_waiting(engine))
            # The first reply waits for no language model, which can take minutes to fetch.
            say(f"\n@sayso {QUESTIONS[0]}", "bold")
            _answer(engine, QUESTIONS[0], fast=True)
            say("\nThat took no language model. Now the Writer uses one, to keep records", "bold")
            say(write_waiting(engine))
            for question in QUESTIONS[1:]:
                say(f"\n@sayso {question}", "bold")
                _answer(engine, question)
            while sys.stdin.isatty() and (question := _next_question()):
                _answer(engine, question)


def _answer(engine: Engine, question: str, *, fast: bool = False) -> None:
    with err.status("Wording the reply"):
        answer = answer_question(engine, engine.memory.operator_audience(), question, fast=fast)
    print_view(to_view(answer, engine.settings.timezone))


def _next_question() -> str:
    try:
        return input("\nYour question (Enter to finish): ").strip()
    except EOFError:
        return ""
