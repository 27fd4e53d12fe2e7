"""A team's memory and its models, wired together from the settings."""

import threading
from typing import TYPE_CHECKING

from bot.config import Settings
from bot.team import Team
from memory.audience import Audience
from memory.query.anchor import Asking
from memory.query.answer import Answer
from memory.query.ask import ask
from memory.query.separate import Ranking
from writer.annotator.annotator import TrainedAnnotator
from writer.annotator.screen import TrainedScreen
from writer.encoders.advice_judge import AdviceJudge
from writer.encoders.embedder import OnnxEmbedder
from writer.encoders.entailment import Entailment
from writer.encoders.reader import CrossEncoder
from writer.ranking.ranker import TrainedRanker
from writer.tasks.tracker import TrainedTracker

if TYPE_CHECKING:
    from bot.models import Models


class Engine(Team):
    def __init__(self, settings: Settings, models: "Models | None" = None) -> None:
        self.annotator, self.tracker = TrainedAnnotator(), TrainedTracker()
        super().__init__(settings, OnnxEmbedder(settings.models.embedder), TrainedScreen(self.annotator))
        self.ranker = TrainedRanker(self.annotator, CrossEncoder(), entailment=Entailment())
        self.ranking = Ranking(self.ranker, settings.answers.second_hop)
        self.judge = AdviceJudge() if settings.answers.advice else None
        self._models, self._making_models = models, threading.Lock()

    @property
    def models(self) -> "Models":
        from bot.models import Models  # A fast reply is spared the Writer and the exam.

        with self._making_models:
            self._models = self._models or Models(self.settings)
            return self._models

    def ask(self, audience: Audience, question: str, asking: Asking) -> Answer:
        """The fast reply."""
        return ask(self.memory, audience, question, self.ranking, asking, advice=self.judge)

    def _close(self) -> None:
        if self._models:
            self._models.close()
        super()._close()
