"""Taking in what an export says of channels and accounts. What a live bot knows always stands."""

from collections.abc import Iterable
from dataclasses import replace

from memory.audience import Access, Channel
from memory.storage.database import AMONG
from memory.store import Memory
from memory.types import Account


def adopt_channel(memory: Memory, channel: Channel) -> None:
    """Store a channel that is new. One known only from another export can be made private, never opened."""
    channels = memory.channels
    with memory.db.transaction():
        stored = channels.get(channel.id)
        if stored is None:
            channels.save(channel)
            # Purging a channel covers its private threads, even those not known at the time.
            memory.db.execute(
                "UPDATE channels SET erased_until = (SELECT erased_until FROM channels WHERE id = ?) "
                "WHERE id = ?",
                *(channel.parent, channel.id),
            )
        elif stored.space.endswith(":0"):  # It came from a file that does not name its server.
            channels.save(channel)
        elif not _is_live(memory, stored):
            if channel.access is Access.PRIVATE:
                stored = replace(stored, access=Access.PRIVATE, readers=stored.readers & channel.readers)
            channels.save(replace(stored, outsiders=stored.outsiders or channel.outsiders))


def adopt_accounts(memory: Memory, accounts: Iterable[Account]) -> None:
    by_id = {account.id: account for account in accounts}
    with memory.db.transaction():
        known = set(memory.db.column(f"SELECT id FROM accounts WHERE id {AMONG}", by_id))
        for account in by_id.values():
            if account.id not in known:
                memory.roster.see(account)


def stored_revisions(memory: Memory, message_ids: Iterable[str]) -> dict[str, float]:
    return dict(memory.db.rows(f"SELECT id, revision FROM messages WHERE id {AMONG}", list(message_ids)))


def _is_live(memory: Memory, channel: Channel) -> bool:
    scanned = any(memory.channels.scan_progress(channel.id))
    switched = memory.channels.switched(channel.id) is not None
    return scanned or switched or channel.access is Access.ROLES or channel.parent is not None
