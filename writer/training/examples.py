"""Labelled chats as the Writer meets them: jobs, built by the serving code in a throwaway store."""

import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from memory.chat.labelled import Group, IdealRecord
from memory.chat.plain import store_plain
from memory.discussions.annotating import annotate_all
from memory.discussions.labels import Annotator
from memory.store import Memory
from memory.types import GROUP, Embedder
from memory.writing.apply import apply
from memory.writing.job import Item, Job, Written
from memory.writing.prepare import prepare
from writer.encoders.labels import Label, label_of

DATA = Path(__file__).parents[2] / "data"  # In a checkout. An installed package has none.
CHATS = DATA / "chats"
VALIDATION_EVERY = 5


@dataclass(frozen=True)
class Example:
    item: Item
    record: IdealRecord | None

    @property
    def label(self) -> Label:
        if self.record is None:
            return Label.SKIP
        owner = self.record.owner
        return label_of(self.record.kind, of_group=owner == GROUP, of_speaker=owner == self.record.source)


def with_records(groups: Sequence[Group]) -> list[Group]:
    """Only these can teach what to record."""
    return [group for group in groups if group.records]


def split(groups: Sequence[Group]) -> tuple[list[Group], list[Group]]:
    """Training and validation teams. A team's side depends on its name alone, so adding chats moves none."""
    held_out = [group for group in groups if zlib.crc32(group.name.encode()) % VALIDATION_EVERY == 0]
    return [group for group in groups if group not in held_out], held_out


def shortened(group: Group, length: int | None) -> Group:
    """A chat's first messages, with the records and questions that rest on those alone."""
    if length is None or length >= len(group.messages):
        return group
    messages = sorted(group.messages, key=lambda message: message.ts)[:length]
    ids = {message.id for message in messages}
    questions = [one for one in group.questions if one.evidence and ids.issuperset(one.evidence)]
    return Group(group.name, messages, questions, [one for one in group.records if one.from_ids[0] in ids])


def fingerprint(chats: Sequence[Group]) -> str:
    """Tells these chats from others, so that a run resumes only on the ones that it began with."""
    content = [
        (chat.name, [one.text for one in chat.messages], chat.records, chat.questions) for chat in chats
    ]
    return f"{zlib.crc32(repr(content).encode()):08x}"


@contextmanager
def throwaway_store(group: Group, embedder: Embedder) -> Iterator[Memory]:
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder), embedder) as memory:
        store_plain(memory, group.messages)
        yield memory


def labelled_jobs(
    group: Group, embedder: Embedder, annotator: Annotator | None = None
) -> list[tuple[Job, list[Example]]]:
    ideal = {record.from_ids[0]: record for record in reversed(group.records)}
    jobs = []
    with throwaway_store(group, embedder) as memory:
        if annotator:
            sum(annotate_all(memory, annotator))
        memory.segments.close_ready()
        while segment := memory.segments.next():
            job = prepare(memory, segment)
            apply(memory, segment, job, Written("", ()))
            jobs.append((job, [Example(item, ideal.get(item.message.id)) for item in job.items]))
    return jobs


def examples_of(group: Group, embedder: Embedder, annotator: Annotator | None = None) -> list[Example]:
    found = [example for _, examples in labelled_jobs(group, embedder, annotator) for example in examples]
    return sorted(found, key=lambda example: example.item.message.order)
