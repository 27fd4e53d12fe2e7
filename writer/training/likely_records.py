"""Records with a small Writer's faults, made without a language model, for training the scorers."""

import random
from collections.abc import Sequence
from functools import cache

from memory.chat.labelled import Group
from memory.store import Memory
from memory.types import GROUP, Kind, Message
from memory.writing.job import Passage
from memory.writing.loop import write_next
from writer.notes.quoting import quotation
from writer.notes.writer import ModelWriter
from writer.runtime.prompt import Prompt, Reply
from writer.training.examples import split

MISSED = 0.15
SPURIOUS = 0.15
MISFILED = 0.1
UNLINKED = 0.3
QUOTED = 0.55
WITH_CONTEXT = 0.8


def write_likely_records(memory: Memory, group: Group, chance: random.Random, share: float = 1) -> None:
    """Write the first `share` of a chat. On its own training teams, the filter is too good to use."""
    training, _ = split([group])
    if training and group.records:
        return _spoil_ideal_records(memory, group, chance, share)
    memory.segments.close_ready()
    audience = memory.operator_audience()
    while memory.segments.count_waiting(audience) > (1 - share) * len(group.messages):
        if write_next(memory, _filter_alone()) is None:
            break
    return None


@cache
def _filter_alone() -> ModelWriter:
    """A Writer that takes each of the filter's suggestions, and quotes."""

    def follow_priors(prompts: Sequence[Prompt]) -> list[Reply]:
        return [Reply(max(one.openings, key=one.openings.__getitem__), finished=False) for one in prompts]

    return ModelWriter(follow_priors, lambda: "filter")


def _spoil_ideal_records(memory: Memory, group: Group, chance: random.Random, share: float) -> None:
    messages = memory.messages.get(memory.operator_audience(), (message.id for message in group.messages))
    accounts = {message.speaker: message.account for message in messages.values()}
    ideal = {record.from_ids[0]: record for record in group.records}
    chains: dict[str, str | None] = {}
    with memory.db.transaction():
        for message in sorted(messages.values(), key=lambda one: one.order)[: int(share * len(messages))]:
            memory.db.execute("UPDATE messages SET waiting = 0 WHERE seq = ?", message.seq)
            record = ideal.get(message.id)
            owner, kind, content = (
                message.speaker,
                chance.choice([Kind.STANCE, Kind.FACT]),
                _quoted(message, messages, chance),
            )
            chain = None
            if record and chance.random() > MISFILED:
                owner, kind = record.owner, record.kind
                content = content if chance.random() < QUOTED else record.content
                chain = chains.get(record.supersedes or "") if chance.random() > UNLINKED else None
            if chance.random() < (1 - MISSED if record else SPURIOUS):
                vector = memory.indexing.embed([content])[0]
                account = None if owner == GROUP else accounts.get(owner, message.account)
                chain = memory.records.add(
                    [message], account, kind, content, vector, model="ideal", chain=chain
                )
            if record:
                chains[record.id] = chain


def _quoted(message: Message, messages: dict[str, Message], chance: random.Random) -> str:
    parent = messages.get(message.thread or "")
    context = [Passage(parent, parent.text)] if parent and chance.random() < WITH_CONTEXT else []
    return quotation(Passage(message, message.text), context, "") or message.text
