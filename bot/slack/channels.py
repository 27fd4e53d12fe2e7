"""Which channels the bot is in, and who reads each. One that cannot be read is sealed."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Collection

from bot.slack.api import Api, Json, SlackError
from bot.slack.ids import NAME, Installation, slack_id, stored_id
from bot.slack.people import People
from memory.audience import Access, Channel
from memory.store import Memory
from memory.types import platform_of

logger = logging.getLogger(__name__)

HIDDEN_NAME = "private-channel"
MOST_READ_SINGLY = 3  # For more, one listing stands in for each channel's conversations.info.
_SHARED = ("is_shared", "is_ext_shared", "is_org_shared", "is_pending_ext_shared")
_NOT_OURS = ("channel_not_found", "not_in_channel")


class Channels:
    """Every id here is Slack's own."""

    def __init__(self, api: Api, memory: Memory, installation: Installation, people: People) -> None:
        self._api, self._memory, self._installation, self._people = api, memory, installation, people
        # An older reading must not land last.
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._read_at: dict[str, float] = {}
        self._names: dict[str, str] = {}
        self.joined: set[str] = set()
        self.unread: set[str] = set()  # Sealed because a call failed, and due another try.

    def stored(self) -> dict[str, Channel]:
        everything = self._memory.channels.all().items()
        return {slack_id(id_): channel for id_, channel in everything if platform_of(id_) == NAME}

    async def sync(self) -> None:
        await self._people.load()
        self._names.clear()
        listed_at, listed = time.monotonic(), await self._list()
        for channel in self.stored().keys() - listed.keys():
            # One that is joined may have been joined since the listing.
            await (self.read(channel) if channel in self.joined else self.leave(channel))
        for channel, info in listed.items():
            await self.read(channel, info, listed_at)
            await self._join_if_unread(channel)

    async def refresh(self, channels: Collection[str]) -> None:
        try:
            await self._people.load(if_affordable=True)
            listed_at, listed = (
                time.monotonic(),
                await self._list() if len(channels) > MOST_READ_SINGLY else {},
            )
        except SlackError as error:
            for channel in channels:
                await self._doubt(channel, error)
        else:
            await asyncio.gather(*(self.read(one, listed.get(one), listed_at) for one in channels))

    async def read(self, channel: str, listed: Json | None = None, listed_at: float = 0) -> None:
        async with self._locks[channel]:
            info = listed if listed_at > self._read_at.get(channel, 0) else None
            self._read_at[channel] = time.monotonic()
            try:
                found = await self._describe(channel, info)
            except SlackError as error:
                await self._doubt(channel, error)
                return
            if found is None:
                await self._seal_left(channel)
                return
            await asyncio.to_thread(self._memory.channels.save, found)
            self.joined.add(channel)
            self.unread.discard(channel)

    async def hear_from(self, channel: str) -> None:
        """Make sure that a message from the channel can be stored, even while its readers are unknown."""
        if channel not in self.joined:
            await self.read(channel)
        await self._join_if_unread(channel)

    async def leave(self, channel: str) -> None:
        async with self._locks[channel]:
            await self._seal_left(channel)

    async def change_id(self, old: str, new: str) -> None:
        async with self._locks[old]:
            await asyncio.to_thread(self._memory.channels.change_id, stored_id(old), stored_id(new))
            await self._seal_left(old)
        await self.read(new)

    async def name(self, channel: str, seen_in: str) -> str:
        """A channel's name, unless it would give a private one away."""
        if channel in self.joined and (known := self._memory.channels.get(stored_id(channel))):
            return known.name if known.open_to_all or channel == seen_in else HIDDEN_NAME
        if channel not in self._names:
            try:
                info = (await self._api.call("conversations.info", channel=channel))["channel"]
            except SlackError:
                return HIDDEN_NAME
            self._names[channel] = HIDDEN_NAME if info.get("is_private", True) else info["name"]
        return self._names[channel]

    def forget_name(self, channel: str) -> None:
        self._names.pop(channel, None)

    async def _join_if_unread(self, channel: str) -> None:
        """A joined channel must be stored, or its messages would be acknowledged and dropped."""
        async with self._locks[channel]:
            if channel not in self.unread:
                return
            if self._memory.channels.get(stored_id(channel)) is None:
                space = stored_id(self._installation.team)
                sealed = Channel(stored_id(channel), channel, space, outsiders=True)
                await asyncio.to_thread(self._memory.channels.save, sealed)
            self.joined.add(channel)

    async def _list(self) -> dict[str, Json]:
        kinds = "public_channel,private_channel"
        listed = await self._api.every("users.conversations", "channels", types=kinds, limit=200)
        return {info["id"]: info for info in listed}

    async def _describe(self, channel: str, info: Json | None) -> Channel | None:
        await self._people.load()
        info = info or (await self._api.call("conversations.info", channel=channel))["channel"]
        if info.get("is_im") or info.get("is_mpim") or info.get("is_member") is False:
            return None
        members = set(await self._api.every("conversations.members", "members", channel=channel, limit=1000))
        if self._installation.user not in members:
            return None
        members.remove(self._installation.user)
        if outsiders := any(map(info.get, _SHARED)):
            await self._people.enrol(members)
        else:
            accounts = (await self._people.meet(members)).values()
            outsiders = any(account.guest and not account.left for account in accounts)
        return Channel(
            stored_id(channel),
            info["name"],
            stored_id(self._installation.team),
            Access.PRIVATE if info.get("is_private", True) else Access.PUBLIC,
            frozenset(map(stored_id, members)),
            outsiders,
        )

    async def _doubt(self, channel: str, error: SlackError) -> None:
        if error.code in _NOT_OURS:
            await self._seal_left(channel)
            return
        if channel not in self.unread:
            logger.warning("%s is sealed until its readers are known. %s", stored_id(channel), error)
        self.unread.add(channel)
        await asyncio.to_thread(self._memory.channels.seal, stored_id(channel))

    async def _seal_left(self, channel: str) -> None:
        await asyncio.to_thread(self._memory.channels.seal, stored_id(channel))
        self.joined.discard(channel)
        self.unread.discard(channel)
