"""Which channels the bot is in, and who reads each. One that cannot be read is sealed."""

import asyncio
import json
import logging
from dataclasses import replace
from functools import partial

from bot.slack.api import Api, SlackError
from bot.slack.descriptions import NOT_OURS, Descriptions, is_private, is_shared
from bot.slack.ids import NAME, Installation, slack_id, stored_id
from bot.slack.pacing import Shared
from bot.slack.people import People
from memory.audience import Access, Channel
from memory.store import Memory
from memory.types import platform_of

logger = logging.getLogger(__name__)

HIDDEN_NAME = "private-channel"
AFTER_A_LASTING_REFUSAL = 3600  # Seconds until the next try.
_ARCHIVED = "slack_archived"  # The setting that lists channels which the bot was in until they were archived.


class Channels:
    """Every id here is Slack's own."""

    def __init__(self, api: Api, memory: Memory, installation: Installation, people: People) -> None:
        self._api, self._memory, self._installation, self._people = api, memory, installation, people
        self.descriptions = Descriptions(api)
        self._readings = Shared[None]()
        self._locks = self._readings.locks  # An older reading must not land last.
        self._names: dict[str, str] = {}
        self._archived: set[str] = set(json.loads(memory.db.setting(_ARCHIVED) or "[]"))
        # Slack may tell the bot that it has left a private channel before it says that this was archived.
        self._before_sealing: dict[str, Channel] = {}
        self.member_pages: dict[str, int] = {}
        self.joined: set[str] = set()
        self.unread: dict[str, float] = {}  # Sealed because a call failed, with when to try again.

    def stored(self) -> dict[str, Channel]:
        everything = self._memory.channels.all().items()
        return {slack_id(id_): channel for id_, channel in everything if platform_of(id_) == NAME}

    def in_use(self) -> set[str]:
        """Those that the bot is in or that a reply could draw on."""
        return self.joined | {id_ for id_, one in self.stored().items() if not _is_sealed(one)}

    def is_frozen(self, channel: str) -> bool:
        """Archiving removes the bot, and Slack then tells it nothing of a private channel."""
        stored = self._get(channel) if channel in self._archived - self.joined else None
        return stored is not None and stored.access is Access.PRIVATE and not _is_sealed(stored)

    def has_changed(self, channel: str) -> bool:
        """Whether its newest description disagrees with what is stored."""
        info, stored = self.descriptions.of(channel), self._get(channel)
        return (
            not info
            or stored is None
            or _is_sealed(stored)
            or (stored.name, stored.access is Access.PRIVATE) != (info["name"], is_private(info))
            or is_shared(info) > stored.outsiders
            or info.get("is_member", True) != (channel in self.joined)
            or bool(info.get("is_archived")) != (channel in self._archived)
        )

    async def read(self, channel: str) -> None:
        try:
            await self.descriptions.read(channel)
        except SlackError as error:
            await self.doubt(channel, error)
        else:
            await self.read_members(channel)

    async def read_members(self, channel: str) -> None:
        """Store the channel as it was last described, with the members that it has now."""
        try:
            await self._readings.get(channel, partial(self._store, channel))
        except SlackError as error:
            await self.doubt(channel, error)

    async def doubt(self, channel: str, error: SlackError) -> None:
        async with self._locks[channel]:
            if self.is_frozen(channel):
                return
            if channel not in self.unread:
                logger.warning("%s is sealed until its readers are known. %s", stored_id(channel), error)
            self.unread[channel] = self._api.clock.now() + error.lasting * AFTER_A_LASTING_REFUSAL
            await self._seal(channel)

    async def hear_from(self, channel: str) -> None:
        """Make sure that a message from the channel can be stored, even while its readers are unknown."""
        if channel not in self.joined:
            await self.read(channel)
        await self.join_if_unread(channel)

    async def join_if_unread(self, channel: str) -> None:
        """A joined channel must be stored, or its messages would be acknowledged and dropped."""
        if channel not in self.unread:
            return
        async with self._locks[channel]:
            if self._get(channel) is None:
                sealed = Channel(stored_id(channel), channel, self._space, outsiders=True)
                await asyncio.to_thread(self._memory.channels.save, sealed)
            self.joined.add(channel)

    async def leave(self, channel: str) -> None:
        """The bot was removed, by a person or because the channel was archived."""
        try:
            await self.descriptions.read(channel)
        except SlackError as error:
            await self.doubt(channel, error)
            return
        self.descriptions.amend(channel, is_member=False)
        await self.read_members(channel)

    async def archive(self, channel: str) -> None:
        if channel in self.joined or channel in self._before_sealing:
            self.descriptions.amend(channel, is_archived=True)
            async with self._locks[channel]:
                await self._note_archived(channel, archived=True)
            await self.read(channel)

    async def drop(self, channel: str) -> None:
        """Seal a channel that is gone."""
        self.descriptions.amend(channel, is_member=False, is_archived=False)
        async with self._locks[channel]:
            await self._note_archived(channel, archived=False)
            await self._seal_left(channel)
            self._before_sealing.pop(channel, None)

    async def change_id(self, old: str, new: str) -> None:
        async with self._locks[old]:
            await asyncio.to_thread(self._memory.channels.change_id, stored_id(old), stored_id(new))
            await self._seal_left(old)
        await self.read(new)

    async def name(self, channel: str, seen_in: str) -> str:
        """A channel's name, unless it would give a private one away."""
        if channel in self.joined and (known := self._get(channel)):
            return known.name if known.open_to_all or channel == seen_in else HIDDEN_NAME
        if channel not in self._names:
            try:
                info = (await self._api.call("conversations.info", channel=channel))["channel"]
            except SlackError:
                return HIDDEN_NAME
            self._names[channel] = HIDDEN_NAME if is_private(info) else info["name"]
        return self._names[channel]

    def forget_name(self, channel: str) -> None:
        self._names.pop(channel, None)

    def forget_names(self) -> None:
        self._names.clear()

    @property
    def _space(self) -> str:
        return stored_id(self._installation.team)

    def _get(self, channel: str) -> Channel | None:
        return self._memory.channels.get(stored_id(channel))

    async def _store(self, channel: str) -> None:
        info, stored = self.descriptions.of(channel), self._get(channel)
        # Archiving does not undo the removal of the bot.
        if info and (channel in {*self.joined, *self.unread} or (stored and not _is_sealed(stored))):
            await self._note_archived(channel, archived=bool(info.get("is_archived")))
        members = await self._members(channel) if info.get("is_member", bool(info)) else set()
        inside = self._installation.user in members
        if inside or (channel in self._archived and not is_private(info)):
            members = members or await self._members(channel)
            outsiders = await self._has_outsiders(members - {self._installation.user}, shared=is_shared(info))
            access = Access.PRIVATE if is_private(info) else Access.PUBLIC
            readers = frozenset(map(stored_id, members - {self._installation.user}))
            found = Channel(stored_id(channel), info["name"], self._space, access, readers, outsiders)
        elif frozen := await self._as_archived(channel, stored):
            found = frozen
        else:
            await self._seal_left(channel)
            return
        if found != stored:
            await asyncio.to_thread(self._memory.channels.save, found)
        (self.joined.add if inside else self.joined.discard)(channel)
        self.unread.pop(channel, None)
        self._before_sealing.pop(channel, None)

    async def _members(self, channel: str) -> set[str]:
        try:
            reading = self._api.pages("conversations.members", channel=channel, limit=1000)
            pages = [page["members"] async for page in reading]
        except SlackError as error:
            if error.code not in NOT_OURS:
                raise
            return set()
        self.member_pages[channel] = len(pages)
        return {member for page in pages for member in page}

    async def _has_outsiders(self, members: set[str], *, shared: bool) -> bool:
        await self._people.confirm(members)
        if shared:
            await self._people.enrol(members)
            return True
        return any(one.guest and not one.left for one in (await self._people.meet(members)).values())

    async def _as_archived(self, channel: str, stored: Channel | None) -> Channel | None:
        """A private archive keeps its last readers. Not guests: becoming one can take a channel away."""
        last = self._before_sealing.get(channel, stored)
        if channel not in self._archived or last is None or last.access is not Access.PRIVATE:
            return None
        accounts = await self._people.meet([slack_id(reader) for reader in last.readers])
        return replace(last, readers=frozenset(one.id for one in accounts.values() if not one.guest))

    async def _note_archived(self, channel: str, *, archived: bool) -> None:
        def save() -> None:
            with self._memory.db.transaction():
                self._memory.db.set_setting(_ARCHIVED, json.dumps(sorted(self._archived)))

        if archived != (channel in self._archived):
            self._archived ^= {channel}
            await asyncio.to_thread(save)

    async def _seal(self, channel: str) -> None:
        if (stored := self._get(channel)) and not _is_sealed(stored):
            if stored.access is Access.PRIVATE:
                self._before_sealing[channel] = stored
            await asyncio.to_thread(self._memory.channels.seal, stored.id)

    async def _seal_left(self, channel: str) -> None:
        await self._seal(channel)
        self.joined.discard(channel)
        self.unread.pop(channel, None)


def _is_sealed(channel: Channel) -> bool:
    return channel.access is Access.PRIVATE and not channel.readers and channel.outsiders
