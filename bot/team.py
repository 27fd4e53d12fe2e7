"""A team's memory, opened from its settings. Counting what is there needs no more, and so starts sooner."""

from contextlib import ExitStack, closing
from typing import Self

from bot.config import ModelSettings, Settings
from bot.service.stopping import unwinding_on_sigterm
from memory.chat.screening import Screen
from memory.chat.spellings import join_spellings
from memory.store import Memory
from memory.types import Embedder
from writer.models.files import ModelFile, on_disk


class Team:
    def __init__(self, settings: Settings, embedder: Embedder, screen: Screen) -> None:
        self.settings = settings
        self.memory = Memory(settings.data, embedder, settings.policy, screen)
        join_spellings(self.memory)
        self._signals = ExitStack()

    def _close(self) -> None:
        with closing(self.memory):
            self.memory.erasure.ledger.save_if_due()  # It rests between saves, and no later one may come.

    def __enter__(self) -> Self:
        self._signals.enter_context(unwinding_on_sigterm())
        return self

    def __exit__(self, *exception: object) -> None:
        with self._signals:
            self._close()


def local_file(models: ModelSettings) -> ModelFile | None:
    return next(filter(None, (on_disk(name, models.folder) for name in models.order)), None)


def writer_name(settings: Settings) -> str:
    """The Writer that is ready, or else the one to be fetched first. It loads nothing."""
    models, endpoint = settings.models, settings.writer.endpoint
    return endpoint.model if endpoint else file.name if (file := local_file(models)) else models.order[0]
