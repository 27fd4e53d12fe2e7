"""The fast reply in a large store: its time against one filtered Chroma query, and its recall.

python benchmarks/question_speed.py LOAD.jsonl.gz TEAMS_FOLDER WORK_FOLDER

The load is spread over 20 channels, of which the asker reads 17. WORK_FOLDER keeps the stores for reuse.
They are not annotated, so a question reads what it gathers, and a repeated one finds that already encoded.
"""

import argparse
import shutil
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC
from itertools import islice
from pathlib import Path

import chromadb
import numpy as np

from bot.chat.questions import to_view
from bot.importers.plain import read_messages
from memory.audience import Audience
from memory.chat.labelled import Group, read_groups
from memory.chat.plain import SPACE, PlainMessage, store_plain
from memory.query.ask import ask
from memory.query.separate import Ranking
from memory.store import Memory
from writer.annotator.annotator import TrainedAnnotator
from writer.encoders.embedder import OnnxEmbedder
from writer.encoders.reader import CrossEncoder
from writer.ranking.ranker import TrainedRanker

CHANNELS, VISIBLE, PEOPLE, SMALL, REPEATS = 20, 17, 20, 10_000, 3
BLOCK = 500  # Consecutive messages share a channel, so that conversations stay whole.
TOPICS = (
    *("switching to KDE", "the nvidia drivers", "compiling from source", "using sudo", "wireless cards"),
    *(
        "upgrading to the new release",
        "which media player is best",
        "dual booting",
        "wine",
        "ext3 partitions",
    ),
)
AUDIENCE = Audience(frozenset(f"{SPACE}:load{n}" for n in range(VISIBLE)), here=f"{SPACE}:load0")
RANKING = Ranking(TrainedRanker(TrainedAnnotator(), CrossEncoder()))


def spread_load(file: Path) -> list[PlainMessage]:
    return [
        replace(message, channel=f"load{index // BLOCK % CHANNELS}")
        for index, (_, message) in enumerate(read_messages(file, UTC, "load-"))
    ]


def load_store(folder: Path, messages: Sequence[PlainMessage]) -> Memory:
    memory = Memory(folder, OnnxEmbedder())
    if memory.messages.count(memory.operator_audience()) < 0.99 * len(messages):
        store_plain(memory, messages)
    memory.indexing.catch_up()
    # Twenty members, so that "each person" means twenty rows beside whoever else gave a view.
    members = memory.db.column(
        "SELECT account FROM speakers GROUP BY account ORDER BY sum(messages) DESC LIMIT ?", PEOPLE
    )
    here = memory.channels.all()[f"{SPACE}:load0"]
    memory.channels.save(replace(here, readers=frozenset(members)))
    return memory


def median_ms(work: Callable[[str], object]) -> float:
    work("warming up")
    times = []
    for topic in TOPICS * REPEATS:
        started = time.perf_counter()
        work(f"what does each person think about {topic}?")
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times)


def fast_reply_ms(memory: Memory) -> float:
    return median_ms(lambda question: to_view(ask(memory, AUDIENCE, question, ranking=RANKING), UTC))


def chroma_ms(memory: Memory, folder: Path) -> float:
    collection = chromadb.PersistentClient(
        folder, chromadb.Settings(anonymized_telemetry=False)
    ).get_or_create_collection("plain", embedding_function=None, configuration={"hnsw": {"space": "ip"}})
    rows = memory.db.rows("SELECT seq, channel FROM messages ORDER BY seq")
    for start in range(collection.count(), len(rows), 5000):
        channels = dict(rows[start : start + 5000])
        vectors = memory.message_vectors.get(channels)
        metadata = [{"channel": channels[seq]} for seq in vectors]
        collection.add(list(map(str, vectors)), np.array(list(vectors.values())), metadata)
    vectors = {
        question: memory.embedder.embed([question])
        for question in ("warming up", *(f"what does each person think about {topic}?" for topic in TOPICS))
    }
    where = {"channel": {"$in": sorted(AUDIENCE.channels)}}
    return median_ms(
        lambda question: collection.query(vectors[question], n_results=40, where=where, include=[])
    )


def recalls(memory: Memory, group: Group, ranking: Ranking) -> list[float]:
    store_plain(memory, group.messages)
    memory.indexing.catch_up()
    found = []
    for question in (one for one in group.questions if one.evidence):
        evidence = ask(memory, memory.operator_audience(), question.question, ranking=ranking).evidence[:20]
        found.append(len({one.id for one in evidence} & set(question.evidence)) / len(question.evidence))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("load", "teams", "work"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    load = spread_load(options.load)
    with (
        load_store(options.work / "small", list(islice(load, SMALL))) as small,
        load_store(options.work / "large", load) as large,
    ):
        plain = chroma_ms(large, options.work / "plain")
        at_small, at_large = fast_reply_ms(small), fast_reply_ms(large)
    print(
        f"Fast reply: {at_small:.0f} ms at {SMALL:,} messages, "
        f"{at_large:.0f} ms at {len(load):,} ({at_large / at_small:.2f}x)"
    )
    print(
        f"Filtered Chroma top 40: {plain:.0f} ms; the fast reply takes {at_large / plain:.2f}x that",
        flush=True,
    )

    trials = {
        "alone": (None, RANKING),
        "buried in the load": (options.work / "large", RANKING),
        "buried, with a second hop": (options.work / "large", replace(RANKING, second_hop=True)),
    }
    scratch = options.work / "scratch"
    for name, (start, ranking) in trials.items():
        found = []
        for group in read_groups(options.teams):
            shutil.rmtree(scratch, ignore_errors=True)
            if start:
                shutil.copytree(start, scratch)
            with Memory(scratch, OnnxEmbedder()) as memory:
                found += recalls(memory, group, ranking)
        print(f"recall@20, {name}: {statistics.fmean(found):.3f}", flush=True)


if __name__ == "__main__":
    main()
