"""Live capture: a real `sayso serve` hears a flood from the Slack stand-in while its models are busy.

python -m benchmarks.capture_speed LOAD.jsonl.gz [--model M] [--threads N] [--rate 500] [--seconds 60]

Messages go out on schedule whether or not earlier ones were acknowledged, and each is timed from when it was
due. The stand-in shares the machine. The server is killed, not stopped, before losses are counted.
The model sits no exam, and is trusted with nothing. Linux only.
"""

import argparse
import asyncio
import gzip
import html
import json
import os
import signal
import sqlite3
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from bot.slack.ids import stored_id
from tests.standins.slack import PROXY_VARIABLES, NoAckError, SlackStandIn

CHANNELS, PEOPLE = 20, 5
BURST = 25  # Consecutive messages share a channel.
SLACK_ALLOWS = 3
WARM_UP = CHANNELS * BURST  # These set the Writer to work, and get everyone's one-off notices sent.
PATIENCE = 600
WRITTEN, UNEMBEDDED = "messages WHERE NOT waiting", "messages WHERE NOT embedded AND purpose = 'chat'"
Say = Callable[[int], Awaitable[str]]


@dataclass
class Server:
    process: asyncio.subprocess.Process
    folder: Path

    def column(self, sql: str) -> list[str | float | None]:
        with closing(sqlite3.connect(self.folder / "data" / "sayso.db")) as db:
            return [row[0] for row in db.execute(sql)]

    def count(self, rows: str) -> int:
        return int(self.column(f"SELECT count(*) FROM {rows}")[0] or 0)

    def loop_seconds(self) -> float:
        """The CPU time of the thread that runs the event loop."""
        pid = self.process.pid
        stat = Path(f"/proc/{pid}/task/{pid}/stat").read_text()
        return sum(map(int, stat.rpartition(")")[2].split()[11:13])) / os.sysconf("SC_CLK_TCK")

    async def until(self, done: Callable[[], object]) -> None:
        async with asyncio.timeout(PATIENCE):
            while not done():
                if self.process.returncode is not None:
                    sys.exit("`sayso serve` ended.")
                await asyncio.sleep(0.25)


@asynccontextmanager
async def serving(slack: SlackStandIn, folder: Path, model: str, threads: int) -> AsyncIterator[Server]:
    config = folder / "sayso.toml"
    config.write_text(
        f"models.threads = {threads}\nmodels.trust = []\n"
        f'writer.quiet_seconds = 1\nslack.api_url = "{slack.api_url}"\n'
    )
    unwanted = (*PROXY_VARIABLES, "DISCORD_TOKEN")
    environment = {name: value for name, value in os.environ.items() if name not in unwanted}
    environment |= {"SLACK_BOT_TOKEN": slack.bot_token, "SLACK_APP_TOKEN": slack.app_token}
    options = ("--config", config, "--data", folder / "data", "--model", model)
    # Linux shares the cores out by session, and the stand-in's work must not come out of the server's share.
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "bot", *options, "serve", env=environment, start_new_session=True
    )
    try:
        yield Server(process, folder)
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()


def speaker(slack: SlackStandIn, texts: Iterator[str]) -> Say:
    people = [slack.add_user(f"member{number}") for number in range(PEOPLE)]
    channels = [slack.add_channel(f"load{number}", members=people) for number in range(CHANNELS)]

    async def say(number: int) -> str:
        text = html.escape(next(texts), quote=False)
        said = await slack.say(people[number % PEOPLE], channels[number // BURST % CHANNELS], text)
        if not said.acks:
            raise ConnectionError("No socket was open.")
        return stored_id(said.channel.id, said.ts)

    return say


async def flood(say: Say, rate: int, seconds: int) -> dict[str, float]:
    """The id of each acknowledged message, and how long after it was due that happened."""
    acknowledged = {}

    async def send(number: int, due: float) -> None:
        with suppress(NoAckError, ConnectionError):
            id_ = await say(number)
            acknowledged[id_] = time.monotonic() - due

    started = time.monotonic()
    async with asyncio.TaskGroup() as sending:
        for number in range(rate * seconds):
            due = started + number / rate
            if due > time.monotonic():
                await asyncio.sleep(due - time.monotonic())
            sending.create_task(send(number, due))
    return acknowledged


def print_times(acknowledged: dict[str, float], sent: int, rate: int, took: float) -> None:
    times = np.array(list(acknowledged.values()))
    median, slow, slowest = 1000 * np.percentile(times, [50, 99, 100])
    print(f"{sent:,} messages at {rate} a second; {len(times):,} acknowledged in {took:.1f} s")
    print(
        f"Acknowledgement: median {median:.0f} ms, 99th percentile {slow:.0f} ms, slowest {slowest:.0f} ms; "
        f"{sent - (times <= SLACK_ALLOWS).sum():,} not within {SLACK_ALLOWS} s",
        flush=True,
    )


async def warm_up(slack: SlackStandIn, server: Server, say: Say) -> None:
    print("Waiting for the Writer's first segment.", file=sys.stderr)
    await server.until(lambda: len(slack.posts) >= CHANNELS)
    await asyncio.gather(*map(say, range(WARM_UP)))
    await server.until(lambda: len(slack.ephemerals) >= PEOPLE)
    await server.until(
        lambda: server.count(WRITTEN) and server.count("annotations") and not server.count(UNEMBEDDED)
    )


async def print_embedders_lag(server: Server) -> None:
    behind, started = server.count(UNEMBEDDED), time.monotonic()
    with suppress(TimeoutError):
        await server.until(lambda: not server.count(UNEMBEDDED))
    left, lag = server.count(UNEMBEDDED), time.monotonic() - started
    print(f"Embedder: {behind:,} messages behind at the end, and {left:,} after {lag:.0f} s more")


async def measure(texts: list[str], model: str, threads: int, rate: int, seconds: int) -> None:
    sent = rate * seconds
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        async with SlackStandIn(ack_timeout=120) as slack:
            say = speaker(slack, cycle(texts))
            async with serving(slack, Path(folder), model, threads) as server:
                await warm_up(slack, server, say)
                written, annotated = server.count(WRITTEN), server.count("annotations")
                print("Flooding.", file=sys.stderr)
                started, loop = time.monotonic(), server.loop_seconds()
                acknowledged = await flood(say, rate, seconds)
                took, loop = time.monotonic() - started, server.loop_seconds() - loop
                print_times(acknowledged, sent, rate, took)
                print(
                    f"Event loop: {1000 * loop / sent:.2f} ms of CPU a message\n"
                    f"Writer ({model}): finished {server.count(WRITTEN) - written:,} messages meanwhile, "
                    f"with {server.count('messages WHERE waiting'):,} still waiting\n"
                    f"Annotator: read {server.count('annotations') - annotated:,} messages meanwhile, "
                    f"with {server.count('unannotated'):,} still waiting",
                    flush=True,
                )
                await print_embedders_lag(server)
        lost = acknowledged.keys() - set(server.column("SELECT id FROM messages"))
        print(f"Acknowledged but not stored: {len(lost)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("load", type=Path)
    parser.add_argument("--model", default="smollm2-1.7b")
    parser.add_argument("--threads", type=int, default=0, help="as models.threads")
    parser.add_argument("--rate", type=int, default=500)
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()
    with gzip.open(options.load, "rt", encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in islice(lines, WARM_UP + options.rate * options.seconds)]
    texts = [text for text in texts if text.strip()]
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the server is stopped too.
    asyncio.run(measure(texts, options.model, options.threads, options.rate, options.seconds))


if __name__ == "__main__":
    main()
