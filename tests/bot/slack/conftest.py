"""The adapter, running against the stand-in with exactly the manifest's scopes and events."""

import asyncio
from contextlib import suppress

import pytest

from bot.chat.assistant import Assistant
from bot.chat.commands.dispatch import FAILED
from bot.config import Secrets, Settings
from bot.engine import Engine
from bot.slack import SlackPlatform
from bot.slack.setup import EVENTS, SCOPES
from tests.standins.slack import SlackStandIn


def id_of(thing):
    return f"slack:{thing.channel.id}:{thing.ts}" if hasattr(thing, "ts") else f"slack:{thing.id}"


class Bot:
    def __init__(self, slack, engine, secrets):
        self.slack, self.engine, self.memory, self.secrets = slack, engine, engine.memory, secrets
        self.running = None

    def launch(self):
        self.assistant = Assistant(self.engine)
        self.platform = SlackPlatform(self.assistant, self.secrets, self.slack.clock)
        self.assistant.platforms["slack"] = self.platform
        self.running = asyncio.create_task(self.platform.run())

    async def start(self):
        self.launch()
        await self.settle()

    async def settle(self):
        await self.slack.until(lambda: self.platform.ready.is_set() or self.running.done())
        if self.running.done():
            self.running.result()
        await self.assistant.idle()

    async def reconnect(self):
        self.platform.ready.clear()
        await self.slack.ask_to_reconnect()
        await self.settle()

    async def recover(self):
        """Reconnect after an outage."""
        self.platform.ready.clear()
        await self.slack.drop_socket()
        await self.settle()

    async def stop(self):
        if self.running and not self.running.done():
            await self.assistant.close()
            self.running.cancel()
            with suppress(asyncio.CancelledError):
                await self.running

    async def ask(self, user, channel, question):
        asked = await self.slack.say(user, channel, f"{self.slack.bot.mention} {question}")
        await self.assistant.idle()
        assert FAILED.lines[0].spans[0].text not in self.slack.sent_text  # A crash would pass any leak check.
        return self.slack.replies_to(asked)

    async def replies(self, interaction):
        ack = await interaction
        await self.assistant.idle()
        return ack.replies

    def texts(self):
        return self.memory.db.column("SELECT text FROM messages WHERE purpose = 'chat' ORDER BY ts")

    def column(self, name, message):
        return self.memory.db.value(f"SELECT {name} FROM messages WHERE id = ?", id_of(message))

    def reactions(self):
        return self.memory.db.rows("SELECT account, emoji FROM reactions ORDER BY emoji")

    def channel(self, channel):
        return self.memory.channels.get(id_of(channel))


@pytest.fixture
async def slack(no_proxy):
    async with SlackStandIn(scopes=SCOPES, events=EVENTS) as standin:
        yield standin


@pytest.fixture
def ana(slack):
    return slack.add_user("ana")


@pytest.fixture
def bob(slack):
    return slack.add_user("bob")


@pytest.fixture
def general(slack, ana, bob):
    return slack.add_channel("general", members=[ana, bob])


@pytest.fixture
def settings(slack, tmp_path):
    return Settings(data=tmp_path / "data", slack={"api_url": slack.api_url}, answers={"worded": False})


@pytest.fixture
def secrets(slack):
    return Secrets(slack_bot_token=slack.bot_token, slack_app_token=slack.app_token)


@pytest.fixture
async def stopped(slack, settings, secrets, embedder, monkeypatch):
    monkeypatch.setattr("bot.engine.OnnxEmbedder", lambda name: embedder)
    with Engine(settings) as engine:
        bot = Bot(slack, engine, secrets)
        yield bot
        await bot.stop()


@pytest.fixture
async def bot(stopped, general):
    await stopped.start()
    return stopped
