"""The counts behind `status`, as far as an audience may see."""

from bot.engine import Engine
from memory.audience import Audience


def status(engine: Engine, audience: Audience) -> dict[str, int | str]:
    memory = engine.memory
    return {
        "messages": memory.messages.count_stored(audience),
        "records": memory.records.count(audience),
        "people": len(memory.roster.speakers(audience.channels)),
        "waiting": memory.segments.count_waiting(audience),
        "failed_segments": memory.segments.count_failed(audience),
        "model": engine.models.writer_name(),
    }
