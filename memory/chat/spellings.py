"""Joining the channels and people of the plain format that an earlier version stored under two spellings."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from memory.audience import Access, Channel
from memory.chat.plain import SPACE, key_of
from memory.store import Memory

_JOINED = "spellings_joined"


def join_spellings(memory: Memory) -> None:
    """Once for each database, so that an admin can part two people again.

    It is no migration, since a restore must first carry what was erased under each spelling into its backup.
    """
    db = memory.db
    if db.setting(_JOINED):
        return
    channels = _alike(db.column("SELECT id FROM channels WHERE space = ? ORDER BY rowid", SPACE))
    accounts = _alike(db.column("SELECT id FROM accounts WHERE id GLOB ? ORDER BY rowid", f"{SPACE}:*"))
    if not (channels or accounts):
        return
    with db.transaction():
        for ids in channels:
            _join_channels(memory, list(filter(None, map(memory.channels.get, ids))))
        for ids in accounts:
            _join_people(memory, ids)
        db.set_setting(_JOINED, "1")


def _alike(ids: Iterable[str]) -> list[list[str]]:
    groups = defaultdict(list)
    for id_ in ids:
        groups[key_of(id_)].append(id_)
    return [group for group in groups.values() if len(group) > 1]


def _join_channels(memory: Memory, alike: list[Channel]) -> None:
    db = memory.db
    if any(one.access is Access.PRIVATE for one in alike):
        spoke = (db.column("SELECT account FROM speakers WHERE channel = ?", one.id) for one in alike)
        readers = frozenset[str]().union(*spoke, *(one.readers for one in alike))
        for one in alike:
            memory.channels.save(replace(one, access=Access.PRIVATE, readers=readers))
    # Joining a spelling that was purged would erase the others' messages too.
    whole = [
        one.id for one in alike if not db.value("SELECT erased_until FROM channels WHERE id = ?", one.id)
    ]
    for other in whole[1:]:
        memory.channels.change_id(other, whole[0])


def _join_people(memory: Memory, alike: list[str]) -> None:
    """Spellings that an admin gave to different people stay with them."""
    people = [one for one in map(memory.roster.person_of, alike) if one]
    claimed = {one.id: one for one in people if not set(one.accounts) <= set(alike)}
    if len(claimed) <= 1 and len({one.opted_out for one in people}) == 1:
        memory.roster.link(next(iter(claimed.values()), people[0]), alike)
