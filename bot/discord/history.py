"""Reading a channel's history: its own messages, then those of each public thread or forum post."""

import asyncio
import math
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any

import discord

from bot.chat.platform import Heard, HistoryPage, PlatformError
from bot.discord.connection import UNKNOWN_CHANNEL, Refusal, fetch_member, refusals
from bot.discord.directory import Directory
from bot.discord.ids import Location, time_of, to_id, to_snowflakes
from bot.discord.messages import Translator
from bot.discord.reactions import Reactions
from bot.discord.readers import can_read
from memory.chat.capture import SECONDS_A_DAY

PAGE_SIZE = 100
# Who reacted costs a call for each emoji, so a later scan asks only about messages this close to the last.
REACTIONS_REREAD_SECONDS = 7 * SECONDS_A_DAY


class Scan:
    """One pass over a stored channel. Its state is the place being read, and the oldest id read there."""

    def __init__(
        self,
        client: discord.Client,
        directory: Directory,
        translator: Translator,
        reactions: Reactions,
        server: discord.Guild,
        channel_id: int,
        parent_id: int,
        scanned_until: float | None,
    ) -> None:
        self._client, self._directory, self._translator = client, directory, translator
        self._server, self._channel_id, self._permissions_from = server, channel_id, parent_id or channel_id
        self._reactions = reactions
        self._reactions_since = (scanned_until or 0) - REACTIONS_REREAD_SECONDS

    async def pages(self, state: dict[str, Any]) -> AsyncIterator[HistoryPage]:
        await self._require_access()
        channel, resumed_in = self._server.get_channel(self._channel_id), state.get("place")
        in_forum = isinstance(channel, discord.ForumChannel)
        from_start = resumed_in in (None, self._channel_id)
        if from_start and not in_forum:
            async for page in self._pages_in(
                Location(self._channel_id, self._channel_id), state.get("before")
            ):
                yield page
        if not isinstance(channel, discord.TextChannel | discord.ForumChannel):
            return
        for thread, name in sorted((await self._public_threads(channel)).items(), reverse=True):
            if from_start or thread <= state["place"]:
                before = state["before"] if thread == resumed_in else None
                at = Location(channel.id, thread, in_forum, name if in_forum else "")
                async for page in self._pages_in(at, before):
                    yield page

    async def _public_threads(self, channel: discord.TextChannel | discord.ForumChannel) -> dict[int, str]:
        """Their names by id. Private ones that turn up are stored as channels, with scans of their own."""
        with refusals():
            threads = [one for one in await self._server.active_threads() if one.parent_id == channel.id]
            threads += [one async for one in channel.archived_threads(limit=None)]
            if isinstance(channel, discord.TextChannel) and not channel.is_news():
                threads += [
                    one async for one in channel.archived_threads(private=True, joined=True, limit=None)
                ]
        for thread in filter(discord.Thread.is_private, threads):
            await self._directory.track(self._server, thread.id)
        # A thread that is stored but not listed is read too: only Discord's word shows that it was deleted.
        stored = await asyncio.to_thread(self._directory.messages_by_place, channel.id)
        listed = {one.id: one.name for one in threads if not one.is_private()}
        return dict.fromkeys(stored.keys() - {channel.id}, "") | listed

    async def _pages_in(self, at: Location, before: int | None) -> AsyncIterator[HistoryPage]:
        while before != 0:
            messages = await self._fetch(at, before)
            oldest = messages[-1].id if len(messages) == PAGE_SIZE else 0
            heard = [await self._to_heard(message, at) for message in reversed(messages)]
            yield _to_page(at, messages, list(filter(None, heard)), oldest, before)
            before = oldest

    async def _fetch(self, at: Location, before: int | None) -> list[discord.Message]:
        place = self._client.get_partial_messageable(at.lies_in, guild_id=self._server.id)
        bound = discord.Object(before) if before else None
        try:
            with refusals():
                messages = [one async for one in place.history(limit=PAGE_SIZE, before=bound)]
        except Refusal as refusal:
            if refusal.code == UNKNOWN_CHANNEL:
                return []
            raise
        if not messages:
            await self._require_access()
        return messages

    async def _require_access(self) -> None:
        """Without Read Message History, Discord returns no messages and no error, as if all were deleted."""
        me = await fetch_member(self._client, self._server.id, self._server.me.id)
        with refusals():
            channel = await me.guild.fetch_channel(self._permissions_from)
        if not can_read(channel, channel.permissions_for(me)):
            raise PlatformError("The bot lacks Read Message History there.")

    async def _to_heard(self, message: discord.Message, at: Location) -> Heard | None:
        heard = await self._translator.to_heard(message, self._server, at)
        if heard is None or self._is_settled(message):
            return heard
        try:
            reactions = await self._reactions.read(message)
        except Refusal as refusal:
            if refusal.lasting:  # The message or the emoji has just gone.
                return heard
            raise
        return replace(heard, reactions=reactions)

    def _is_settled(self, message: discord.Message) -> bool:
        """Whether its reactions and votes are too old, and look too unchanged, to ask about again."""
        if message.poll is None:
            is_old = bool(message.reactions) and message.created_at.timestamp() < self._reactions_since
            return is_old and self._reactions.counts_agree(message, to_id(self._channel_id))
        closes = message.poll.expires_at
        closed = closes is not None and closes.timestamp() < self._reactions_since
        return closed and self._reactions.is_stored(message.channel.id, message.id)


def _to_page(
    at: Location, messages: list[discord.Message], heard: list[Heard], oldest: int, before: int | None
) -> HistoryPage:
    def covers(message_id: str, _thread: str | None) -> bool:
        # By id, since messages on both sides of a page's edge can share a millisecond.
        lies_in, snowflake = to_snowflakes(message_id)
        return lies_in == at.lies_in and oldest <= snowflake < (before or math.inf)

    return HistoryPage(
        heard,
        {to_id(at.lies_in, message.id) for message in messages},
        time_of(oldest),
        time_of(before) if before else math.inf,
        covers,
        {"place": at.lies_in, "before": oldest},
    )
