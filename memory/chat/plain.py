"""The plain message format, for chat that comes from a file and not from a platform."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from memory.audience import Access, Channel
from memory.chat.capture import Outcome
from memory.language.text import storable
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


def compare_plain(memory: Memory, messages: Sequence[PlainMessage]) -> list[Outcome | None]:
    """For each message: DUPLICATE, ERASED, CONFLICT, or None if its id is free. One read, and no lock."""
    rows = memory.db.rows(
        f"""SELECT id, ts, text, id IN (SELECT message FROM erased), channel, account
        FROM messages WHERE id {AMONG}""",
        [one.id for one in messages],
    )
    stored = {row[0]: row[1:] for row in rows}

    def compare(message: PlainMessage) -> Outcome:
        ts, text, edited, *origin = stored[message.id]
        if (
            origin != [f"{SPACE}:{message.channel}", f"{SPACE}:{message.speaker}"]
            or abs(ts - message.ts) >= 1
        ):
            return Outcome.CONFLICT
        if text == storable(message.text):
            return Outcome.DUPLICATE
        return Outcome.ERASED if edited else Outcome.CONFLICT

    return [compare(message) if message.id in stored else None for message in messages]


def store_plain(memory: Memory, messages: Iterable[PlainMessage]) -> list[Outcome]:
    """Store a batch in one transaction. One private message makes its whole channel private, for good."""
    batch, outcomes = list(messages), []
    channels: dict[str, Channel] = {}
    accounts: set[str] = set()
    with memory.db.transaction():
        for message, known in zip(batch, compare_plain(memory, batch), strict=True):
            channel_id, account = f"{SPACE}:{message.channel}", f"{SPACE}:{message.speaker}"
            if channel_id not in channels:
                new = Channel(channel_id, message.channel, SPACE, Access.PUBLIC)
                channels[channel_id] = memory.channels.get(channel_id) or new
                memory.channels.save(channels[channel_id])
            if message.private:
                channels[channel_id] = replace(channels[channel_id], access=Access.PRIVATE)
            if account not in accounts and memory.roster.account(account) is None:
                memory.roster.see(Account(account, message.speaker))
            accounts.add(account)
            incoming = Incoming(message.id, channel_id, account, message.ts, message.text, message.reply_to)
            outcomes.append(known or memory.capture.store(incoming))
        for channel in channels.values():
            if channel.access is Access.PRIVATE:
                spoke = memory.db.column("SELECT account FROM speakers WHERE channel = ?", channel.id)
                memory.channels.save(replace(channel, readers=channel.readers.union(spoke)))
    return outcomes
