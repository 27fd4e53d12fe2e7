"""The annotator's rate and resident memory as one channel grows, against the embedder's own rate.

python -m benchmarks.annotation_speed LOAD.jsonl.gz [--newest N] [--sizes 10000 100000] [--whole]

For each size, the load's last messages go into one channel, and a fresh process annotates the same newest N.
The history before them is mostly given copies of real annotations, unless --whole annotates all of it.
No time includes loading a model. Linux only.
"""

import argparse
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from datetime import UTC
from itertools import accumulate
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.footprint import resident_bytes
from benchmarks.large_store import copy_labels
from bot.importers.plain import read_messages
from memory.chat.plain import PlainMessage, store_plain
from memory.discussions.annotating import annotate_all
from memory.index.indexing import BATCH
from memory.store import Memory
from writer.annotator.annotator import TrainedAnnotator
from writer.encoders.embedder import OnnxEmbedder

ORIGINALS = 500  # The end of the history, which is really annotated, since the newest are read in its light.
SAMPLES = 10
MEGABYTE = 10**6


def embedder_rate(texts: Sequence[str]) -> float:
    embedder = OnnxEmbedder()
    embedder.embed(["ready?"])
    started = time.perf_counter()
    for start in range(0, len(texts), BATCH):
        embedder.embed(texts[start : start + BATCH])
    return len(texts) / (time.perf_counter() - started)


def fill_history(memory: Memory, annotator: TrainedAnnotator) -> int:
    """Annotate the last messages, and copy the result to all before them. Returns how many got a copy."""
    db, copied = memory.db, max(memory.capture.last_seq() - ORIGINALS, 0)
    db.execute("DELETE FROM unannotated WHERE message <= ?", copied)
    sum(annotate_all(memory, annotator))
    with db.transaction():
        for back in range(ORIGINALS, copied + ORIGINALS, ORIGINALS):
            copy_labels(db, copied + 1, copied + ORIGINALS, -back)
    return int(db.value("SELECT count(*) FROM annotations WHERE message <= ?", copied))


def annotate_history(memory: Memory, annotator: TrainedAnnotator) -> None:
    """Whatever is waiting, with a line for each tenth of it."""
    total = memory.annotations.count_waiting(memory.operator_audience())
    shown, started = 0, time.perf_counter()
    for done in accumulate(annotate_all(memory, annotator)):
        if done - shown >= total / SAMPLES or done == total:
            print(
                f"  History, {done:,} of {total:,}: {(done - shown) / (time.perf_counter() - started):.0f} "
                f"a second, {resident_bytes() / MEGABYTE:.0f} MB resident",
                flush=True,
            )
            shown, started = done, time.perf_counter()


def measure(folder: Path, newest: Sequence[PlainMessage]) -> tuple[float, int]:
    """Messages a second, and the most bytes that were resident after a batch."""
    annotator = TrainedAnnotator()
    annotator.encode(["ready?"])
    annotator.sides([])  # Reads the remaining weights.
    with Memory(folder, OnnxEmbedder()) as memory:
        annotate_history(memory, annotator)
        history = memory.capture.last_seq()
        store_plain(memory, newest)
        again = memory.db.execute("DELETE FROM unannotated WHERE message <= ?", history).rowcount
        print(f"  Newcomers' names queued {again:,} older messages again, which are not timed.", flush=True)
        waiting = memory.annotations.count_waiting(memory.operator_audience())
        started = time.perf_counter()
        resident = max(resident_bytes() for _ in annotate_all(memory, annotator))
        return waiting / (time.perf_counter() - started), resident


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("load", type=Path)
    parser.add_argument("--newest", type=int, default=2000, help="how many messages are timed")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000], help="of the channel")
    parser.add_argument("--whole", action="store_true", help="really annotate the history, sampling memory")
    options = parser.parse_args()
    load = [replace(message, channel="load") for _, message in read_messages(options.load, UTC)]
    load.sort(key=lambda message: message.ts)
    if not 0 < options.newest < min(options.sizes) <= max(options.sizes) <= len(load):
        parser.error(f"Each size must be above --newest, and at most the load's {len(load):,} messages.")
    newest, annotator, rates = load[-options.newest :], TrainedAnnotator(), []
    embedded = embedder_rate([one.text for one in newest])
    print(f"The embedder, on the newest {len(newest):,} messages: {embedded:.0f} a second", flush=True)
    for size in options.sizes:
        print(f"A channel of {size:,} messages", flush=True)
        with TemporaryDirectory() as folder:
            with Memory(Path(folder), OnnxEmbedder()) as memory:
                store_plain(memory, load[-size : -len(newest)])
                if not options.whole:
                    copied = fill_history(memory, annotator)
                    print(
                        f"  The oldest {copied:,} were not annotated: they hold copies "
                        "of real annotations and discussions, made in SQL. --whole annotates them.",
                        flush=True,
                    )
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                rate, resident = process.submit(measure, Path(folder), newest).result()
        rates.append(rate)
        print(
            f"  The newest {len(newest):,}: {rate:.0f} a second ({rate / rates[0]:.2f}x), "
            f"1/{embedded / rate:.1f} of the embedder's rate, at most {resident / MEGABYTE:.0f} MB resident",
            flush=True,
        )


if __name__ == "__main__":
    main()
