"""Answering a question in one step, for callers that cannot edit a reply once it is given."""

import logging
import time
from collections.abc import Sequence
from datetime import tzinfo

from bot.engine import Engine
from memory.audience import Audience
from memory.errors import SaysoError
from memory.query.anchor import Asking
from memory.query.answer import Answer
from memory.query.ask import still_holds
from memory.types import Incoming, Person

logger = logging.getLogger(__name__)


def answer_question(
    engine: Engine,
    audience: Audience,
    question: str,
    person: Person | None = None,
    *,
    fast: bool,
    zone: tzinfo | None = None,
    earlier: Sequence[str] = (),
    origin: Incoming | None = None,
) -> Answer:
    answer = engine.ask(audience, question, Asking(person, zone, earlier, origin=origin))
    if fast or not engine.models.may_improve(answer):
        return answer
    if engine.settings.answers.endpoint is None:
        # Loading is outside the deadline, and a missing model is an error.
        engine.models.answering.model_name()
    started = time.perf_counter()
    try:
        engine.models.answering_exam.earned()  # The command would end before an exam in the background.
        started = time.perf_counter()
        worded = engine.models.word(answer)
    except SaysoError as error:
        logger.warning("The fast reply stands. %s", error)
        worded = answer
    worded.explanation.append(f"Wording: {time.perf_counter() - started:.1f} s")
    if still_holds(engine.memory, audience, worded):
        return worded
    return answer_question(engine, audience, question, person, fast=True, zone=zone, earlier=earlier)
