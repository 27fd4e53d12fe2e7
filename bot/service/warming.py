"""Loading the small models that a fast reply needs, ahead of the first question."""

import asyncio
import threading
from collections.abc import Callable, Sequence

from bot.chat.platform import Platform
from bot.engine import Engine
from bot.failures import log_failure

LOOK_SECONDS = 0.25
_TRIAL = "ready?"


class Warming:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        # A daemon, and none of the bot's own threads, so that no shutdown waits for a download.
        self.thread = threading.Thread(target=self._load, name="warming", daemon=True)

    async def start_once_connected(self, platforms: Sequence[Platform]) -> None:
        while not any([await one.connected() for one in platforms]):  # noqa: ASYNC110  No event says so.
            await asyncio.sleep(LOOK_SECONDS)
        self.thread.start()

    def _load(self) -> None:
        engine = self._engine
        embedder, reader, judge = engine.memory.embedder, engine.ranker.reader, engine.judge
        loads: list[Callable[[], object]] = [
            lambda: embedder.embed([_TRIAL]),
            lambda: engine.ranker.understand(_TRIAL),
        ]
        if reader:
            loads.append(lambda: reader.read(_TRIAL, [_TRIAL]))
            loads.append(lambda: engine.ranker.picker.read(_TRIAL, [_TRIAL]))
        if judge:
            loads.append(lambda: judge.request(_TRIAL))
        for load in loads:
            try:
                load()
            except Exception as error:  # A question tries again, or does without.
                log_failure(error)
