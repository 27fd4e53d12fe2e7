"""/health and /metrics of the real `serve`, and a backup while it runs."""

import asyncio
import socket
import threading
import time

import aiohttp
import pytest
from prometheus_client.parser import text_string_to_metric_families

from bot.chat.assistant import Assistant
from bot.engine import Engine
from bot.service.monitoring import FAILED_IN_A_ROW
from bot.service.serve import serve
from memory.backup.backups import back_up
from memory.backup.restoring import restore
from memory.errors import SaysoError
from tests.bot.scenarios.chats import KOFI, discuss_wiki
from tests.bot.scenarios.running import PATIENCE, until
from tests.ports import free_port


class Watcher:
    def __init__(self, bot):
        self.port = bot.settings.monitoring.port = free_port()

    async def get(self, path):
        async with aiohttp.request("GET", f"http://127.0.0.1:{self.port}{path}") as response:
            await response.read()
            return response

    async def metrics(self):
        text = await (await self.get("/metrics")).text()
        samples = [one for family in text_string_to_metric_families(text) for one in family.samples]
        # The counters outlive a test, so an earlier one's ratings may show.
        labels = {label for one in samples for label in one.labels}
        assert labels - {"thumb", "kind"} == {"le", "platform"}
        return {one.name.removeprefix("sayso_"): one.value for one in samples}

    async def until_problems_are(self, *problems):
        deadline = time.monotonic() + PATIENCE
        while (found := await (response := await self.get("/health")).json())["problems"] != list(problems):
            assert time.monotonic() < deadline, found
            await asyncio.sleep(0.005)
        assert (response.status, found["healthy"]) == ((503, False) if problems else (200, True))


async def test_latencies_are_counted_and_health_follows_the_connection(bot, team):
    watcher, bot.settings.answers.worded = Watcher(bot), True
    await bot.start()
    await watcher.until_problems_are()
    before = await watcher.metrics()
    await discuss_wiki(team)
    await team.ask(team.ines, team.general, KOFI)
    after = await watcher.metrics()
    counts = [f"{name}_seconds_count" for name in ("capture", "fast_reply", "worded_reply")]
    heard = len(bot.stored()) + (2 if team.name == "slack" else 1)  # Slack sends a mention as two events.
    assert [after[name] - before[name] for name in counts] == [heard, 1, 1]
    assert (after["platform_connected"], after["healthy"], after["writer_lag_seconds"]) == (1, 1, 0)

    if team.name == "slack":
        team.service.fail("apps.connections.open", "service_unavailable", times=None)
        await team.service.drop_socket()
    else:
        team.service.gateway.detach(resumable=False)
        team.service.gateway._identify = lambda *arguments: None  # No new session begins.
    await watcher.until_problems_are(f"{team.name} is disconnected")
    assert (await watcher.metrics())["platform_connected"] == 0


async def test_health_fails_while_the_writer_stalls(bot, teams, monkeypatch):
    team, watcher, free = teams["slack"](), Watcher(bot), threading.Event()
    bot.settings.monitoring.stall_seconds = 0.05
    write = bot.writer.write
    bot.writer.write = lambda job: free.wait(PATIENCE) and write(job)
    await bot.start()
    await watcher.until_problems_are()
    held = threading.Event()
    monkeypatch.setattr(bot.memory.indexing, "embed_batch", lambda: held.set() or (free.wait(PATIENCE) and 0))
    try:
        await until(held.is_set)  # Or a round that began earlier could still embed the message.
        await team.say(team.kofi, team.general, "I prefer the old wiki.")
        await watcher.until_problems_are("the Writer has stalled")
        metrics = await watcher.metrics()
        assert metrics["writer_lag_seconds"] > 0.05 and metrics["embedder_lag_seconds"] > 0
        assert (metrics["writer_waiting_messages"], metrics["embedder_waiting_messages"]) == (1, 1)
        bot.memory.db.execute("UPDATE segments SET failures = 3")
        assert (await watcher.metrics())["writer_failed_segments"] == 1
        bot.memory.segments.retry_failed()
    finally:
        free.set()
    await until(lambda: not bot.memory.segments.count_waiting(bot.memory.operator_audience()))
    await watcher.until_problems_are()


async def test_health_fails_when_the_writer_fails_on_everything(bot, teams):
    team, watcher = teams["slack"](), Watcher(bot)
    bot.writer.write = lambda job: 1 / 0
    await bot.start()
    for failed in range(1, FAILED_IN_A_ROW + 1):
        await watcher.until_problems_are()
        await team.say(team.kofi, team.general, f"I prefer wiki number {failed}.")
        await until(lambda count=failed: bot.memory.segments.count_failed_since(0) == count)
    await watcher.until_problems_are("the Writer has stalled")


async def test_a_port_that_is_taken_is_named(bot):
    with socket.create_server(("127.0.0.1", 0)) as taken, Engine(bot.settings) as engine:
        bot.settings.monitoring.port = taken.getsockname()[1]
        with pytest.raises(SaysoError, match=r"already in use.*monitoring\.port"):
            await serve(Assistant(engine), [])


async def test_the_bot_goes_on_from_a_backup_taken_while_it_served(bot, team, tmp_path, embedder):
    await bot.start()
    await team.say(team.kofi, team.general, "zebrawood is my choice")
    await asyncio.to_thread(back_up, bot.memory, backup := tmp_path / "one.db")
    await team.say(team.mara, team.general, "said after the backup")
    await team.confirm(team.kofi, "optout")
    with pytest.raises(SaysoError, match="Stop it first"):
        restore(bot.settings.data, backup, embedder)
    await bot.stop()
    restore(bot.settings.data, backup, embedder)
    await bot.start()
    assert bot.stored() == ["said after the backup"] and not bot.on_disk("zebrawood")
