"""`Platform` on discord.py."""

import asyncio
from collections.abc import AsyncIterator, Collection
from dataclasses import replace
from typing import Any

import discord

from bot.chat.assistant import Assistant
from bot.chat.platform import HistoryPage, Place, PlatformError, Rights
from bot.chat.view import View
from bot.config import Secrets
from bot.discord import connection, rendering
from bot.discord.commands import application_command, menu_commands
from bot.discord.connection import Refusal, refusals
from bot.discord.directory import Directory
from bot.discord.events import Events
from bot.discord.history import Scan
from bot.discord.ids import NAME, to_id, to_snowflake, to_snowflakes
from bot.discord.interactions import Interactions
from bot.discord.messages import Translator
from bot.discord.reactions import Reactions
from bot.discord.servers import Servers
from memory.errors import SaysoError

TYPING_SECONDS = 8  # Discord shows it for 10.
LAYOUT = ":layout:"  # In the reference of a reply that can be edited only into another layout.


class DiscordPlatform:
    name = NAME
    whispers_in_channels = False

    def __init__(self, assistant: Assistant, secrets: Secrets, guild_ready_timeout: float = 2.0) -> None:
        settings, memory = assistant.engine.settings, assistant.memory
        if not settings.discord.servers:
            raise SaysoError(connection.NO_SERVERS)
        self.ready = asyncio.Event()  # Set while connected, with commands, members and channels in step.
        self._assistant, self._memory, self._secrets = assistant, memory, secrets
        client = self._client = connection.new_client(guild_ready_timeout)
        servers = self._servers = Servers(client, settings, memory)
        directory = self._directory = Directory(servers, settings, memory, self._catch_up)
        self._translator, self._renderer = Translator(client, servers, settings, memory), rendering.Renderer()
        self._reactions = Reactions(client, servers, memory)
        interactions = Interactions(assistant, servers, directory, self._renderer, self.ready)
        self._events = Events(
            client, assistant, servers, directory, self._translator, self._reactions, self.ready
        )
        self._events.subscribe(interactions.handle)

    async def run(self) -> None:
        async with self._client as client:
            await connection.sign_in(client, self._secrets)
            commands: list[Any] = [application_command(), *menu_commands()]
            with refusals():
                await client.http.bulk_upsert_global_commands(client.application_id or 0, commands)
            await connection.stay_connected(client)

    async def connected(self) -> bool:
        return (self.ready.is_set() or self._events.resuming) and not self._client.is_closed()

    def fits(self, view: View) -> bool:
        return rendering.fits(view)

    def may_post(self, channel: str) -> bool:
        return not self._directory.is_read_only(channel)

    async def post(self, place: Place, view: View) -> str:
        lies_in, question = to_snowflakes(place.address)
        target = self._client.get_partial_messageable(lies_in or self._noticeboard(place.channel))
        content = self._renderer.to_message(view, as_layout=bool(view.line_buttons))
        reply = discord.MessageReference(message_id=question, channel_id=lies_in, fail_if_not_exists=False)
        try:
            with refusals():
                sent = (
                    await target.send(reference=reply, **content)
                    if question
                    else await target.send(**content)
                )
        except Refusal as refusal:
            if refusal.code != connection.REPLY_NEEDS_HISTORY:
                raise
            with refusals():
                sent = await target.send(**content)
        return f"{place.channel}{LAYOUT if view.line_buttons else ':'}{target.id}:{sent.id}"

    async def edit(self, reference: str, view: View) -> None:
        with refusals():
            await self._posted(reference).edit(
                **self._renderer.to_message(view, as_layout=LAYOUT in reference)
            )

    async def delete(self, reference: str) -> None:
        with refusals():
            await self._posted(reference).delete()

    async def show_working(self, place: Place, on: bool) -> float:
        if on:  # It cannot be cleared, and lapses by itself.
            with refusals():
                await self._client.get_partial_messageable(to_snowflakes(place.address)[0]).typing()
        return TYPING_SECONDS

    async def direct_place(self, account: str) -> Place:
        with refusals():
            direct = await self._client.create_dm(discord.Object(to_snowflake(account)))
        return Place(to_id(direct.id), direct=True)

    async def whisper(self, place: Place, account: str, view: View) -> None:
        if channel := self._memory.channels.get(place.channel):
            view = replace(view, title=f"In #{channel.name}: {view.title}".removesuffix(": "))
        await self.post(await self.direct_place(account), view)

    async def rights(self, account: str, channel: str) -> Rights:
        """Those held in the channel's server, or in any configured one for a direct message."""
        stored, user = self._memory.channels.get(channel), to_snowflake(account)
        servers = [one.id for one in self._servers.present if one.get_member(user)]
        members = [
            await connection.fetch_member(self._client, server, user)
            for server in ([to_snowflake(stored.space)] if stored else servers)
        ]
        return Rights(
            any(member.guild_permissions.administrator for member in members),
            frozenset(
                key for member in members for role in member.roles for key in (role.name, str(role.id))
            ),
        )

    async def refresh(self, channels: Collection[str], viewer: str | None = None) -> None:
        await self.ready.wait()  # While disconnected, who holds which role is unknown.
        await self._directory.refresh(channels)

    def listens_by_default(self, channel: str) -> bool:
        stored = self._memory.channels.get(channel)
        ids = (channel, stored.parent or "") if stored else (channel,)
        return any(self._directory.is_configured(to_snowflake(id_)) for id_ in ids)

    async def history(
        self, channel: str, state: dict[str, Any], scanned_until: float | None
    ) -> AsyncIterator[HistoryPage]:
        await self.ready.wait()
        stored = self._memory.channels.get(channel)
        server = self._servers.get(to_snowflake(stored.space)) if stored else None
        if stored is None or server is None:
            raise PlatformError("The bot is not in that channel's server.")
        ids = to_snowflake(channel), to_snowflake(stored.parent or "")
        scan = Scan(
            self._client, self._directory, self._translator, self._reactions, server, *ids, scanned_until
        )
        async for page in scan.pages(state):
            yield page

    def _catch_up(self, channel: str, archived: bool) -> None:
        if archived:  # Announcing the bot there would reopen the thread.
            self._assistant.spawn(self._assistant.backfill.scan(self, channel))
        else:
            self._assistant.catch_up(channel)

    def _noticeboard(self, channel: str) -> int:
        """Where to speak to a whole channel. A forum holds only posts, so its newest open one stands in."""
        forum = self._client.get_channel(to_snowflake(channel))
        if not isinstance(forum, discord.ForumChannel):
            return to_snowflake(channel)
        if not forum.threads:
            raise PlatformError(f"The forum {channel} has no open post to speak in yet.", lasting=False)
        return max(post.id for post in forum.threads)

    def _posted(self, reference: str) -> discord.PartialMessage:
        lies_in, message = map(int, reference.split(":")[-2:])
        return self._client.get_partial_messageable(lies_in).get_partial_message(message)
