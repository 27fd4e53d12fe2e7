"""A team's memory and its models, wired together from the settings."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Self

from bot.config import API_KEY, Endpoint, ModelSettings, Settings
from bot.service.stopping import unwinding_on_sigterm
from memory.audience import Audience
from memory.chat.spellings import join_spellings
from memory.errors import SaysoError
from memory.query.anchor import Asking
from memory.query.answer import Answer
from memory.query.ask import ask
from memory.query.separate import Ranking
from memory.store import Memory
from memory.writing.job import Writer
from writer.annotator.annotator import TrainedAnnotator
from writer.encoders.advice_judge import AdviceJudge
from writer.encoders.embedder import OnnxEmbedder
from writer.encoders.entailment import Entailment
from writer.encoders.reader import CrossEncoder
from writer.encoders.saliency import WEIGHTS
from writer.models.files import ModelFile, first_available, on_disk
from writer.notes.writer import ModelWriter
from writer.ranking.ranker import TrainedRanker
from writer.runtime.endpoint import EndpointModel
from writer.runtime.process import ProcessModel, plan_local
from writer.runtime.prompt import LanguageModel
from writer.runtime.worker import ModelWorker
from writer.wording import word


class Models:
    """The Writer and the answerer. Neither loads until it is first needed."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        local = ModelWorker(self._load_local)
        self.writing, self.answering = (
            ModelWorker(partial(connect, endpoint)) if endpoint else local
            for endpoint in (settings.writer.endpoint, settings.answers.endpoint)
        )
        self._workers = {local, self.writing, self.answering}
        chosen = settings.writer.filter
        filter_path = chosen if isinstance(chosen, Path) else WEIGHTS if chosen else None
        self.writer: Writer = ModelWriter(self.writing.complete, self.writing.model_name, filter_path)

    def word(self, answer: Answer) -> Answer:
        """Raises `SaysoError` if the model is down or too busy, and then the fast reply stands."""
        answers = self._settings.answers
        complete = partial(self.answering.complete_urgently, seconds=answers.deadline_seconds)
        return word(answer, complete, large=answers.endpoint is not None, ask_round=answers.ask_round)

    def writer_name(self) -> str:
        """The Writer that is ready, or else the one to be fetched first. It loads nothing."""
        models, endpoint = self._settings.models, self._settings.writer.endpoint
        ready = (file.name for name in models.order if (file := on_disk(name, models.folder)))
        return endpoint.model if endpoint else next(ready, models.order[0])

    def close(self) -> None:
        for worker in self._workers:
            worker.close()

    def _load_local(self) -> LanguageModel:
        models = self._settings.models
        file = first_available(models.order, models.folder)
        return start_local(file, models)


def start_local(file: ModelFile, models: ModelSettings) -> ProcessModel:
    plan = partial(plan_local, file, models.gpu_layers, models.threads)
    return ProcessModel(file.name, plan, models.hang_seconds)


def connect(endpoint: Endpoint) -> EndpointModel:
    if not endpoint.api_key and endpoint.api_key_env not in ("", API_KEY):
        raise SaysoError(f"An endpoint's api_key_env names {endpoint.api_key_env}, which is not set.")
    key_name = endpoint.api_key_env or "its api_key_env"
    return EndpointModel(endpoint.url, endpoint.model, endpoint.api_key, endpoint.timeout_seconds, key_name)


class Engine:
    def __init__(self, settings: Settings, models: Models | None = None) -> None:
        self.settings = settings
        self.memory = Memory(settings.data, OnnxEmbedder(settings.models.embedder), settings.policy)
        join_spellings(self.memory)
        self.annotator = TrainedAnnotator()
        self.ranker = TrainedRanker(self.annotator, CrossEncoder(), entailment=Entailment())
        self.ranking = Ranking(self.ranker, settings.answers.second_hop)
        self.judge = AdviceJudge() if settings.answers.advice else None
        self.models = models or Models(settings)
        self._signals = ExitStack()

    def ask(self, audience: Audience, question: str, asking: Asking) -> Answer:
        """The fast reply."""
        return ask(self.memory, audience, question, self.ranking, asking, advice=self.judge)

    def __enter__(self) -> Self:
        self._signals.enter_context(unwinding_on_sigterm())
        return self

    def __exit__(self, *exception: object) -> None:
        with self._signals:
            self.models.close()
            self.memory.close()
