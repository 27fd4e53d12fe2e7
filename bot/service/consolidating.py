"""Wiring consolidation to a team's models. It loads no language model."""

from collections.abc import Callable

from bot.engine import Engine
from memory.consolidation.loop import Consolidated, consolidate_all, count_due
from writer.encoders.saliency import SaliencyFilter
from writer.notes.duplicates import DuplicateJudge
from writer.notes.writer import ModelWriter


def judge_of(engine: Engine) -> DuplicateJudge:
    def saliency() -> SaliencyFilter | None:
        writer = engine.models.writer
        return writer.saliency if isinstance(writer, ModelWriter) else None

    return DuplicateJudge(saliency, engine.memory.embedder)


def consolidate(engine: Engine, update: Callable[[int, int], None]) -> Consolidated:
    """Do all that is due, telling `update` how many messages are done, and of how many."""
    total, due = Consolidated(), count_due(engine.memory)
    for done in consolidate_all(engine.memory, judge_of(engine)):
        total.messages += done.messages
        total.joins += done.joins
        total.norms += done.norms
        update(total.messages, max(due, total.messages))
    return total
