"""Importing JSON Lines, plain or gzipped."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import tzinfo
from itertools import islice
from pathlib import Path

from bot.importers.fields import LONGEST_TEXT, RowError, to_message
from bot.textfiles import open_text
from memory.capture import Outcome
from memory.errors import SaysoError
from memory.plain import PlainMessage, store_plain
from memory.store import Memory

BATCH = 500
LONGEST_LINE = 8 * LONGEST_TEXT


def read_messages(path: Path, zone: tzinfo, prefix: str = "") -> Iterator[tuple[int, PlainMessage]]:
    """Each message, with its line number."""
    with open_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), ""), 1):
            if not (stripped := line.strip("\ufeff\x1a \t\r\n")):
                continue
            try:
                if len(line) == LONGEST_LINE:
                    raise RowError(f"it is longer than {LONGEST_LINE:,} characters")
                message = to_message(json.loads(stripped), zone)
            except json.JSONDecodeError as error:
                raise SaysoError(
                    f"{path}, line {number}: not valid JSON ({error.msg}). Put one whole message on each line."
                ) from None
            except (ValueError, RecursionError) as error:
                raise SaysoError(f"{path}, line {number}: {error}.") from None
            yield (
                number,
                replace(
                    message, id=prefix + message.id, reply_to=message.reply_to and prefix + message.reply_to
                ),
            )


def import_file(
    memory: Memory,
    path: Path,
    prefix: str = "",
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Counter[Outcome]:
    """Store and index a file. It is checked whole first, so a broken line stores nothing."""
    total, private = 0, set()
    for _, message in read_messages(path, memory.policy.timezone):
        total += 1
        if message.private:
            private.add(message.channel)
    if not total:
        raise SaysoError(f"{path} holds no messages. Each line needs id, channel, speaker, ts and text.")
    outcomes: Counter[Outcome] = Counter()
    lines = read_messages(path, memory.policy.timezone, prefix)
    while batch := dict(islice(lines, BATCH)):
        with memory.db.transaction():
            # A channel is private from its first message, wherever in the file that is said.
            stored = store_plain(
                memory, (replace(one, private=one.channel in private) for one in batch.values())
            )
            if Outcome.CONFLICT in stored:
                number, message = list(batch.items())[stored.index(Outcome.CONFLICT)]
                raise SaysoError(
                    f"{path}, line {number}: the id {message.id!r} already belongs to a different message. "
                    "If this is another chat, import it with --prefix."
                )
        outcomes.update(stored)
        memory.indexing.catch_up()
        progress(outcomes.total(), total)
    return outcomes
