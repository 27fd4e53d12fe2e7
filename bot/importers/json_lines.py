"""Importing JSON Lines, plain or gzipped."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import tzinfo
from itertools import islice
from pathlib import Path

from bot.importers.fields import RowError, to_message
from bot.importers.rows import read_rows
from memory.capture import Outcome
from memory.errors import SaysoError
from memory.plain import PlainMessage, store_plain
from memory.store import Memory

BATCH = 500
Batch = dict[int, PlainMessage]  # By line number.


class _RollBackError(Exception):
    """Ends a transaction that was only a trial."""


def read_messages(path: Path, zone: tzinfo, prefix: str = "") -> Iterator[tuple[int, PlainMessage]]:
    """Each message, with its line number."""
    for number, row in read_rows(path):
        try:
            message = to_message(row, zone)
        except RowError as error:
            raise SaysoError(f"{path}, line {number}: {error}.") from None
        reply_to = message.reply_to and prefix + message.reply_to
        yield number, replace(message, id=prefix + message.id, reply_to=reply_to)


def import_file(
    memory: Memory,
    path: Path,
    prefix: str = "",
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Counter[Outcome]:
    """Store and index a file. It is checked whole first, so a broken line or a taken id stores nothing."""
    if path.is_fifo():
        raise SaysoError(f"{path} is a pipe, and an import reads its file twice. Save it to a file first.")
    total, private = _check(memory, path, prefix)
    outcomes: Counter[Outcome] = Counter()
    for batch in _batches(memory, path, prefix):
        # A channel is private from its first message, wherever in the file that is said.
        marked = {number: replace(one, private=one.channel in private) for number, one in batch.items()}
        outcomes.update(_store(memory, path, marked))
        memory.indexing.catch_up()
        progress(outcomes.total(), total)
    return outcomes


def _batches(memory: Memory, path: Path, prefix: str) -> Iterator[Batch]:
    lines = read_messages(path, memory.policy.timezone, prefix)
    while batch := dict(islice(lines, BATCH)):
        yield batch


def _check(memory: Memory, path: Path, prefix: str) -> tuple[int, set[str]]:
    """Count the messages, and name the private channels."""
    total, private = 0, set[str]()
    seen: dict[str, tuple[int, int]] = {}  # An id's first line, and a hash of its message.
    for batch in _batches(memory, path, prefix):
        total += len(batch)
        private.update(one.channel for one in batch.values() if one.private)
        for number, one in batch.items():
            content = hash((one.channel, one.speaker, one.ts, one.text))
            line, first = seen.setdefault(one.id, (number, content))
            if first != content:
                raise SaysoError(
                    f"{path}, line {number}: a different message has the id {one.id!r} on line {line}. "
                    "Give each its own id, or import each chat from its own file with --prefix."
                )
        taken = memory.messages.get(memory.operator_audience(), (one.id for one in batch.values()))
        with suppress(_RollBackError), memory.db.transaction():
            _store(memory, path, {number: one for number, one in batch.items() if one.id in taken})
            raise _RollBackError
    if not total:
        raise SaysoError(f"{path} holds no messages. Each line needs id, channel, speaker, ts and text.")
    return total, private


def _store(memory: Memory, path: Path, batch: Batch) -> list[Outcome]:
    with memory.db.transaction():
        outcomes = store_plain(memory, batch.values())
        if Outcome.CONFLICT in outcomes:
            number, message = list(batch.items())[outcomes.index(Outcome.CONFLICT)]
            raise SaysoError(
                f"{path}, line {number}: the id {message.id!r} already belongs to a different message. "
                "If this is another chat, import it with --prefix."
            )
    return outcomes
