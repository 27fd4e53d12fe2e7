"""What a Writer backlog costs a question: its fast reply, and its wait for the model.

python -m benchmarks.question_in_backlog GROUP_FOLDER [--model NAME] [--questions N]

The model is trusted with wording, so that it is asked for every record and is always busy.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from bot.asking import answer_question
from bot.config_file import load_settings
from bot.engine import Engine
from memory.chat.labelled import read_groups
from memory.chat.plain import store_plain
from memory.discussions.annotating import annotate_all
from memory.writing.loop import write_next
from writer.runtime.trust import Skill

PAUSE = 1.3  # Between questions, so that they meet the Writer at every point of its work.


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("group", type=Path)
    parser.add_argument("--model", default="smollm2-1.7b")
    parser.add_argument("--questions", type=int, default=15)
    options = parser.parse_args()
    group = read_groups(options.group)[0]
    settings = load_settings(model=options.model)
    settings.models.trust = [Skill.WORDING]
    with (
        tempfile.TemporaryDirectory() as folder,
        Engine(settings.model_copy(update={"data": Path(folder)})) as engine,
        ThreadPoolExecutor(1) as background,
    ):
        memory, models = engine.memory, engine.models
        store_plain(memory, group.messages)
        memory.indexing.catch_up()
        sum(annotate_all(memory, engine.annotator))
        memory.segments.close_ready()
        write_next(memory, models.writer)  # Loads the models, and evaluates the Writer's instructions.
        audience = memory.operator_audience()
        replies = [
            partial(answer_question, engine, audience, one.question, fast=True)
            for one in group.questions[: options.questions]
        ]
        engine.annotator.most_remembered = 0  # Or the second round would find its encodings made.
        for reply in replies:  # Each kind of question loads encoders of its own.
            reply()
        idle = [seconds(reply) for reply in replies]
        busy, waits, written = [], [], []

        def write() -> None:
            while len(waits) < len(replies) and (tally := write_next(memory, models.writer)):
                written.append(tally)

        writing = background.submit(seconds, write)
        for reply in replies:
            time.sleep(PAUSE)
            busy.append(seconds(reply))
            # With no prompts, all that is timed is the wait for the model's attention.
            waits.append(seconds(partial(models.answering.complete_urgently, [], 600)))
            if writing.done():
                raise SystemExit("The backlog ran out. Give a longer chat, or fewer --questions.")
        each = writing.result() / sum(tally.added + tally.updated for tally in written)
    at_rest, in_backlog = statistics.median(idle), statistics.median(busy)
    print(f"Fast reply: {at_rest:.2f} s idle, {in_backlog:.2f} s in a backlog (worst {max(busy):.2f} s)")
    print(f"Wait for the model: {statistics.median(waits):.2f} s (worst {max(waits):.2f} s)")
    print(
        f"The Writer's work on one recorded message: {each:.2f} s; the worst wait is {max(waits) / each:.2f}x"
    )


if __name__ == "__main__":
    main()
