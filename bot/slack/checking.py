"""Asking Slack, just before a reply, for all that its audience rests on and for nothing else.

Any full member can read a public source, so its type matters and its members do not. Those of the channel
that the reply appears in do. For a private reply, what matters is which sources its asker is in.
"""

import asyncio
from collections.abc import Collection

from bot.slack.api import Api, SlackError
from bot.slack.channels import Channels
from bot.slack.ids import NAME, slack_id, stored_id
from bot.slack.people import People
from memory.store import Memory
from memory.types import platform_of

MOST_READ_SINGLY = 3  # For more, one listing stands in for each channel's conversations.info.


class Checker:
    def __init__(self, api: Api, memory: Memory, people: People, channels: Channels) -> None:
        self._api, self._memory, self._people, self._channels = api, memory, people, channels

    async def check(self, sources: Collection[str], viewer: str | None) -> None:
        """`sources` are Slack's ids, and `viewer` is as `Platform.refresh` takes it."""
        channels = self._channels
        frozen = set(filter(channels.is_frozen, sources))
        sources = set(sources) - frozen
        try:
            await self._people.load_if_affordable()
            described = await self._describe(sources)
            due = {one for one in described if channels.has_changed(one)}
            due |= await self._members_due(described - due, viewer)
        except SlackError as error:
            for channel in sources:
                await channels.doubt(channel, error)
        else:
            await asyncio.gather(*map(channels.read_members, due | frozen))

    async def _describe(self, sources: set[str]) -> set[str]:
        """Return those that Slack answered for. The others are sealed."""
        channels, described = self._channels, set()
        if len(sources) > MOST_READ_SINGLY or self._api.paces["conversations.info"].delay(len(sources)):
            described = sources & await channels.descriptions.read_all()

        async def describe(channel: str) -> None:
            try:
                await channels.descriptions.read(channel)
                described.add(channel)
            except SlackError as error:
                await channels.doubt(channel, error)

        await asyncio.gather(*map(describe, sources - described))
        return described

    async def _members_due(self, sources: set[str], viewer: str | None) -> set[str]:
        if viewer is None:
            return sources
        if platform_of(viewer) != NAME:  # Only public channels are shared with another platform.
            return set()
        if self._memory.channels.get(viewer):
            return sources & {slack_id(viewer)}
        account, channels, paces = self._memory.roster.account(viewer), self._channels, self._api.paces
        if account and not account.guest:
            sources = {one for one in sources if not self._is_public(one)}
        pages = sum(channels.member_pages.get(one, 1) for one in sources)
        if not pages or paces["conversations.members"].delay(pages) <= paces["users.conversations"].delay(1):
            return sources
        return sources - await channels.descriptions.channels_of(slack_id(viewer))

    def _is_public(self, channel: str) -> bool:
        stored = self._memory.channels.get(stored_id(channel))
        return stored is not None and stored.open_to_all
