"""A language model in a child process, so that its crash or hang costs one job and not the bot."""

import logging
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from typing import TYPE_CHECKING

from memory.storage.child import Child, ChildError
from writer.runtime.prompt import LanguageModel, ModelCrashedError, ModelError, Prompt, Reply, Steps

if TYPE_CHECKING:
    from writer.models.files import ModelFile

logger = logging.getLogger(__name__)

LOAD_SECONDS = 120  # The least time that loading gets, since it shows no progress.
NICENESS = 5  # The model takes every core, and capture and fast replies must still get theirs.


def load_local(file: "ModelFile", gpu_layers: int, threads: int) -> LanguageModel:
    from writer.runtime.local import LocalModel  # Only the child loads llama.cpp.

    os.nice(NICENESS)
    return LocalModel(file, gpu_layers=gpu_layers, threads=threads)


class ProcessModel:
    """`load` runs in the child, so it must be picklable, as must the prompts."""

    def __init__(self, name: str, load: Callable[[], LanguageModel], hang_seconds: float) -> None:
        self.name, self._load, self._hang_seconds = name, load, hang_seconds
        self._jobs, self._closed = count(), False
        self._start()

    def steps(self, prompts: Sequence[Prompt]) -> Steps:
        job, child = next(self._jobs), None
        try:
            while True:
                # A death between steps is not this job's doing, so it begins again in a new child.
                if not self._child.alive:
                    self._child.stop()
                    self._start()
                if child is not self._child:
                    child = self._child
                    child.call("begin", job, list(prompts), seconds=self._hang_seconds)
                replies: list[Reply] | None = self._child.call("step", job, seconds=self._hang_seconds)
                if replies is not None:
                    return replies
                yield
        except ChildError as error:
            self._refuse_if_closed()
            logger.warning("The model %s failed (%s). The next job starts it again.", self.name, error)
            raise ModelCrashedError(f"The model failed ({error}).") from None
        except GeneratorExit:
            if child and child.alive:
                with suppress(ChildError):
                    child.call("drop", job, seconds=self._hang_seconds)
            raise

    def close(self) -> None:
        """Safe from any thread, and ends a step that is under way."""
        self._closed = True
        self._child.stop()

    def _start(self) -> None:
        self._refuse_if_closed()
        self._child = Child()
        try:
            self._child.build(_Host, self._load, seconds=max(self._hang_seconds, LOAD_SECONDS))
        except ChildError as error:
            raise ModelError(
                f"Could not load {self.name} ({error}). It may be too large for memory: run `sayso doctor`."
            ) from None
        except BaseException:
            self._child.stop()
            raise

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise ModelError("The model has been shut down.") from None


class _Host:
    """The child's side: the model, and the jobs that it has begun."""

    def __init__(self, load: Callable[[], LanguageModel]) -> None:
        self._model = load()
        self._begun: dict[int, Steps] = {}

    def begin(self, job: int, prompts: Sequence[Prompt]) -> None:
        self._begun[job] = self._model.steps(prompts)

    def step(self, job: int) -> list[Reply] | None:
        steps = self._begun.pop(job)
        try:
            next(steps)
        except StopIteration as end:
            return list(end.value)
        self._begun[job] = steps
        return None

    def drop(self, job: int) -> None:
        self._begun.pop(job).close()
