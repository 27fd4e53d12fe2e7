"""The one thread that runs a model. Questions cut in ahead of the Writer, but cannot starve it."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field

from writer.runtime.prompt import LanguageModel, ModelError, Prompt, Reply, Steps

QUESTIONS_IN_A_ROW = 4  # After so many, waiting Writer work gets a step.
MOST_WAITING_QUESTIONS = 4
CLOSE_SECONDS = 2


class ModelBusyError(ModelError):
    """The reply would come too late."""


@dataclass
class _Job:
    prompts: Sequence[Prompt]
    deadline: float | None = None
    result: Future[list[Reply]] = field(default_factory=Future)
    steps: Steps | None = None


class ModelWorker:
    """Loads the model on first use, and again after a failed load. Callers block, on threads of their own."""

    def __init__(self, load: Callable[[], LanguageModel]) -> None:
        self._load = load
        self._model: LanguageModel | None = None
        self._questions: deque[_Job] = deque()
        self._background: deque[_Job] = deque()
        self._questions_in_a_row = 0
        self._changed = threading.Condition()
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="model", daemon=True)
        self._thread.start()

    def model_name(self) -> str:
        """Name the model, loading it if need be."""
        if self._model is None:
            self.complete([])
        assert self._model is not None
        return self._model.name

    def complete(self, prompts: Sequence[Prompt]) -> list[Reply]:
        return self._submit(self._background, _Job(prompts)).result()

    def complete_urgently(self, prompts: Sequence[Prompt], seconds: float) -> list[Reply]:
        if len(self._questions) >= MOST_WAITING_QUESTIONS:
            raise ModelBusyError("Too many questions are waiting for the model.")
        try:
            return self._submit(self._questions, _Job(prompts, time.monotonic() + seconds)).result(seconds)
        except TimeoutError:
            raise ModelBusyError(f"The model did not answer within {seconds:g} seconds.") from None

    def close(self) -> None:
        with self._changed:
            if self._closed:
                return
            self._closed = True
            self._changed.notify()
            for job in (*self._questions, *self._background):
                _fail(job, ModelError("The model has been shut down."))
        # A download or a hung model must not hold up shutdown.
        self._thread.join(CLOSE_SECONDS)
        if self._thread.is_alive() and self._model:
            self._model.close()

    def _submit(self, queue: deque[_Job], job: _Job) -> Future[list[Reply]]:
        with self._changed:
            if self._closed:
                raise ModelError("The model has been shut down.")
            queue.append(job)
            self._changed.notify()
        return job.result

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._closed or self._questions or self._background)
                if self._closed:
                    break
            if not self._background:
                self._questions_in_a_row = 0
            urgent = self._questions and self._questions_in_a_row < QUESTIONS_IN_A_ROW
            queue = self._questions if urgent else self._background
            if self._step(queue[0]):
                with self._changed:
                    queue.popleft()
                self._questions_in_a_row += 1
            if not urgent:
                self._questions_in_a_row = 0
        for job in (*self._questions, *self._background):
            _abandon(job)
        if self._model:
            self._model.close()

    def _step(self, job: _Job) -> bool:
        """Do a little of the job, and say whether it is over."""
        try:
            if job.deadline is not None and time.monotonic() > job.deadline:
                raise TimeoutError
            self._model = self._model or self._load()
            job.steps = job.steps or self._model.steps(job.prompts)
            next(job.steps)
        except StopIteration as end:
            with suppress(InvalidStateError):  # Closing has failed it already.
                job.result.set_result(end.value)
        except Exception as error:
            _abandon(job)
            _fail(job, error)
        else:
            return False
        return True


def _abandon(job: _Job) -> None:
    if job.steps:
        job.steps.close()


def _fail(job: _Job, error: Exception) -> None:
    with suppress(InvalidStateError):
        job.result.set_exception(error)
