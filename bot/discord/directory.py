"""Keeping the stored channels, and who reads each, in step with Discord.

A channel is stored once it is configured, or the bot is addressed in it. The rest of a server costs nothing.
"""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import replace

import discord

from bot.chat.platform import PlatformError
from bot.config import Settings
from bot.discord.connection import UNKNOWN_CHANNEL, Refusal, refusals
from bot.discord.identity import Identity, remember
from bot.discord.ids import Location, to_id, to_snowflake, to_snowflakes
from bot.discord.readers import Readers, can_post, can_read, can_see
from bot.discord.servers import Servers
from memory.audience import AGE_CHECK, Access, Channel
from memory.store import Memory

PrivateThread = tuple[discord.Thread, frozenset[str]]  # With its members.


class Directory:
    def __init__(
        self, servers: Servers, settings: Settings, memory: Memory, opened: Callable[[str, bool], None]
    ) -> None:
        """`opened` is told of each channel whose history has become readable, and whether it is archived."""
        self._servers, self._settings, self._memory, self._opened = servers, settings, memory, opened
        self._lock = asyncio.Lock()
        self._changed: set[int] = set()
        self._readers: dict[int, Readers] = {}
        self._private_threads: dict[int, PrivateThread | None] = {}  # None where Discord refused.
        self._readable: set[str] = set()
        self._read_only: set[str] = set()

    def is_configured(self, channel_id: int) -> bool:
        return str(channel_id) in self._settings.discord.channels

    def is_read_only(self, channel: str) -> bool:
        return channel in self._read_only

    def start_afresh(self) -> None:
        """After downtime nothing that was known still counts, and every history must be read again."""
        self._private_threads.clear()
        self._readable.clear()
        stored = self._memory.channels.all().values()
        self._changed.update(self._servers.configured, (to_snowflake(one.space) for one in stored))

    def mark_changed(self, server_id: int) -> None:
        self._changed.add(server_id)

    async def settle(self) -> None:
        """Store what has changed. A burst of changes to one server costs one or two passes."""
        async with self._lock:
            while self._changed:
                await self._store_server(self._changed.pop())

    async def refresh(self, channel_ids: Collection[str]) -> None:
        """Ask Discord rather than the gateway's cache, since events can be lost."""
        await self.settle()
        stored = [one for one in map(self._memory.channels.get, channel_ids) if one and _is_live(one)]
        for space in {one.space for one in stored}:
            ids = [one.id for one in stored if one.space == space]
            ids = [*(one.parent for one in stored if one.id in ids and one.parent), *ids]
            server = self._servers.get(to_snowflake(space))
            async with self._lock:
                fetched = await _fetch_channels(server)
                self._readers.pop(to_snowflake(space), None)
                for id_ in map(to_snowflake, dict.fromkeys(ids)):
                    self._private_threads.pop(id_, None)
                    await self._store(server, id_, fetched.get(id_))

    async def locate(self, server: discord.Guild, channel_id: int) -> Location:
        place = server.get_channel_or_thread(channel_id)
        if place is None:
            with refusals():
                place = await server.fetch_channel(channel_id)
        if not isinstance(place, discord.Thread) or place.is_private():
            return Location(channel_id, channel_id)
        in_forum = isinstance(place.parent, discord.ForumChannel)
        return Location(place.parent_id, channel_id, in_forum, place.name if in_forum else "")

    async def track(self, server: discord.Guild, channel_id: int) -> None:
        """Store a channel or private thread now, unless it is already being kept current."""
        if to_id(channel_id) not in self._readable or self._memory.channels.get(to_id(channel_id)) is None:
            async with self._lock:
                self._private_threads.pop(channel_id, None)
                await self._store(server, channel_id, server.get_channel(channel_id))

    async def thread_changed(self, server: discord.Guild, thread: discord.Thread) -> None:
        if thread.is_private() and self._is_tracked(thread.parent_id):
            async with self._lock:
                self._private_threads.pop(thread.id, None)
                await self._store_private_thread(server, thread.id)

    async def erase_channel(self, channel_id: int) -> None:
        await asyncio.to_thread(self._memory.erasure.channel, to_id(channel_id))
        self._private_threads[channel_id] = None
        await asyncio.to_thread(self._memory.channels.seal, to_id(channel_id))

    def messages_by_place(self, channel_id: int) -> dict[int, list[str]]:
        """A channel's stored messages, by the channel or public thread that they lie in."""
        capture, found = self._memory.capture, dict[int, list[str]]()
        for id_ in capture.stored_between(to_id(channel_id), 0, float("inf"), capture.last_seq()):
            if lies_in := to_snowflakes(id_)[0]:
                found.setdefault(lies_in, []).append(id_)
        return found

    def _is_tracked(self, channel_id: int) -> bool:
        return self.is_configured(channel_id) or self._memory.channels.get(to_id(channel_id)) is not None

    async def _store_server(self, server_id: int) -> None:
        self._readers.pop(server_id, None)
        server, everything = self._servers.get(server_id), await asyncio.to_thread(self._memory.channels.all)
        if server:
            identity = Identity(server.me.id, server.self_role.id if server.self_role else None)
            await asyncio.to_thread(remember, self._memory, server_id, identity)
        stored = [one for one in everything.values() if one.space == to_id(server_id)]
        for channel in server.channels if server else ():
            if self._is_tracked(channel.id):
                await self._store(server, channel.id, channel)
        threads = [one for one in server.threads if one.is_private()] if server else []
        others = {one.id for one in threads if self._is_tracked(one.parent_id)}
        others.update(to_snowflake(one.id) for one in stored if _is_live(one))
        for id_ in others:
            if not (server and server.get_channel(id_)):
                await self._store(server, id_, None)

    async def _store(
        self, server: discord.Guild | None, channel_id: int, channel: discord.abc.GuildChannel | None
    ) -> None:
        if server and channel is None:
            await self._store_private_thread(server, channel_id)
        elif (
            server and channel and can_see(channel, own := self._readers_of(server).own_permissions(channel))
        ):
            self._note_postable(
                channel_id, can_post(own, in_thread=isinstance(channel, discord.ForumChannel))
            )
            await asyncio.to_thread(self._save, self._readers_of(server).to_channel(channel))
            self._note_readable(channel_id, can_read(channel, own))
        else:
            await self._seal(channel_id)

    def _readers_of(self, server: discord.Guild) -> Readers:
        if server.id not in self._readers:
            self._readers[server.id] = Readers(server)
        return self._readers[server.id]

    async def _store_private_thread(self, server: discord.Guild, thread_id: int) -> None:
        thread, members = await self._private_thread(server, thread_id) or (None, frozenset())
        if thread and thread.parent and not self._memory.channels.get(to_id(thread.parent_id)):
            await self._store(server, thread.parent_id, thread.parent)
        parent = self._memory.channels.get(to_id(thread.parent_id)) if thread else None
        if thread is None or parent is None or parent.access is not Access.ROLES:
            await self._seal(thread_id)
            return
        readers = members & parent.readers
        outsiders = parent.outsiders and not members - {to_id(server.me.id)} <= readers
        readers |= parent.readers & {AGE_CHECK}
        if thread.parent:
            own = self._readers_of(server).own_permissions(thread.parent)
            self._note_postable(thread_id, can_post(own, in_thread=True))
        channel = Channel(
            to_id(thread_id), thread.name, parent.space, Access.PRIVATE, readers, outsiders, parent.id
        )
        await asyncio.to_thread(self._save, channel)
        self._note_readable(thread_id, parent.id in self._readable, thread.archived)

    async def _private_thread(self, server: discord.Guild, thread_id: int) -> PrivateThread | None:
        """Asking is also how a channel or thread is found to have been deleted unseen."""
        if thread_id not in self._private_threads:
            try:
                self._private_threads[thread_id] = await _fetch_private_thread(server, thread_id)
            except PlatformError as error:
                if isinstance(error, Refusal) and error.code == UNKNOWN_CHANNEL:
                    await self.erase_channel(thread_id)
                elif error.lasting:
                    self._private_threads[thread_id] = None
        return self._private_threads.get(thread_id)

    async def _seal(self, channel_id: int) -> None:
        self._note_readable(channel_id, False)
        stored = self._memory.channels.get(to_id(channel_id))
        if stored and stored.parent:  # It keeps its parent, so that purging the parent still reaches it.
            await asyncio.to_thread(self._save, replace(stored, readers=frozenset()))
        elif stored and stored.readers:
            await asyncio.to_thread(self._memory.channels.seal, stored.id)

    def _save(self, channel: Channel) -> None:
        if channel != self._memory.channels.get(channel.id):
            self._memory.channels.save(channel)

    def _note_postable(self, channel_id: int, postable: bool) -> None:
        id_ = to_id(channel_id)
        if not postable:
            self._read_only.add(id_)
        elif id_ in self._read_only:
            self._read_only.discard(id_)
            self._readable.discard(id_)  # So that it is opened again, with its notice.

    def _note_readable(self, channel_id: int, readable: bool, archived: bool = False) -> None:
        id_ = to_id(channel_id)
        if not readable:
            self._readable.discard(id_)
        elif id_ not in self._readable:
            self._readable.add(id_)
            self._opened(id_, archived)


def _is_live(channel: Channel) -> bool:
    """Whether it was stored from Discord. An import of a channel that has since gone is left alone."""
    sealed = channel.outsiders and not channel.readers
    return bool(to_snowflake(channel.id) and (channel.access is Access.ROLES or channel.parent or sealed))


async def _fetch_channels(server: discord.Guild | None) -> dict[int, discord.abc.GuildChannel]:
    with refusals():
        return {channel.id: channel for channel in await server.fetch_channels()} if server else {}


async def _fetch_private_thread(server: discord.Guild, thread_id: int) -> PrivateThread | None:
    """`Thread.permissions_for` ignores who is in a thread, so its members are fetched."""
    with refusals():
        thread = await server.fetch_channel(thread_id)
        if not (isinstance(thread, discord.Thread) and thread.is_private()):
            return None
        return thread, frozenset(to_id(member.id) for member in await thread.fetch_members())
