"""Commands that run the Writer."""

import signal
from collections import Counter
from contextlib import closing, suppress
from itertools import accumulate
from typing import Annotated

import typer

from bot.cli.options import settings_of, settings_with_data
from bot.cli.terminal import note, progress, say
from bot.engine import Engine
from bot.models import Models
from bot.service.consolidating import consolidate
from memory.consolidation.loop import count_due
from memory.discussions.annotating import annotate_all
from memory.errors import SaysoError
from memory.tasks.tracking import track_all
from memory.writing.loop import write_all

app = typer.Typer()


@app.command()
def write(
    context: typer.Context,
    fast: Annotated[
        bool,
        typer.Option("--fast", help="Only annotate, and find discussions and tasks, with no language model."),
    ] = False,
    retry: Annotated[
        bool, typer.Option("--retry", help="Try again the segments and messages that were set aside.")
    ] = False,
    local: Annotated[
        bool, typer.Option("--local", help="Run the Writer here, even if queue.redis_url is set.")
    ] = False,
) -> None:
    """Annotate, then run the Writer, until no message is waiting. With queue.redis_url, workers write."""
    with Engine(settings_with_data(context)) as engine:
        memory, everything = engine.memory, engine.memory.operator_audience()
        remote = bool(engine.settings.queue.redis_url) and not local
        if not fast and memory.segments.count_waiting(everything):
            _check_writer(engine, remote)
        if retry:
            memory.annotations.retry_failed()
        annotated = annotate_waiting(engine)
        failed = {"messages": memory.annotations.count_failed(everything)}
        if fast:
            say(annotated)
        else:
            if retry:
                memory.segments.retry_failed()
            say(_write_on_workers(engine) if remote else write_waiting(engine))
            failed["segments"] = memory.segments.count_failed(everything)
        if which := " and ".join(f"{number:,} {name}" for name, number in failed.items() if number):
            raise SaysoError(f"{which} kept failing and were set aside. Run `sayso write --retry`.")


def _check_writer(engine: Engine, remote: bool) -> None:
    """A missing model or worker fails at once, and not after all of history has been annotated."""
    if not remote:
        engine.models.writing.model_name()
        return
    from bot.queue.connection import redis_finding  # Most commands never need Redis.

    if not (finding := redis_finding(engine.settings)).ok:
        raise SaysoError(f"{finding.detail} Or write on this machine: `sayso write --local`.")


def annotate_waiting(engine: Engine) -> str:
    annotations, everything = engine.memory.annotations, engine.memory.operator_audience()
    annotations.queue_stale()
    total, read = annotations.count_waiting(everything), 0
    with progress("Annotating") as update:
        for done in annotate_all(engine.memory, engine.annotator):
            if (read := read + done) < total:
                update(read, total)
    with progress("Finding tasks") as update:
        total = engine.memory.steps.count_waiting()
        for done in accumulate(track_all(engine.memory, engine.tracker)):
            if done < total:
                update(done, total)
    return f"Annotated {read:,} messages. There are {len(annotations.discussions(everything)):,} discussions."


def write_waiting(engine: Engine) -> str:
    memory = engine.memory
    total = memory.segments.count_waiting(memory.operator_audience())
    messages, added, updated, refused = 0, 0, 0, Counter[str]()
    memory.indexing.catch_up()
    if total:
        # A download or an exam gets the screen to itself.
        engine.models.writing_exam.earned()
    with progress("Writing") as update:
        update(0, total)
        for tally in write_all(memory, engine.models.writer, engine.annotator):
            messages, added, updated = messages + tally.messages, added + tally.added, updated + tally.updated
            refused += tally.refused
            update(messages, max(total, messages))
    for reason, number in refused.most_common():
        note(f"Dropped {number:,} of the model's records: {reason}.")
    written = (
        f"Read {messages:,} messages and wrote {added + updated:,} records, {updated:,} of them updates."
    )
    return written + _consolidate(engine)


def _consolidate(engine: Engine) -> str:
    """What it changed, as a sentence to follow the Writer's."""
    if not engine.settings.writer.consolidate or not count_due(engine.memory):
        return ""
    try:
        with progress("Consolidating") as update:
            done = consolidate(engine, update)
    except SaysoError as error:
        note(f"Consolidation is left for the next run. {error}")
        return ""
    if not done.joins and not done.norms:
        return ""
    return f" Consolidation joined {done.joins:,} pairs of chains and wrote {done.norms:,} records of norms."


def _write_on_workers(engine: Engine) -> str:
    from bot.service.writing import write_on_workers  # Most commands never need Redis.

    memory, audience = engine.memory, engine.memory.operator_audience()
    total, records = memory.segments.count_waiting(audience), memory.records.count(audience)
    memory.indexing.catch_up()

    def read() -> int:
        return max(total - memory.segments.count_waiting(audience), 0)

    with progress("Writing on workers") as update:
        for _ in write_on_workers(engine):
            update(read(), total)
    written = max(memory.records.count(audience) - records, 0)
    return f"Workers read {read():,} messages and wrote {written:,} records.{_consolidate(engine)}"


@app.command()
def worker(context: typer.Context) -> None:
    """Run the Writer for a bot elsewhere, taking jobs from queue.redis_url. It needs no data folder."""
    from bot.queue.connection import connect
    from bot.queue.worker import Worker

    settings = settings_of(context)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), connect(settings) as client, closing(Models(settings)) as models:
        # A missing model fails here, before any job is taken.
        note(f"Writing with {models.writing.model_name()}.")
        Worker(client, models.writer).run()
