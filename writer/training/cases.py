"""Labelled questions as the query pipeline meets them, before and after records are written."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memory.chat.labelled import Group, Question
from memory.query.anchor import Anchor, Asking, anchor
from memory.query.features import Features
from memory.query.pool import Pool, add_previous
from memory.query.separate import gather_features
from memory.types import Embedder, Vectors
from writer.training.examples import throwaway_store
from writer.training.likely_records import write_likely_records

WRITTEN_SHARES = (1.0, 1.0, 0.6)  # The Writer is sometimes behind.
BORROWED = 3


@dataclass
class Case:
    group: Group
    question: Question
    written: bool
    anchor: Anchor
    pool: Pool
    features: Features
    table: Vectors

    def wanted(self, scorer: str) -> set[str]:
        """The messages that a scorer should pick. Empty where the labels do not say."""
        question, records = self.question, self.group.records
        if not question.evidence:
            return set()
        if question.people is None:
            related = {*question.evidence, *question.stale}
            return {"first": related, "evidence": set(question.evidence)}.get(scorer, set())
        current = {id_ for ids in question.people.values() for id_ in ids}
        views = current | set(question.stale)
        topics = [record.topic for record in records if record.from_ids[0] in views]
        topic = max(topics, key=topics.count, default=None)
        on_topic = views | {record.from_ids[0] for record in records if topic and record.topic == topic}
        wanted = {
            "first": on_topic,
            "evidence": current,
            "view": views,
            "topic": on_topic if records else set(),
        }
        return wanted[scorer]


def cases_of(
    group: Group, others: Sequence[Group], embedder: Embedder, seed: int, *, with_records: bool = True
) -> Iterator[Case]:
    chance = random.Random(f"{seed}{group.name}")
    questions = [*group.questions, *_unanswerable(group, others, chance)]
    with throwaway_store(group, embedder) as memory:
        memory.indexing.catch_up()
        audience = memory.operator_audience()
        for written in (False, True) if with_records else (False,):
            if written:
                write_likely_records(memory, group, chance, chance.choice(WRITTEN_SHARES))
            for question in questions:
                anchored = anchor(memory, audience, question.question, Asking())
                pool, features = gather_features(memory, audience, anchored)
                if features:
                    add_previous(memory, audience, pool, features.messages)
                    yield Case(group, question, written, anchored, pool, features, features.table())


def _unanswerable(group: Group, others: Sequence[Group], chance: random.Random) -> Iterator[Question]:
    """Other teams' questions, and this team's with the wrong person named."""
    foreign = [one for other in others if other is not group for one in other.questions if one.evidence]
    for question in chance.sample(foreign, min(BORROWED, len(foreign))):
        yield Question(id="borrowed", question=question.question)
    speakers = sorted({message.speaker for message in group.messages})
    authors = {message.id: message.speaker for message in group.messages}
    misnamed = []
    for question in group.questions:
        named = [name for name in speakers if name in question.question]
        if len(named) == 1 < len(speakers) and {authors[id_] for id_ in question.evidence} == set(named):
            wrong = chance.choice([name for name in speakers if name != named[0]])
            misnamed.append(Question(id="misnamed", question=question.question.replace(named[0], wrong)))
    yield from chance.sample(misnamed, len(misnamed) // 2)
