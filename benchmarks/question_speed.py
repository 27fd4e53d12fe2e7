"""The fast reply to a survey in a large store, against one filtered Chroma query.

python -m benchmarks.question_speed WORK_FOLDER [--buried CHATS_FOLDER]

large_store.py builds the store. The asker reads 17 of its 20 channels. Each time is a median, and no question
finds its own encoding from an earlier round. The first run builds a plain Chroma collection in WORK_FOLDER.

With --buried, labelled chats are asked about alone, and then all together in a copy of the store.
"""

import argparse
import shutil
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.large_store import HERE, REUSE, open_engine
from bot.chat.questions import to_view
from bot.engine import Engine
from bot.evaluation.figures import TITLES, Parts, pool, question_parts, speakers_of
from bot.evaluation.reply import SystemReply
from bot.reports import answer_json
from memory.audience import Audience
from memory.chat.labelled import Group, read_groups
from memory.chat.plain import SPACE, store_plain
from memory.discussions.annotating import annotate_all
from memory.query.anchor import Asking
from memory.store import Memory

VISIBLE, REPEATS = 17, 3
TOPICS = (
    *("switching to KDE", "the nvidia drivers", "compiling from source", "using sudo", "wireless cards"),
    *("upgrading to the new release", "which media player is best", "dual booting", "wine"),
    "ext3 partitions",
)
QUESTIONS = [f"what does each person think about {topic}?" for topic in TOPICS]
WARM_UP = "what does each person think about printers?"
AUDIENCE = Audience(frozenset(f"{SPACE}:load{n}" for n in range(VISIBLE)), here=HERE)
SHOWN = ("recall_at_20", "voiced", "silent", "whole", "leads_right", "leads_wrong")


def open_built(folder: Path) -> Engine:
    engine = open_engine(folder) if folder.exists() else None
    newest = engine and engine.memory.db.value("SELECT max(id) FROM message_vectors")
    if not engine or engine.memory.index.indexed_until("message_vectors") != newest:
        sys.exit(f"{folder} is unfinished, or another process has it. benchmarks.large_store builds it.")
    return engine


def median_ms(work: Callable[[str], object]) -> float:
    work(WARM_UP)
    times = []
    for question in QUESTIONS * REPEATS:
        started = time.perf_counter()
        work(question)
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times)


def fast_reply_ms(engine: Engine) -> float:
    engine.annotator.most_remembered = 0
    return median_ms(lambda question: to_view(engine.ask(AUDIENCE, question, Asking()), UTC))


def chroma_ms(memory: Memory, folder: Path) -> float:
    import chromadb  # Only here, since million.py measures memory.

    collection = chromadb.PersistentClient(
        folder, chromadb.Settings(anonymized_telemetry=False)
    ).get_or_create_collection("plain", embedding_function=None, configuration={"hnsw": {"space": "ip"}})
    rows = memory.db.rows("SELECT seq, channel FROM messages ORDER BY seq")
    for start in range(collection.count(), len(rows), 5000):
        channels = dict(rows[start : start + 5000])
        vectors = memory.message_vectors.get(channels)
        metadata = [{"channel": channels[seq]} for seq in vectors]
        collection.add(list(map(str, vectors)), np.array(list(vectors.values())), metadata)
    asked = {question: memory.embedder.embed([question]) for question in (WARM_UP, *QUESTIONS)}
    where = {"channel": {"$in": sorted(AUDIENCE.channels)}}
    return median_ms(lambda one: collection.query(asked[one], n_results=40, where=where, include=[]))


def add_chat(engine: Engine, group: Group, end: float) -> None:
    """Under ids and channels of its own, and moved in time so that it ends at `end`."""
    own, later = f"{group.name}/", end - max(one.ts for one in group.messages)
    moved = [
        replace(one, id=own + one.id, channel=own + one.channel, ts=one.ts + later) for one in group.messages
    ]
    store_plain(engine.memory, [replace(one, reply_to=one.reply_to and own + one.reply_to) for one in moved])
    engine.memory.indexing.catch_up()
    sum(annotate_all(engine.memory, engine.annotator))


def scored(engine: Engine, group: Group) -> Iterator[Parts]:
    for question in (one for one in group.questions if one.evidence):
        answer = engine.ask(engine.memory.operator_audience(), question.question, Asking())
        reply = SystemReply.model_validate(answer_json(answer, UTC)).model_dump_json()
        unmoved = SystemReply.model_validate_json(reply.replace(f'"{group.name}/', '"'))
        yield question_parts(question, unmoved, speakers_of(group))


def compare_buried(large: Path, groups: Sequence[Group], end: float) -> None:
    alone: list[Parts] = []
    for group in groups:
        with TemporaryDirectory() as folder, open_engine(Path(folder)) as engine:
            add_chat(engine, group, end)
            alone += scored(engine, group)
    with (
        TemporaryDirectory(dir=large.parent) as folder,
        open_engine(shutil.copytree(large, Path(folder, "copy"))) as engine,
    ):
        for group in groups:
            add_chat(engine, group, end)
        buried = [parts for group in groups for parts in scored(engine, group)]
    for name, parts in (("Alone", alone), ("Buried", buried)):
        figures = pool(parts, seed=0)
        print(
            f"{name}:",
            ", ".join(f"{TITLES[one]} {figures[one].value:.2f}" for one in SHOWN if one in figures),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--buried", type=Path, nargs="+", help="labelled chats, instead of timing")
    options = parser.parse_args()
    large = options.work / "large"
    with open_built(large) as engine:
        print(engine.memory.db.setting(REUSE), flush=True)
        end = engine.memory.messages.latest_time(AUDIENCE) or 0
        if not options.buried:
            print(f"Fast reply: {(own := fast_reply_ms(engine)):.0f} ms", flush=True)
            plain = chroma_ms(engine.memory, options.work / "plain")
            print(f"Filtered Chroma top 40: {plain:.0f} ms. The fast reply is {plain / own:.1f}x as fast")
    if options.buried:
        compare_buried(large, [group for folder in options.buried for group in read_groups(folder)], end)


if __name__ == "__main__":
    main()
