"""The plain message format, for chat that comes from a file and not from a platform."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from memory.audience import Access, Channel
from memory.chat.capture import SECONDS_A_DAY, Outcome
from memory.language.spelling import spelling_key
from memory.language.text import storable
from memory.privacy.origins import origin_of
from memory.storage.database import AMONG
from memory.store import Memory
from memory.types import Account, Incoming

SPACE = "import"


@dataclass(frozen=True)
class PlainMessage:
    id: str
    channel: str
    speaker: str
    ts: float
    text: str
    reply_to: str | None = None
    private: bool = False  # Only those who spoke in the channel can read it.


@lru_cache(maxsize=50_000)  # Each batch with a new speaker looks through them all.
def key_of(id_: str) -> str:
    """The same for every spelling of a channel's or an account's id."""
    return spelling_key(id_.removeprefix(f"{SPACE}:"))


def compare_plain(memory: Memory, messages: Sequence[PlainMessage]) -> list[Outcome | None]:
    """For each message: DUPLICATE, ERASED, CONFLICT, or None if its id is free. It takes no lock."""
    db, ids = memory.db, [one.id for one in messages]
    with db.snapshot():
        rows = db.rows(f"SELECT id, ts, text, channel, account FROM messages WHERE id {AMONG}", ids)
        erased = dict(
            db.rows(
                f"""SELECT message, origin FROM erased LEFT JOIN erased_origins USING (message)
                WHERE message {AMONG}""",
                ids,
            )
        )
    stored = {row[0]: row[1:] for row in rows}
    unknown = [one for one in messages if one.id not in stored and erased.get(one.id, 0) is None]
    explained = _covered_by_an_erasure(memory, unknown)

    def compare(message: PlainMessage) -> Outcome:
        channel, account = f"{SPACE}:{message.channel}", f"{SPACE}:{message.speaker}"
        if message.id not in stored:
            same = message in explained or erased[message.id] == origin_of(channel, account, message.ts)
            return Outcome.ERASED if same else Outcome.CONFLICT
        ts, text, *origin = stored[message.id]
        if list(map(key_of, origin)) != [key_of(channel), key_of(account)] or abs(ts - message.ts) >= 1:
            return Outcome.CONFLICT
        if text == storable(message.text):
            return Outcome.DUPLICATE
        return Outcome.ERASED if message.id in erased else Outcome.CONFLICT

    return [compare(one) if one.id in stored or one.id in erased else None for one in messages]


def store_plain(memory: Memory, messages: Iterable[PlainMessage]) -> list[Outcome]:
    """Store a batch in one transaction. One private message makes its whole channel private, for good."""
    batch, new = list(messages), []
    channels: dict[str, Channel] = {}
    accounts: set[str] = set()
    with memory.db.transaction():
        channel_ids = _ids(memory, "channels", (one.channel for one in batch))
        account_ids = _ids(memory, "accounts", (one.speaker for one in batch))
        compared = compare_plain(memory, batch)
        for message, known in zip(batch, compared, strict=True):
            channel_id, account = channel_ids[message.channel], account_ids[message.speaker]
            if channel_id not in channels:
                public = Channel(channel_id, message.channel, SPACE, Access.PUBLIC)
                channels[channel_id] = memory.channels.get(channel_id) or public
                memory.channels.save(channels[channel_id])
            if message.private:
                channels[channel_id] = replace(channels[channel_id], access=Access.PRIVATE)
            if account not in accounts and memory.roster.account(account) is None:
                memory.roster.see(Account(account, message.speaker))
            accounts.add(account)
            if not known:
                new.append(
                    Incoming(message.id, channel_id, account, message.ts, message.text, message.reply_to)
                )
        stored = iter(memory.capture.store_all(new))
        for channel in channels.values():
            if channel.access is Access.PRIVATE:
                spoke = memory.db.column("SELECT account FROM speakers WHERE channel = ?", channel.id)
                memory.channels.save(replace(channel, readers=channel.readers.union(spoke)))
    return [known or next(stored) for known in compared]


def _ids(memory: Memory, table: str, names: Iterable[str]) -> dict[str, str]:
    """The id for each name. The spelling that was stored first stands for all the others."""
    db, ids = memory.db, {name: f"{SPACE}:{name}" for name in names}
    exact = set(db.column(f"SELECT id FROM {table} WHERE id {AMONG}", list(ids.values())))
    if exact.issuperset(ids.values()):
        return ids
    # An earlier version may have stored two. A new spelling must not get round the erasure of either.
    stored = db.column(f"SELECT id FROM {table} WHERE id GLOB '{SPACE}:*' ORDER BY erased_until, rowid DESC")
    first = {key_of(id_): id_ for id_ in stored}
    return {name: id_ if id_ in exact else first.setdefault(key_of(id_), id_) for name, id_ in ids.items()}


def _covered_by_an_erasure(memory: Memory, messages: Sequence[PlainMessage]) -> set[PlainMessage]:
    """Those that a purge, a `forget` or their age accounts for. An earlier version kept no origins."""
    if not messages:
        return set()
    days = memory.policy.retention_days
    oldest = time.time() - days * SECONDS_A_DAY if days else -1
    erasures = f"WHERE id GLOB '{SPACE}:*' AND erased_until IS NOT NULL ORDER BY erased_until"
    purged, forgotten = (
        {
            key_of(id_): until
            for id_, until in memory.db.rows(f"SELECT id, erased_until FROM {table} {erasures}")
        }
        for table in ("channels", "accounts")
    )
    return {
        one
        for one in messages
        if one.ts
        <= max(
            oldest, purged.get(spelling_key(one.channel), -1), forgotten.get(spelling_key(one.speaker), -1)
        )
    }
