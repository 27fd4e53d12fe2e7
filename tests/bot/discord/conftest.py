"""The real adapter and SDK, on a loopback Discord that holds one small server."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from bot.chat.assistant import Assistant
from bot.config import Secrets, Settings
from bot.discord import DiscordPlatform
from bot.engine import Engine
from tests.standins.discord import DiscordStandIn
from tests.standins.discord.rates import SPEED


class Team:
    def __init__(self, discord, engine):
        self.discord, self.engine, self.memory = discord, engine, engine.memory
        self.settings = engine.settings
        self.guild = discord.add_guild()
        self.settings.discord.servers.append(str(self.guild.id))
        self.general = self.add_channel("general")
        self.ines, self.kofi = (discord.add_member(self.guild, name) for name in ("Ines", "Kofi"))

    def add_channel(self, name, **options):
        channel = self.discord.add_channel(self.guild, name, **options)
        self.settings.discord.channels.append(str(channel.id))
        return channel

    def build(self, token=None):
        self.assistant = Assistant(self.engine)
        self.platform = DiscordPlatform(
            self.assistant, Secrets(discord_token=token or self.discord.token), 0.05
        )
        self.assistant.platforms["discord"] = self.platform
        return self.platform

    @asynccontextmanager
    async def running(self):
        task = asyncio.create_task(self.build().run())
        try:
            await self.discord.until(lambda: task.done() or self.platform.ready.is_set())
            assert not task.done(), task.exception()
            await self.settle()
            yield
        finally:
            await self.assistant.close()
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
            await self.assistant.close()
            self.discord.gateway.session_id = None

    async def settle(self):
        await self.discord.delivered()
        await self.assistant.idle()

    async def ask(self, user, channel, question, **options):
        asked = self.discord.say(user, channel, f"{self.discord.bot.mention} {question}", **options)
        await self.settle()
        return self.replies_to(asked)

    async def command(self, user, channel, line, **options):
        interaction = await self.discord.command(user, channel, f"sayso {line}", **options)
        await self.settle()
        return await interaction.reply()

    def replies_to(self, message):
        return [sent for sent in self.discord.sent if sent.reply_to is message]

    def stored(self, column="text"):
        """In the order said. Times cannot give it, as many messages share a millisecond here."""
        rows = self.memory.db.rows(f"SELECT id, {column} FROM messages")
        return [value for _, value in sorted(rows, key=lambda row: int(row[0].split(":")[-1]))]

    def channel(self, channel):
        return self.memory.channels.get(id_of(channel))

    def usable_in(self, channel):
        return self.memory.channel_audience(id_of(channel)).channels

    def readable_by(self, user):
        return self.memory.private_audience([id_of(user)]).channels


def id_of(thing):
    return f"discord:{thing.channel.id}:{thing.id}" if hasattr(thing, "channel") else f"discord:{thing.id}"


@pytest.fixture
async def team(tmp_path, no_proxy, embedder, monkeypatch, caplog):
    monkeypatch.setattr("bot.engine.OnnxEmbedder", lambda name: embedder)
    monkeypatch.setattr("bot.discord.limits.WINDOW_SECONDS", 1 / SPEED)
    settings = Settings(data=tmp_path / "data", answers={"worded": False}, discord={})
    with Engine(settings) as engine:
        async with DiscordStandIn() as discord:
            yield Team(discord, engine)
    assert not [record.message for record in caplog.get_records("call") if record.levelname == "ERROR"]
