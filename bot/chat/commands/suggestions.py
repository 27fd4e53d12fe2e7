"""Autocomplete, which sees only what its caller can read."""

from bot.chat.commands.call import own_records
from bot.chat.commands.spec import Takes
from memory.language.text import fold, shorten
from memory.store import Memory

MOST = 25


def suggest(memory: Memory, account: str, takes: Takes, typed: str) -> list[tuple[str, str]]:
    """(label, value) pairs for a parameter that is being typed."""
    audience, me = memory.private_audience([account]), memory.roster.person_of(account)
    if takes is not Takes.RECORD:
        people = memory.roster.known_to(audience, memory.roster.starting_with(typed, 4 * MOST))
        return [(shorten(f"{one.name} ({one.accounts[0]})", 100), f"#{one.id}") for one in people[:MOST]]
    editable = own_records(memory, audience, account)
    own = (
        [chain for chain in memory.records.owned_by(audience, me.id) if chain[-1].id in editable]
        if me
        else []
    )
    of_group = [chain for chain in memory.records.owned_by(audience, None) if not chain[-1].sensitive]
    heads = [chain[-1] for chain in (*reversed(own), *reversed(of_group))]
    found = [head for head in heads if fold(typed) in fold(f"{head.id} {head.content}")]
    return [(shorten(f"{head.id} {head.content}", 100), head.id) for head in found[:MOST]]
