"""Storing, embedding and indexing side by side, so that the embedder sets the pace."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from typing import TypeVar

from memory.index.indexing import BATCH as EMBEDDED_AT_ONCE
from memory.store import Memory

BATCH = 2 * EMBEDDED_AT_ONCE
INDEXED_EVERY = 8  # Batches. Chroma writes out all of its ids after each thousand or more that it is given.
COUNT_SHOWN_EVERY = 40  # Batches

Item = TypeVar("Item")
Progress = Callable[[int, int], None]  # Takes how many are done, and the total.


def no_progress(done: int, total: int) -> None:
    pass


def batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, BATCH)):
        yield batch


def scratch_database() -> closing[sqlite3.Connection]:
    """For what grows with the file, but never text. It spills to disk, and even a kill leaves no file."""
    return closing(sqlite3.connect(""))


def count(items: Iterable[object], progress: Progress) -> int:
    total = 0
    for number, batch in enumerate(batches(items), 1):
        total += len(batch)
        if number % COUNT_SHOWN_EVERY == 0:
            progress(0, total)
    return total


def store_all(
    memory: Memory,
    items: Iterable[Item],
    store: Callable[[list[Item]], Iterable[str]],
    total: int,
    progress: Progress,
) -> Counter[str]:
    """Count what `store` says became of each item.

    Storing keeps only a batch ahead of the embedder, which leaves the write lock free for a running bot.
    """
    indexing, outcomes = memory.indexing, Counter[str]()

    def embed() -> None:
        for _ in range(0, BATCH, EMBEDDED_AT_ONCE):
            indexing.embed_batch()

    with ThreadPoolExecutor(2) as threads:
        embedded = indexed = threads.submit(lambda: None)
        for number, batch in enumerate(batches(items), 1):
            outcomes.update(store(batch))
            embedded.result()
            embedded = threads.submit(embed)
            if number % INDEXED_EVERY == 0 and indexed.done():
                indexed.result()
                indexed = threads.submit(indexing.update_index)
            progress(outcomes.total(), total)
        embedded.result()
        indexed.result()
    indexing.catch_up()
    return outcomes
