"""Keeping the Writer at work while the bot serves."""

import time

from bot.engine import Engine
from memory.writing.loop import write_next


class Writing:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._memory = engine, engine.memory

    def step(self) -> bool:
        """Do the next piece of work, and say whether there may be more."""
        self._memory.segments.close_ready(time.time() - self._engine.settings.writer.quiet_seconds)
        return write_next(self._memory, self._engine.models.writer) is not None

    def close(self) -> None:
        """Called once no step is running."""
