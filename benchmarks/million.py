"""The fast reply's time and peak memory at 100,000 messages and at 1,000,000, each in a fresh process.

python -m benchmarks.million LOAD.jsonl.gz WORK_FOLDER [--copies 10]

The smaller store is WORK_FOLDER/large, shared with question_speed.py. The larger repeats its messages with
fresh ids and later times, and reuses their vectors with a little noise. Ctrl-C or SIGTERM stops the build at
the end of a block, and the same command resumes it. Linux only.
"""

import argparse
import os
import shutil
import signal
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks import question_speed
from benchmarks.footprint import peak_bytes
from memory.store import Memory
from writer.encoders.embedder import OnnxEmbedder

BLOCK = 10_000
NOISE = 0.01  # In each of 384 dimensions, which leaves a copy at a cosine of 0.98 from its original.
STOPS = (signal.SIGINT, signal.SIGTERM)


def repeat_block(memory: Memory, first: int, last: int, copy: int, size: int, span: float) -> None:
    """Store the originals from `first` to `last` again. The schema's triggers index their words."""
    db, offset = memory.db, copy * size
    changed = {"seq": f"seq + {offset}", "ts": f"ts + {copy * span}", "segment": "NULL"}
    changed |= {name: f"'{copy}-' || {name}" for name in ("id", "reply_to", "thread")}
    columns = db.column("SELECT name FROM pragma_table_info('messages')")
    originals = memory.message_vectors.get(range(first, last + 1))
    vectors = np.array(list(originals.values()))
    vectors += NOISE * np.random.default_rng(offset + first).standard_normal(vectors.shape, np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    with db.transaction():
        db.execute(
            f"""INSERT INTO messages ({", ".join(columns)})
            SELECT {", ".join(changed.get(name, name) for name in columns)}
            FROM messages WHERE seq BETWEEN ? AND ?""",
            *(first, last),
        )
        memory.message_vectors.put(dict(zip((seq + offset for seq in originals), vectors, strict=True)))


def build(source: Path, target: Path, copies: int) -> None:
    with Memory(source, OnnxEmbedder()) as memory:
        size, span = memory.capture.last_seq(), memory.db.value("SELECT max(ts) - min(ts) + 60 FROM messages")
    if not target.exists():  # The copy brings the originals' index along.
        unfinished = target.with_suffix(".partial")
        shutil.rmtree(unfinished, ignore_errors=True)
        shutil.copytree(source, unfinished).rename(target)
    # An index that is interrupted in mid-write is thrown away whole.
    stopped: list[int] = []
    handlers = {stop: signal.signal(stop, lambda number, _: stopped.append(number)) for stop in STOPS}
    with Memory(target, OnnxEmbedder()) as memory:
        memory.indexing.update_index()
        while (done := memory.capture.last_seq()) < copies * size and not stopped:
            copy, before = divmod(done, size)
            repeat_block(memory, before + 1, min(before + BLOCK, size), copy, size, span)
            memory.indexing.update_index()
            print(f"Built {memory.capture.last_seq():,} of {copies * size:,}", file=sys.stderr)
    for stop, handler in handlers.items():
        signal.signal(stop, handler)
    if stopped:
        sys.exit("Stopped. The same command goes on from here.")


def measure(folder: Path) -> tuple[int, float, float]:
    """The store's messages, the fast reply's median milliseconds, and the peak gigabytes with Chroma's."""
    with Memory(folder, OnnxEmbedder()) as memory:
        newest = memory.db.value("SELECT max(id) FROM message_vectors")
        if memory.index.indexed_until("message_vectors") != newest:
            sys.exit(f"The index in {folder} is incomplete, or another process has it.")
        count = memory.messages.count(memory.operator_audience())
        median = question_speed.fast_reply_ms(memory)
        return count, median, sum(peak_bytes(os.getpid()).values()) / 10**9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("load", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--copies", type=int, default=10)
    options = parser.parse_args()
    large, larger = options.work / "large", options.work / f"large-x{options.copies}"
    question_speed.load_store(large, question_speed.spread_load(options.load)).close()
    build(large, larger, options.copies)
    medians = []
    for folder in (large, larger):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            count, median, peak = process.submit(measure, folder).result()
        medians.append(median)
        print(
            f"{count:,} messages: fast reply {median:.0f} ms ({median / medians[0]:.2f}x), "
            f"peak memory {peak:.2f} GB",
            flush=True,
        )


if __name__ == "__main__":
    main()
