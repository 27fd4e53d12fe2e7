"""A language model in a child process, so that its crash or hang costs one job and not the bot."""

import logging
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING

from memory.storage.child import Child, ChildError
from writer.runtime.prompt import (
    LanguageModel,
    ModelCrashedError,
    ModelError,
    NoRoomError,
    Prompt,
    Reply,
    Steps,
)

if TYPE_CHECKING:
    from writer.models.files import ModelFile

logger = logging.getLogger(__name__)

LOAD_SECONDS = 120  # The least time that loading gets, since it shows no progress.
NICENESS = 5  # The model takes every core, and capture and fast replies must still get theirs.


Load = Callable[[], LanguageModel]
Plan = Callable[[], Sequence[Load]]  # The ways to load a model, each lighter on the GPU than the last.


@dataclass(frozen=True)
class LocalLoad:
    file: "ModelFile"
    gpu_layers: int
    threads: int
    spare: bool
    has_gpu: bool

    def __call__(self) -> LanguageModel:
        from writer.runtime.local import LocalModel  # Only the child loads llama.cpp.

        os.nice(NICENESS)
        return LocalModel(self.file, gpu_layers=self.gpu_layers, threads=self.threads, spare=self.spare)


def plan_local(file: "ModelFile", gpu_layers: int, threads: int) -> list[LocalLoad]:
    from writer.runtime.gpu import layer_counts

    counts = layer_counts(file.path, gpu_layers)
    return [LocalLoad(file, count, threads, gpu_layers < 0, any(counts)) for count in counts]


class ProcessModel:
    """The plan and its loads run in the child, so they must be picklable, as must the prompts."""

    def __init__(self, name: str, plan: Plan, hang_seconds: float) -> None:
        self.name, self._plan, self._hang_seconds = name, plan, hang_seconds
        self._jobs, self._closed = count(), False
        self._loads: list[Load] = []
        self._start()

    @property
    def load(self) -> Load:
        """The way that it is loaded."""
        return self._loads[0]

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
            self._lighten()  # CUDA aborts when it runs out of memory, and would again.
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
        seconds = max(self._hang_seconds, LOAD_SECONDS)
        while True:
            self._refuse_if_closed()
            self._child = Child()
            try:
                self._child.build(_Host, seconds=seconds)
                self._loads = self._loads or self._child.call("plan", self._plan, seconds=seconds)
                self._child.call("load", self.load, seconds=seconds)
            except (ChildError, NoRoomError) as error:
                self._child.stop()
                if self._lighten():
                    continue
                if isinstance(error, NoRoomError):
                    raise ModelError(f"{error} Lower models.gpu_layers, or set it to -1.") from None
                raise ModelError(
                    f"Could not load {self.name} ({error}). Free some memory, choose a smaller model, "
                    "or build llama-cpp-python on this machine as docs/models.md shows."
                ) from None
            except BaseException:
                self._child.stop()
                raise
            return

    def _lighten(self) -> bool:
        """Move on to the next way of loading, if there is one."""
        if len(self._loads) < 2:
            return False
        del self._loads[0]
        return True

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise ModelError("The model has been shut down.") from None


class _Host:
    """The child's side: the model, and the jobs that it has begun."""

    def __init__(self) -> None:
        self._begun: dict[int, Steps] = {}

    def plan(self, plan: Plan) -> list[Load]:
        return list(plan())

    def load(self, load: Load) -> None:
        self._model = load()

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
