"""Getting each system's reply to a question, timed, and from the cache where a model worded it."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from bot.asking import answer_question
from bot.engine import Engine
from bot.evaluation.cache import Cache, key_of
from bot.evaluation.reply import SystemReply
from bot.models import Models
from bot.reports import answer_json
from memory.errors import SaysoError
from memory.query.answer import Answer


class WatchedModels(Models):
    """Counts failed wordings, which `ask` covers with the fast reply."""

    failed_wordings = 0

    def word(self, answer: Answer) -> Answer:
        try:
            return super().word(answer)
        except SaysoError:
            self.failed_wordings += 1
            raise


def from_sayso(engine: Engine, models: WatchedModels, question: str, fast: bool) -> SystemReply:
    failed = models.failed_wordings
    answer = answer_question(engine, engine.memory.operator_audience(), question, fast=fast)
    reply = SystemReply.model_validate(answer_json(answer, engine.memory.policy.timezone))
    reply.wording_failed = None if fast else models.failed_wordings > failed
    return reply


@dataclass
class Answerer:
    """One system on one group."""

    reply_to: Callable[[str, bool], SystemReply | None]
    key: str  # Stands for its store and its code.
    models: Models
    cache: Cache
    _warm: bool = False

    def fast(self, question: str) -> SystemReply | None:
        return self._timed(question, fast=True)

    def worded(self, question: str) -> SystemReply | None:
        key = key_of(self.key, self.cache.answer_model, question)
        if kept := self.cache.get(key):
            return SystemReply.model_validate(kept)
        self.models.answering_exam.earned()  # Loading and the exam are no part of an answer's time.
        reply = self._timed(question, fast=False)
        if reply and not reply.wording_failed:
            self.cache.put(key, reply.model_dump())
        return reply

    def _timed(self, question: str, *, fast: bool) -> SystemReply | None:
        if not self._warm:  # Nor is building an index.
            self.reply_to(question, True)
            self._warm = True
        started = time.perf_counter()
        if reply := self.reply_to(question, fast):
            reply.seconds = time.perf_counter() - started
        return reply
