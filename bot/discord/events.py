"""Gateway events, as calls on the assistant. Only raw events cover messages that are not cached."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine
from typing import Any

import discord

from bot.chat.assistant import Assistant
from bot.discord.connection import refusals
from bot.discord.directory import Directory
from bot.discord.ids import Location, to_id
from bot.discord.messages import Translator, to_emoji
from bot.discord.reactions import Reactions
from bot.discord.servers import Servers, User

logger = logging.getLogger(__name__)

RESUME_SECONDS = 20

Handler = Callable[..., Coroutine[Any, Any, None]]


class Events:
    def __init__(
        self,
        client: discord.Client,
        assistant: Assistant,
        servers: Servers,
        directory: Directory,
        translator: Translator,
        reactions: Reactions,
        ready: asyncio.Event,
    ) -> None:
        self._assistant, self._memory, self._ready = assistant, assistant.memory, ready
        self._servers, self._directory, self._translator = servers, directory, translator
        self._reactions = reactions
        self._turn = asyncio.Lock()  # First come, first served: a reaction must not overtake its message.
        self._client, self._synced = client, False
        self._resumes_by = 0.0

    @property
    def resuming(self) -> bool:
        """Whether the connection dropped just now, and Discord will replay all that happens meanwhile."""
        return self._synced and self._session is not None and time.monotonic() < self._resumes_by

    @property
    def _session(self) -> str | None:
        return self._client.ws.session_id if self._client.ws else None

    def subscribe(self, interaction: Handler) -> None:
        at_once: dict[str, Handler] = {
            "connect": self._connected,
            "ready": self._session_ready,
            "disconnect": self._disconnected,
            "resumed": self._resumed,
            "guild_available": self._server_available,
            "interaction": interaction,
        }
        in_turn: dict[str, Handler] = {
            "message": self._message,
            "raw_message_edit": lambda event: self._message(event.message, is_edit=True),
            "raw_message_delete": lambda event: self._deleted(event, {event.message_id}),
            "raw_bulk_message_delete": lambda event: self._deleted(event, event.message_ids),
            "raw_reaction_add": self._reacted,
            "raw_reaction_remove": self._unreacted,
            **dict.fromkeys(("raw_reaction_clear", "raw_reaction_clear_emoji"), self._reactions_cleared),
            "raw_poll_vote_add": self._voted,
            "raw_poll_vote_remove": self._unvoted,
            "guild_join": self._server_joined,
            "guild_remove": self._server_left,
            "guild_update": lambda _, server: self._changed(server),
            "guild_channel_delete": self._channel_deleted,
            **dict.fromkeys(
                ("guild_channel_create", "guild_channel_update", "guild_role_create", "guild_role_update"),
                lambda subject, *_: self._changed(subject.guild),
            ),
            "guild_role_delete": lambda role: self._changed(role.guild),
            "member_join": self._member_came_or_went,
            "member_remove": self._member_came_or_went,
            "member_update": self._member_updated,
            "user_update": lambda _, user: self._renamed(user),
            **dict.fromkeys(("thread_create", "thread_join", "thread_remove"), self._thread_changed),
            "thread_update": self._thread_updated,
            "thread_member_join": lambda member: self._thread_changed(member.thread),
            "raw_thread_member_remove": self._thread_member_removed,
            "raw_thread_delete": self._thread_deleted,
        }
        for name, handler in (at_once | in_turn).items():
            setattr(self._client, f"on_{name}", self._listener(handler, waits=name in in_turn))

    def _listener(self, handler: Handler, *, waits: bool) -> Handler:
        async def in_turn(*arguments: Any) -> None:
            async with self._turn:
                await self._ready.wait()
                await handler(*arguments)

        async def listener(*arguments: Any) -> None:
            # The assistant logs a failure without its text, and ends the work when it closes.
            self._assistant.spawn((in_turn if waits else handler)(*arguments))

        return listener

    async def _connected(self) -> None:
        self._synced = False
        self._ready.clear()

    async def _disconnected(self) -> None:
        if self._ready.is_set():
            self._resumes_by = time.monotonic() + RESUME_SECONDS
        self._ready.clear()

    async def _resumed(self) -> None:
        if self._synced:
            self._ready.set()

    async def _session_ready(self) -> None:
        """A new session replays nothing that was missed, so everything is read again."""
        session = self._session
        try:
            for server_id in self._servers.configured:
                if server := self._client.get_guild(server_id):
                    await self._admit(server)
                else:
                    self._warn_of_absence(server_id)
            await self._servers.mark_departures()
        finally:
            if session == self._session:  # Otherwise it has ended, and the next will do all this again.
                await self._open(session)

    async def _open(self, session: str | None) -> None:
        self._directory.start_afresh()
        try:
            await self._directory.settle()
        finally:
            if session == self._session:
                self._synced = True
                self._ready.set()
        logger.info(
            "Connected to Discord. Servers that the bot works in: %d. It listens in discord.channels, "
            "and where an admin has run /sayso channel on.",
            len(self._servers.present),
        )

    async def _admit(self, server: discord.Guild) -> None:
        if server.id in self._servers.configured and not server.unavailable:
            await self._servers.admit(server)

    async def _server_available(self, server: discord.Guild) -> None:
        if self._synced:  # The end of an outage. Otherwise the session is about to be ready.
            await self._server_joined(server)

    async def _server_joined(self, server: discord.Guild) -> None:
        if server.id in self._servers.configured:
            await self._session_ready()

    async def _server_left(self, server: discord.Guild) -> None:
        if server.id in self._servers.configured:
            self._warn_of_absence(server.id)
            await self._changed(server)

    def _warn_of_absence(self, server_id: int) -> None:
        logger.warning(
            "The bot is not in the Discord server %s, so it stores and shows nothing from there. "
            "`sayso doctor` gives the invite link. "
            "To erase its messages and records, run `sayso purge %s`.",
            *(server_id, to_id(server_id)),
        )

    async def _changed(self, server: discord.Guild) -> None:
        if server.id in self._servers.configured:
            self._directory.mark_changed(server.id)
            self._assistant.spawn(self._directory.settle())

    async def _message(self, message: discord.Message, *, is_edit: bool = False) -> None:
        server = self._servers.get(message.guild.id if message.guild else None)
        if server:
            at = await self._directory.locate(server, message.channel.id)
        elif isinstance(message.channel, discord.DMChannel) and self._servers.member(message.author.id):
            at = Location(message.channel.id, message.channel.id)
        else:
            return
        heard = await self._translator.to_heard(message, server, at)
        if heard is None:
            return
        if server and (heard.question is not None or self._directory.is_configured(at.channel)):
            await self._directory.track(server, at.channel)
        if server is None or self._memory.channels.get(heard.place.channel):
            await self._assistant.hear(heard, is_edit=is_edit)
        if message.poll and self._assistant.listens(heard.place.channel):
            self._reactions.remember_poll(message)
            if is_edit:  # It has closed. If that counted as an edit, its votes went with the old text.
                await self._reactions.read_again(at.lies_in, message.id)

    async def _deleted(self, event: discord.RawMessageDeleteEvent, ids: set[int]) -> None:
        if event.guild_id is None or event.guild_id in self._servers.configured:
            await self._assistant.erase([to_id(event.channel_id, id_) for id_ in ids])

    async def _listens(self, server_id: int | None, lies_in: int) -> bool:
        if (server := self._servers.get(server_id)) is None:
            return False
        at = await self._directory.locate(server, lies_in)
        return self._assistant.listens(to_id(at.channel))

    async def _reacted(self, event: discord.RawReactionActionEvent) -> None:
        if not (event.member and event.member.bot) and await self._listens(event.guild_id, event.channel_id):
            message, emoji = to_id(event.channel_id, event.message_id), to_emoji(event.emoji)
            await asyncio.to_thread(self._memory.capture.react, message, to_id(event.user_id), emoji)

    async def _unreacted(self, event: discord.RawReactionActionEvent) -> None:
        if event.guild_id in self._servers.configured:
            await self._reactions.withdraw(event)

    async def _reactions_cleared(
        self, event: discord.RawReactionClearEvent | discord.RawReactionClearEmojiEvent
    ) -> None:
        """Votes and other skin tones stay on Discord, but are stored like what went, so it is asked."""
        if event.guild_id not in self._servers.configured:
            return
        listens = await self._listens(event.guild_id, event.channel_id)
        if not (listens and await self._reactions.read_again(event.channel_id, event.message_id)):
            emoji = None if isinstance(event, discord.RawReactionClearEvent) else to_emoji(event.emoji)
            message = to_id(event.channel_id, event.message_id)
            await asyncio.to_thread(self._memory.capture.unreact, message, None, emoji)

    async def _voted(self, vote: discord.RawPollVoteActionEvent) -> None:
        if await self._listens(vote.guild_id, vote.channel_id) and (
            answer := await self._reactions.answer_of(vote)
        ):
            message = to_id(vote.channel_id, vote.message_id)
            await asyncio.to_thread(self._memory.capture.react, message, to_id(vote.user_id), answer)

    async def _unvoted(self, vote: discord.RawPollVoteActionEvent) -> None:
        if vote.guild_id in self._servers.configured:
            # With the answer unknown, all of theirs go: a withdrawn vote must not be counted.
            message, answer = to_id(vote.channel_id, vote.message_id), await self._reactions.answer_of(vote)
            await asyncio.to_thread(self._memory.capture.unreact, message, to_id(vote.user_id), answer)

    async def _channel_deleted(self, channel: discord.abc.GuildChannel) -> None:
        if channel.guild.id in self._servers.configured:
            await self._directory.erase_channel(channel.id)
            await self._changed(channel.guild)

    async def _member_came_or_went(self, member: discord.Member) -> None:
        if member.guild.id in self._servers.configured:
            if not member.bot:
                await self._servers.see([member])
            await self._changed(member.guild)

    async def _member_updated(self, before: discord.Member, after: discord.Member) -> None:
        await self._renamed(after)
        if (before.roles, before.flags.guest) != (after.roles, after.flags.guest):
            await self._changed(after.guild)

    async def _renamed(self, user: User) -> None:
        if not user.bot and self._servers.member(user.id):
            await self._servers.see([user])

    async def _thread_changed(self, thread: discord.Thread) -> None:
        if server := self._servers.get(thread.guild.id):
            await self._directory.thread_changed(server, thread)

    async def _thread_updated(self, before: discord.Thread, thread: discord.Thread) -> None:
        await self._thread_changed(thread)
        is_post = isinstance(thread.parent, discord.ForumChannel)
        if is_post and before.name != thread.name and self._reactions.is_stored(thread.id, thread.id):
            with refusals():
                opener = await thread.fetch_message(thread.id)
            await self._message(opener, is_edit=True)

    async def _thread_member_removed(self, event: discord.RawThreadMembersUpdate) -> None:
        server = self._servers.get(event.guild_id)
        if server and (thread := server.get_thread(event.thread_id)):
            await self._thread_changed(thread)

    async def _thread_deleted(self, event: discord.RawThreadDeleteEvent) -> None:
        if event.guild_id not in self._servers.configured:
            return
        if event.thread_type is discord.ChannelType.private_thread:
            await self._directory.erase_channel(event.thread_id)
        else:  # By where they lie: replies to its starter are stored in the same thread, and still exist.
            stored = await asyncio.to_thread(self._directory.messages_by_place, event.parent_id)
            await self._assistant.erase(stored.get(event.thread_id, []))
