"""The language models: which of them writes and which answers, and how far each is trusted."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from bot.config import API_KEY, Endpoint, ModelSettings, Settings
from bot.team import local_file
from memory.errors import SaysoError
from memory.query.answer import Answer
from memory.writing.job import Writer
from writer.encoders.saliency import WEIGHTS
from writer.exam.results import Examiner, Identity
from writer.models.files import ModelFile, first_available
from writer.notes.writer import ModelWriter
from writer.runtime.process import ProcessModel, plan_local
from writer.runtime.prompt import LanguageModel
from writer.runtime.trust import NO_TRUST
from writer.runtime.worker import ModelWorker
from writer.wording import may_improve, word

if TYPE_CHECKING:
    from writer.runtime.endpoint import EndpointModel


class Models:
    """The Writer and the answerer. Neither loads until it is first needed."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._identity: Identity | None = None  # Of the local model, once it is loaded.
        local = ModelWorker(self._load_local)
        self.writing, self.answering = (
            ModelWorker(partial(connect, endpoint)) if endpoint else local
            for endpoint in (settings.writer.endpoint, settings.answers.endpoint)
        )
        self._workers = {local, self.writing, self.answering}
        self.writing_exam = self._examiner(self.writing, settings.writer.endpoint)
        self.answering_exam = (
            self.writing_exam
            if self.answering is self.writing
            else self._examiner(self.answering, settings.answers.endpoint)
        )
        chosen = settings.writer.filter
        filter_path = chosen if isinstance(chosen, Path) else WEIGHTS if chosen else None
        self.writer: Writer = ModelWriter(
            self.writing.complete, self.writing.model_name, filter_path, self.writing_exam.earned
        )

    def may_improve(self, answer: Answer) -> bool:
        """Whether `word` has anything to do. It loads nothing."""
        return self._settings.answers.worded and may_improve(answer, self.answering_exam.known() or NO_TRUST)

    def word(self, answer: Answer) -> Answer:
        """Raises `SaysoError` if the model is down or too busy, and then the fast reply stands."""
        answers = self._settings.answers
        complete = partial(self.answering.complete_urgently, seconds=answers.deadline_seconds)
        return word(answer, complete, self.answering_exam.so_far(), ask_round=answers.ask_round)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()

    def _examiner(self, worker: ModelWorker, endpoint: Endpoint | None) -> Examiner:
        def identify() -> Identity | None:
            if endpoint:
                return Identity.of_endpoint(endpoint.url, endpoint.model)
            if self._identity:
                return self._identity
            return Identity.of_file(file) if (file := local_file(self._settings.models)) else None

        granted = (endpoint or self._settings.models).trust
        folder = self._settings.models.folder / "exams"
        return Examiner(worker, identify, folder, None if granted is None else frozenset(granted))

    def _load_local(self) -> LanguageModel:
        models = self._settings.models
        file = first_available(models.order, models.folder)
        self._identity = Identity.of_file(file)
        return start_local(file, models)


def start_local(file: ModelFile, models: ModelSettings) -> ProcessModel:
    plan = partial(plan_local, file, models.gpu_layers, models.threads)
    return ProcessModel(file.name, plan, models.hang_seconds)


def connect(endpoint: Endpoint) -> "EndpointModel":
    from writer.runtime.endpoint import EndpointModel  # A local model needs no HTTP client.

    if not endpoint.api_key and endpoint.api_key_env not in ("", API_KEY):
        raise SaysoError(f"An endpoint's api_key_env names {endpoint.api_key_env}, which is not set.")
    key_name = endpoint.api_key_env or "its api_key_env"
    return EndpointModel(endpoint.url, endpoint.model, endpoint.api_key, endpoint.timeout_seconds, key_name)
