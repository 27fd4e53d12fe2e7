"""Telling channels and people what the bot stores, once each."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import replace

from bot.chat.platform import Heard, Place, Platform, PlatformError
from bot.chat.view import View
from memory.query.answer import Line, Style
from memory.store import Memory
from memory.types import Policy

PAUSE_SECONDS = 3600  # After a channel has refused its notice.


def what_is_stored(policy: Policy, where: str = "this channel") -> str:
    whose = "the messages of people who opt in with /sayso optin" if policy.opt_in else "the messages"
    notes = "each person's views and commitments and on " if policy.person_records else ""
    kept = f" for {policy.retention_days} days" if policy.retention_days else ""
    return (
        f"I store {whose} in {where}{kept}, earlier ones included, on your team's own server. "
        f"From them I write notes on {notes}the team's decisions, "
        "to answer questions with links to the sources. "
        "/sayso me shows what I hold about you, and /sayso optout erases it and stops me from storing more."
    )


class Notices:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._one_at_a_time = asyncio.Lock()  # A first start must leave the rate limit to questions too.
        self._paused_until: dict[str, float] = {}

    def can_be_given(self, platform: Platform, channel: str) -> bool:
        """Whether the channel has had its notice, or can have it. Nothing is stored in secret."""
        return platform.may_post(channel) or self._is_done(_channel_key(channel))

    def are_due(self, platform: Platform, heard: Heard) -> bool:
        """Only reads, since it is asked for every message."""
        if heard.place.direct:
            return False
        keys = [] if self._is_paused(heard.place.channel) else [_channel_key(heard.place.channel)]
        keys += [_person_key(heard.author.id)] if platform.whispers_in_channels else []
        return not self._memory.journal.all_done(keys)

    async def give(self, platform: Platform, heard: Heard) -> None:
        place, account = heard.place, heard.author.id
        try:
            if platform.whispers_in_channels and self._is_owed_to(account):
                view = View.of(self._for_a_person())
                await self._once(_person_key(account), lambda: platform.whisper(place, account, view))
        finally:
            await self._tell_channel(platform, place.channel)

    async def announce(self, platform: Platform, channel: str) -> None:
        self._paused_until.pop(channel, None)
        await self._tell_channel(platform, channel)

    async def added_to(
        self, views: AsyncIterator[View], platform: Platform, account: str
    ) -> AsyncIterator[View]:
        """Where telling someone would take an unasked direct message, their first private reply does it."""
        owed = not platform.whispers_in_channels and self._is_owed_to(account)
        shown = False
        async for view in views:
            with_notice = replace(view, lines=(*view.lines, Line.of(self._for_a_person(), style=Style.ASIDE)))
            shown = owed and platform.fits(with_notice)
            yield with_notice if shown else view
        if shown:
            await asyncio.to_thread(self._memory.journal.first_time, _person_key(account))

    async def _tell_channel(self, platform: Platform, channel: str) -> None:
        view = View.of(what_is_stored(self._memory.policy))
        async with self._one_at_a_time:
            if self._is_paused(channel):
                return
            try:
                await self._once(_channel_key(channel), lambda: platform.post(Place(channel), view))
            except PlatformError as error:
                if error.lasting:
                    self._paused_until[channel] = time.monotonic() + PAUSE_SECONDS
                    await asyncio.to_thread(self._memory.journal.undo, _channel_key(channel))
                raise

    async def _once(self, key: str, tell: Callable[[], Awaitable[object]]) -> None:
        journal = self._memory.journal
        if self._is_done(key) or not await asyncio.to_thread(journal.first_time, key):
            return
        try:
            await tell()
        except PlatformError as error:
            if not error.lasting:
                await asyncio.to_thread(journal.undo, key)
            raise
        except asyncio.CancelledError:  # Shutting down: better told twice than never.
            await asyncio.to_thread(journal.undo, key)
            raise

    def _for_a_person(self) -> str:
        return what_is_stored(self._memory.policy, "the channels where I listen")

    def _is_owed_to(self, account: str) -> bool:
        person = self._memory.roster.person_of(account)
        return bool(person and not person.opted_out) and not self._is_done(_person_key(account))

    def _is_paused(self, channel: str) -> bool:
        return time.monotonic() < self._paused_until.get(channel, 0)

    def _is_done(self, key: str) -> bool:
        return self._memory.journal.all_done([key])


def _channel_key(channel: str) -> str:
    return f"told {channel} all"


def _person_key(account: str) -> str:
    return f"told {account}"
