"""Building the large stores that question_speed.py and million.py time.

python -m benchmarks.large_store LOAD.jsonl.gz WORK_FOLDER [--embedded N] [--annotated N] [--copies 10]

WORK_FOLDER/large holds every message of the load, spread over 20 channels. Only the newest are really
embedded, annotated and screened. An older one borrows the vector, the discussion and the parent of the
message at its place among those, and the labels of the one whose vector is nearest. Give the load's size for
both numbers to borrow nothing.

With --copies, WORK_FOLDER/large-xN repeats that store with fresh ids and later times.

Borrowed and repeated vectors get a little noise. Ctrl-C or SIGTERM stops the build at the end of a step, and
the same command resumes it.
"""

import argparse
import shutil
import signal
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import UTC
from itertools import chain, islice
from pathlib import Path

import numpy as np

from bot.config import Settings
from bot.engine import Engine
from bot.importers.pipeline import batches
from bot.importers.plain import read_messages
from memory.chat.plain import SPACE, store_plain
from memory.discussions.annotating import annotate_all
from memory.discussions.annotations import NEVER
from memory.language.passages import LONG
from memory.storage.database import Database
from memory.store import Memory
from memory.types import Vectors

CHANNELS, PEOPLE = 20, 20
RUN = 500  # Consecutive messages share a channel, so that conversations stay whole.
BLOCK = 10_000
NOISE = 0.01  # In each of 384 dimensions, which leaves a copy at a cosine of 0.98 from its original.
HERE = f"{SPACE}:load0"
REUSE = "benchmark"  # The setting that says what was borrowed.
_LABELS = "acts, agreement, sensitive, pasted, reversal, understood, state"


def open_engine(folder: Path) -> Engine:
    return Engine(Settings(data=folder))


def store_load(memory: Memory, load: Path) -> Iterator[str]:
    spread = (
        replace(message, channel=f"load{index // RUN % CHANNELS}")
        for index, (_, message) in enumerate(read_messages(load, UTC, "load-"))
    )
    for batch in batches(islice(spread, memory.capture.last_seq(), None)):
        store_plain(memory, batch)
        yield f"Stored {memory.capture.last_seq():,}"
    # Twenty members, so that "each person" means twenty rows beside whoever else spoke there.
    members = memory.db.column(
        "SELECT account FROM speakers GROUP BY account ORDER BY sum(messages) DESC LIMIT ?", PEOPLE
    )
    memory.channels.save(replace(memory.channels.all()[HERE], readers=frozenset(members)))


def embed(memory: Memory, newest: int) -> Iterator[str]:
    db, indexing, last = memory.db, memory.indexing, memory.capture.last_seq()
    borrowing = max(last - newest, 0)
    while any(seq > borrowing for seq in indexing.newest_pending(1)):
        indexing.embed_batch()
        yield f"{indexing.pending():,} to embed"
    # A long message needs vectors for its own passages.
    short = f"SELECT seq FROM messages WHERE NOT embedded AND purpose = 'chat' AND length(text) <= {LONG}"
    while seqs := db.column(f"{short} LIMIT ?", BLOCK):
        lenders = {seq: last - (last - seq) % newest for seq in seqs}
        with db.transaction():
            _lend_vectors(memory, lenders)
            db.execute_many("UPDATE messages SET embedded = 1 WHERE seq = ?", zip(seqs))
        yield f"{indexing.pending():,} to embed"
    while indexing.embed_batch():
        pass


def annotate(engine: Engine, newest: int) -> Iterator[str]:
    memory, db = engine.memory, engine.memory.db
    borrowing = max(memory.capture.last_seq() - newest, 0)
    db.execute("DELETE FROM unannotated WHERE message <= ?", borrowing)
    for _ in annotate_all(memory, engine.annotator):
        yield f"{memory.annotations.count_waiting(memory.operator_audience()):,} to annotate"
    real = memory.message_vectors.get(range(borrowing + 1, borrowing + newest + 1))
    lenders, matrix = np.array(list(real)), np.array(list(real.values()))
    while (left := db.value("SELECT min(message) - 1 FROM annotations")) > 0:
        own = memory.message_vectors.get(range(left - newest + 1, left + 1))
        nearest = [int(lenders[row]) for some in batches(own.values()) for row in (some @ matrix.T).argmax(1)]
        with db.transaction():
            copy_labels(db, borrowing + 1, borrowing + newest, left - borrowing - newest)
            db.execute_many(
                f"""UPDATE annotations SET ({_LABELS}) = (SELECT {_LABELS} FROM annotations WHERE message = ?)
                WHERE message = ?""",
                zip(nearest, own, strict=True),
            )
        yield f"{max(left - newest, 0):,} to lend labels"


def copy_labels(db: Database, first: int, last: int, shift: int) -> None:
    """Give the labels of these messages to those `shift` places later, in discussions of their own."""
    offset = db.value("SELECT max(id) FROM discussions")
    originals = f"""FROM annotations a CROSS JOIN messages m ON m.seq = a.message + {shift}
        CROSS JOIN discussions d ON d.id = a.discussion WHERE a.message BETWEEN {first} AND {last}"""
    offset -= db.value(f"SELECT min(d.id) - 1 {originals}")
    db.execute(
        f"""INSERT INTO discussions (id, channel, latest)
        SELECT d.id + ?, m.channel, iif(d.latest > ?, max(m.ts), d.latest) {originals} GROUP BY d.id""",
        *(offset, NEVER),
    )
    changed = {"message": "m.seq", "ts": "m.ts", "discussion": f"d.id + {offset}"}
    changed["parent"] = f"(SELECT seq FROM messages WHERE seq = a.parent + {shift})"
    _copy_rows(db, "annotations", "a", changed, originals)
    db.execute(
        """INSERT INTO screenings SELECT seq, sensitivity FROM screenings
        CROSS JOIN messages ON seq = message + ? WHERE message BETWEEN ? AND ?""",
        *(shift, first, last),
    )
    for queue in ("unannotated", "untracked"):
        db.execute(f"DELETE FROM {queue} WHERE message BETWEEN ? AND ?", first + shift, last + shift)


def build(engine: Engine, load: Path, embedded: int, annotated: int) -> Iterator[str]:
    memory = engine.memory
    if memory.db.setting(REUSE) is None:
        yield from chain(store_load(memory, load), embed(memory, embedded), annotate(engine, annotated))
        size = memory.capture.last_seq()
        real = f"{min(embedded, size):,} were embedded and {min(annotated, size):,} annotated"
        rest = " The rest borrow from those." if min(embedded, annotated) < size else ""
        memory.db.set_setting(REUSE, f"Of the load's {size:,} messages, the newest {real}.{rest}")
    yield "Indexing"
    memory.indexing.update_index()


def repeat(memory: Memory, size: int, copies: int) -> Iterator[str]:
    """Store the first `size` messages again. The schema's triggers index their words."""
    db = memory.db
    span = db.value("SELECT max(ts) - min(ts) + 60 FROM messages WHERE seq <= ?", size)
    memory.indexing.update_index()
    while (done := memory.capture.last_seq()) < copies * size:
        copy, before = divmod(done, size)
        first, last, shift = before + 1, min(before + BLOCK, size), copy * size
        changed = {"seq": f"seq + {shift}", "ts": f"ts + {copy * span}", "segment": "NULL"}
        changed |= {name: f"'{copy}-' || {name}" for name in ("id", "reply_to", "thread")}
        with db.transaction():
            _copy_rows(db, "messages", "m", changed, f"FROM messages m WHERE seq BETWEEN {first} AND {last}")
            _lend_vectors(memory, {seq + shift: seq for seq in range(first, last + 1)})
            copy_labels(db, first, last, shift)
        memory.indexing.update_index()
        yield f"Built {last + shift:,} of {copies * size:,}"


def _copy_rows(db: Database, table: str, alias: str, changed: Mapping[str, str], source: str) -> None:
    columns = db.column("SELECT name FROM pragma_table_info(?)", table)
    values = ", ".join(changed.get(name, f"{alias}.{name}") for name in columns)
    db.execute(f"INSERT INTO {table} ({', '.join(columns)}) SELECT {values} {source}")


def _lend_vectors(memory: Memory, lenders: Mapping[int, int]) -> None:
    """Give each message the vectors of its lender."""
    lent, chance = memory.message_vectors.get(set(lenders.values())), np.random.default_rng(min(lenders))
    vectors: Vectors = np.array([lent[lender] for lender in lenders.values()])
    vectors += NOISE * chance.standard_normal(vectors.shape, np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    memory.message_vectors.put(dict(zip(lenders, vectors, strict=True)))


def run(memory: Memory, steps: Iterator[str]) -> None:
    """An index that is interrupted in mid-write is thrown away whole, so a signal only asks it to stop."""
    stopped = []

    def stop(*_: object) -> None:
        stopped.append(True)
        memory.index.halt_updates()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    for step in chain(steps, ["Done"]):
        if stopped:
            sys.exit("\nStopped. The same command goes on from here.")
        print(f"\r{step:<40}", end="", file=sys.stderr)
    print(file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("load", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--embedded", type=int, default=10_000)
    parser.add_argument("--annotated", type=int, default=2000)
    parser.add_argument("--copies", type=int, default=1)
    options = parser.parse_args()
    if min(options.embedded, options.annotated, options.copies) < 1:
        parser.error("Each number must be at least 1.")
    large, larger = options.work / "large", options.work / f"large-x{options.copies}"
    options.work.mkdir(parents=True, exist_ok=True)
    with open_engine(large) as engine:
        run(engine.memory, build(engine, options.load, options.embedded, options.annotated))
        size = engine.memory.capture.last_seq()
    if options.copies > 1:
        if not larger.exists():  # The copy brings the originals' index along.
            unfinished = larger.with_suffix(".partial")
            shutil.rmtree(unfinished, ignore_errors=True)
            shutil.copytree(large, unfinished).rename(larger)
        with open_engine(larger) as engine:
            run(engine.memory, repeat(engine.memory, size, options.copies))


if __name__ == "__main__":
    main()
