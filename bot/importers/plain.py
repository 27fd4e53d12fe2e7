"""Importing the plain format, from JSON Lines, a JSON array or CSV."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import tzinfo
from functools import partial
from pathlib import Path
from typing import Any

from bot.importers.archive import File
from bot.importers.fields import REQUIRED, RowError, to_message
from bot.importers.formats import Format, format_of
from bot.importers.json_stream import JsonStream
from bot.importers.pipeline import Progress, batches, count, no_progress, scratch_database, store_all
from bot.importers.rows import plain_key, read_rows
from bot.importers.tables import read_table
from bot.importers.textfiles import open_text
from bot.importers.times import Order, TimeError, Times
from memory.chat.capture import Outcome
from memory.chat.plain import PlainMessage, compare_plain, store_plain
from memory.errors import SaysoError
from memory.language.spelling import spelling_key
from memory.store import Memory

Placed = tuple[str, PlainMessage]  # With its place in the file: `line 3` or `entry 3`.
PURGED = (
    "written before a channel or speaker of that name was erased. "
    "If this is another channel or person, give it another name"
)


def read_messages(path: Path, zone: tzinfo, prefix: str = "", order: Order | None = None) -> Iterator[Placed]:
    times = Times(zone, order, lambda: (str(row.get("ts")) for _, row in _read_any(path)))
    for place, row in _read_any(path):
        try:
            message = to_message(row, times)
        except (RowError, TimeError) as error:
            if row.get("type") == "message" and "ts" in row and "speaker" not in row:
                raise SaysoError(
                    f"{path} is one day of a Slack export. Give its zip or top folder."
                ) from None
            raise SaysoError(f"{path}, {place}: {error}.") from None
        if prefix:
            reply_to = message.reply_to and prefix + message.reply_to
            message = replace(message, id=prefix + message.id, reply_to=reply_to)
        yield place, message


def import_file(
    memory: Memory, path: Path, prefix: str = "", order: Order | None = None, progress: Progress = no_progress
) -> Counter[str]:
    """Store and index a file. It is checked whole first, so a broken line or a taken id stores nothing."""
    read, private = partial(read_messages, path, memory.policy.timezone, prefix, order), set[str]()

    def store(batch: list[Placed]) -> list[str]:
        # A channel is private from its first message, wherever in the file that is said.
        marked = [
            replace(one, private=True) if spelling_key(one.channel) in private else one for _, one in batch
        ]
        with memory.db.transaction():
            free = [known is None for known in compare_plain(memory, marked)]
            outcomes = store_plain(memory, marked)
            _refuse_taken(path, batch, outcomes)
            return [
                PURGED if outcome is Outcome.ERASED and id_is_free else outcome
                for outcome, id_is_free in zip(outcomes, free, strict=True)
            ]

    def checked() -> Iterator[PlainMessage]:
        for batch in batches(_with_distinct_ids(path, read())):
            messages = [one for _, one in batch]
            _refuse_taken(path, batch, compare_plain(memory, messages))
            private.update(spelling_key(one.channel) for one in messages if one.private)
            yield from messages

    if not (total := count(checked(), progress)):
        raise SaysoError(f"{path} holds no messages. Each needs {', '.join(REQUIRED)}.")
    return store_all(memory, read(), store, total, progress)


def _read_any(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    kind = format_of(path)
    if kind is Format.JSON_ARRAY:
        with open_text(path) as file:
            stream = JsonStream(file, str(path))
            for number, entry in enumerate(stream.entries(), 1):
                yield f"entry {number}", {plain_key(key): value for key, value in entry.items()}
            stream.finish()
    else:
        for number, row in read_table(File.at(path)) if kind is Format.CSV else read_rows(path):
            yield f"line {number}", row


def _with_distinct_ids(path: Path, messages: Iterable[Placed]) -> Iterator[Placed]:
    with scratch_database() as seen:
        seen.execute("CREATE TABLE seen (id TEXT PRIMARY KEY, place TEXT, content INTEGER) WITHOUT ROWID")
        for place, one in messages:
            content = hash((spelling_key(one.channel), spelling_key(one.speaker), one.ts, one.text))
            if not seen.execute(
                "INSERT OR IGNORE INTO seen VALUES (?, ?, ?)", (one.id, place, content)
            ).rowcount:
                [(first, its_content)] = seen.execute(
                    "SELECT place, content FROM seen WHERE id = ?", [one.id]
                )
                if its_content != content:
                    raise SaysoError(
                        f"{path}, {place}: a different message has the id {one.id!r} on {first}. "
                        "Give each its own id, or import each chat from its own file with --prefix."
                    )
            yield place, one


def _refuse_taken(path: Path, batch: list[Placed], outcomes: Iterable[Outcome | None]) -> None:
    for (place, message), outcome in zip(batch, outcomes, strict=True):
        if outcome is Outcome.CONFLICT:
            raise SaysoError(
                f"{path}, {place}: the id {message.id!r} already belongs to a different message, stored or "
                "erased. If this is another chat, import it with --prefix."
            )
