"""The real `serve`, with a scripted Writer and a scripted wording model."""

import asyncio
import threading
import time
from contextlib import suppress

from bot.chat.assistant import Assistant
from bot.config import Settings
from bot.engine import Engine
from bot.service.serve import serve
from memory.consolidation.loop import count_due
from tests.scripted import ScriptedWriter
from writer.runtime.prompt import ModelError, Reply
from writer.runtime.worker import ModelWorker

TICK = 0.03
PATIENCE = 60


async def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never came true."
        await asyncio.sleep(0.005)
    return value


class ScriptedModel:
    """Says `text` to everything. Clear `free` to make it slow, and set `down` to make it fail."""

    name = "scripted"

    def __init__(self):
        self.text, self.down, self.prompts, self.free = "", False, [], threading.Event()
        self.free.set()

    def steps(self, prompts):
        self.prompts += prompts
        while not self.free.wait(0.01):
            yield
        if self.down:
            raise ModelError("The model is down.")
        return [Reply(next(iter(prompt.openings), ""), self.text) for prompt in prompts]

    def close(self):
        pass


class WatchedAssistant(Assistant):
    """Counts the commands and presses whose last view an adapter has sent."""

    finished = 0

    def command(self, *arguments):
        return self._counted(super().command(*arguments))

    def press(self, *arguments, **options):
        return self._counted(super().press(*arguments, **options))

    async def _counted(self, views):
        try:
            async for view in views:
                yield view
        finally:
            self.finished += 1


class Bot:
    def __init__(self, folder):
        self.settings = Settings(
            data=folder, writer={"quiet_seconds": 0.001}, answers={"worded": False}, models={"trust": []}
        )
        self.writer, self.model, self.drivers = ScriptedWriter(), ScriptedModel(), []
        self.serving = None

    async def start(self):
        self.engine = Engine(self.settings)
        self.memory, models = self.engine.memory, self.engine.models
        models.close()  # So that no real model can ever load.
        models.writer, models.answering = self.writer, ModelWorker(lambda: self.model)
        self.assistant = WatchedAssistant(self.engine)
        platforms = [driver.platform() for driver in self.drivers]
        self.serving = asyncio.create_task(serve(self.assistant, platforms, TICK))
        await until(lambda: self.serving.done() or all(one.ready.is_set() for one in platforms))
        assert not self.serving.done(), self.serving.exception()
        await self.digest()

    async def stop(self):
        if self.serving:
            self.model.free.set()
            self.serving.cancel()
            await asyncio.gather(self.serving, return_exceptions=True)
            self.engine.models.answering.close()
            self.memory.close()
            self.serving = None
            for driver in self.drivers:
                await driver.disconnected()

    async def settle(self):
        """Wait until every event so far has been handled, and every reply sent."""
        if self.serving:
            for driver in self.drivers:
                await driver.delivered()
            await asyncio.wait_for(self.assistant.idle(), PATIENCE)

    async def digest(self):
        """Wait for the embedder, the annotator, the Writer, consolidation and any redaction too."""
        await self.settle()
        memory = self.memory
        await until(
            lambda: (
                not memory.indexing.pending()
                and not memory.annotations.count_waiting(memory.operator_audience())
                and not memory.steps.are_behind(memory.operator_audience())
                and not memory.segments.count_waiting(memory.operator_audience())
                and not (self.settings.writer.consolidate and count_due(memory))
                and not memory.journal.stale_replies()
            )
        )

    def stored(self):
        return self.memory.db.column("SELECT text FROM messages WHERE purpose = 'chat' ORDER BY ts, seq")

    def records(self):
        return [
            record for chain in self.memory.records.all(self.memory.operator_audience()) for record in chain
        ]

    def record(self, part):
        [found] = [record for record in self.records() if part in record.content]
        return found

    def admin_log(self):
        return [(account, action) for _, account, action in self.memory.journal.admin_log()]

    def on_disk(self, word):
        while True:
            with suppress(FileNotFoundError):  # A draft was renamed meanwhile, so look again.
                files = (path for path in self.settings.data.rglob("*") if path.is_file())
                return [path.name for path in files if word.encode() in path.read_bytes()]
