"""Discord's rate limits in a large server: the calls that a start, a resumed connection and questions cost.

python -m benchmarks.discord_limits [--users 5000] [--channels 500] [--questions 30]

The real adapter and SDK run against the stand-in, which refuses any call over its limit. The SDK keeps its
own time, so this runs in real time. No language model runs.
"""

import argparse
import asyncio
import os
import random
import re
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp

from bot.chat.assistant import Assistant
from bot.config import Secrets, Settings
from bot.discord import DiscordPlatform
from bot.engine import Engine
from bot.service.monitoring import Monitor
from memory.query.answer import NOTHING_FOUND
from tests.ports import free_port
from tests.standins.discord import Channel, DiscordStandIn
from tests.standins.slack import PROXY_VARIABLES

SECONDS_BETWEEN_QUESTIONS = 2
HIDE_EVERY = 5  # Before so many questions, one of them loses its source with no event sent.
PATIENCE = 1800
ITEMS = ("travel", "training", "laptop", "catering", "furniture", "printing", "software", "parking")


class Server:
    """A quarter of its channels are private, and each holds one fact."""

    def __init__(self, discord: DiscordStandIn, users: int, channels: int) -> None:
        self.discord, self.chance, self.guild = discord, random.Random(0), discord.add_guild()
        self.people = discord.add_members(self.guild, users - 1)
        self.subjects: dict[Channel, str] = {}
        for number in range(channels):
            few = self.chance.sample(self.people, 20)
            only = [discord.bot, *few] if number % 4 == 0 else None
            room = discord.add_channel(self.guild, f"office-{number}", only=only)
            self.subjects[room] = f"{ITEMS[number % len(ITEMS)]} budget of office {100 + number}"
            discord.say(
                few[0], room, f"The {self.subjects[room]} is {self.chance.randint(11, 99)},000 euros."
            )

    def print_calls(self, heading: str) -> None:
        calls, refused = self.discord.calls, self.discord.rates.refused
        print(f"{heading}: {len(calls):,} calls, {len(refused)} refused", flush=True)
        for route, count in Counter(call.route for call in calls).most_common():
            print(f"  {count:5,} {route}")
        calls.clear()
        refused.clear()


async def resume(server: Server, assistant: Assistant) -> None:
    discord, health = server.discord, Counter[int]()
    url = f"http://127.0.0.1:{assistant.engine.settings.monitoring.port}/health"
    room, before = list(server.subjects)[1], assistant.memory.capture.last_seq()
    async with Monitor(assistant).listening():
        resuming = asyncio.create_task(
            discord.resume(lambda: discord.say(server.people[0], room, "Back soon"))
        )
        while not resuming.done():
            async with aiohttp.request("GET", url) as answer:
                health[answer.status] += 1
        await resuming
    await assistant.idle()
    server.print_calls("Resumed connection")
    print(f"  /health passed {health[200]} of {health.total()} times meanwhile")
    print(f"  Stored {assistant.memory.capture.last_seq() - before} of the 1 message sent meanwhile")


async def ask(server: Server, assistant: Assistant, count: int) -> None:
    discord, questions = server.discord, []
    rooms = server.chance.sample([room for room in server.subjects if not room.overwrites], count + 1)
    here = rooms.pop()
    for number, source in enumerate(rooms):
        if number % HIDE_EVERY == 0:
            with discord.offline():
                discord.set_overwrite(source, server.people[-1], view_channel=False)
        question = f"{discord.bot.mention} what is the {server.subjects[source]}?"
        hidden = {str(room.id) for room in server.subjects if room.overwrites}
        questions.append((discord.say(server.people[number], here, question), str(source.id), hidden))
        await asyncio.sleep(SECONDS_BETWEEN_QUESTIONS)
    await assistant.idle()
    server.print_calls(f"{count} questions, at {60 // SECONDS_BETWEEN_QUESTIONS} a minute")
    counts = Counter[str]()
    for asked, source_id, hidden in questions:
        text = " ".join(sent.text for sent in discord.sent if sent.reply_to is asked)
        cited = set(re.findall(r"/channels/\d+/(\d+)/", text))
        counts["Got a reply"] += bool(text)
        counts["Were told that nothing was found"] += NOTHING_FOUND in text
        counts["Had lost their source unannounced"] += source_id in hidden
        counts["Cited the source that was asked for"] += source_id in cited
        counts["Cited a channel outside their audience"] += bool(cited & hidden)
    for what, number in counts.items():
        print(f"  {what}: {number}")


async def run(data: Path, users: int, channels: int, questions: int) -> None:
    async with DiscordStandIn() as discord:
        discord.rates.speed = 1
        server = Server(discord, users, channels)
        where = {"servers": [str(server.guild.id)], "channels": [str(room.id) for room in server.subjects]}
        settings = Settings(
            data=data, discord=where, answers={"worded": False}, monitoring={"port": free_port()}
        )
        with Engine(settings) as engine:
            assistant = Assistant(engine)
            platform = DiscordPlatform(assistant, Secrets(discord_token=discord.token))
            assistant.platforms["discord"] = platform
            running = asyncio.create_task(platform.run())
            try:
                await discord.until(
                    lambda: running.result() if running.done() else platform.ready.is_set(), PATIENCE
                )
                await assistant.idle()
                server.print_calls("First start, with every history read")
                await asyncio.to_thread(engine.memory.indexing.catch_up)
                await resume(server, assistant)
                await ask(server, assistant, questions)
            finally:
                running.cancel()
                await asyncio.gather(running, assistant.close(), return_exceptions=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("--users", 5000), ("--channels", 500), ("--questions", 30)):
        parser.add_argument(name, type=int, default=default)
    for name in PROXY_VARIABLES:
        os.environ.pop(name, None)
    with TemporaryDirectory() as data:
        asyncio.run(run(Path(data), **vars(parser.parse_args())))


if __name__ == "__main__":
    main()
