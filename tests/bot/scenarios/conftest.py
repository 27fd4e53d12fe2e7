"""Every scenario runs on both stand-ins, through real SDKs that are aimed at loopback before they start."""

from contextlib import AsyncExitStack

import pytest

from tests.bot.scenarios.discord_driver import DiscordDriver
from tests.bot.scenarios.running import Bot
from tests.bot.scenarios.slack_driver import SlackDriver
from tests.standins.discord import DiscordStandIn
from tests.standins.discord.rates import SPEED
from tests.standins.slack import SlackStandIn


@pytest.fixture
def bot(tmp_path, no_proxy, embedder, monkeypatch):
    monkeypatch.setattr("bot.engine.OnnxEmbedder", lambda name: embedder)
    monkeypatch.setattr("bot.discord.limits.WINDOW_SECONDS", 1 / SPEED)
    return Bot(tmp_path / "data")


@pytest.fixture
async def teams(bot, caplog):
    async with AsyncExitStack() as stack:
        slack = await stack.enter_async_context(SlackStandIn())
        discord = await stack.enter_async_context(DiscordStandIn())
        stack.push_async_callback(bot.stop)
        yield {"slack": lambda: SlackDriver(bot, slack), "discord": lambda: DiscordDriver(bot, discord)}
    assert not slack.pings and not discord.pings
    logged = caplog.get_records("call")
    assert not [
        record.message for record in logged if record.levelname == "ERROR" and record.name.startswith("bot")
    ]


@pytest.fixture(params=["slack", "discord"])
def team(request, teams):
    return teams[request.param]()
