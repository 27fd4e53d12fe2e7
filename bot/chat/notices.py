"""Telling channels and people what the bot stores, once each."""

import asyncio

from bot.chat.platform import Heard, Place, Platform, PlatformError
from bot.chat.view import View
from memory.store import Memory
from memory.types import Policy


def what_is_stored(policy: Policy) -> str:
    whose = "the messages of people who opt in with /sayso optin" if policy.opt_in else "the messages"
    notes = "each person's views and commitments and on " if policy.person_records else ""
    kept = f" for {policy.retention_days} days" if policy.retention_days else ""
    return (
        f"I store {whose} in this channel{kept}, earlier ones included, on your team's own server. "
        f"From them I write notes on {notes}the team's decisions, "
        "to answer questions with links to the sources. "
        "/sayso me shows what I hold about you, and /sayso optout erases it and stops me from storing more."
    )


def are_due(memory: Memory, heard: Heard) -> bool:
    """Only reads, since it is asked for every message."""
    keys = [_key(heard.place, account) for account in (None, heard.author.id)]
    return not heard.place.direct and not memory.journal.all_done(keys)


def _key(place: Place, account: str | None) -> str:
    return f"told {place.channel} {account or 'all'}"


async def tell_channel(memory: Memory, platform: Platform, channel: str) -> None:
    await _tell_once(memory, platform, Place(channel), None)


async def tell_person(memory: Memory, platform: Platform, place: Place, account: str) -> None:
    await _tell_once(memory, platform, place, account)


async def _tell_once(memory: Memory, platform: Platform, place: Place, account: str | None) -> None:
    key, view = _key(place, account), View.of(what_is_stored(memory.policy))
    if not await asyncio.to_thread(memory.journal.first_time, key):
        return
    try:
        await (platform.whisper(place, account, view) if account else platform.post(place, view))
    except PlatformError as error:
        if not error.lasting or account is None:
            await asyncio.to_thread(memory.journal.undo, key)
        raise
    except asyncio.CancelledError:  # Shutting down: better told twice than never.
        await asyncio.to_thread(memory.journal.undo, key)
        raise
