"""Labelled questions as the ranker meets them, each with its whole chat as the pool."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from memory.chat.labelled import Group, Question
from memory.discussions.labels import UNKNOWN_ACTS
from memory.language.text import content_words, stem
from memory.query.anchor import Anchor, Asking, anchor
from memory.query.pool import MOST_TERMS, Pool
from memory.types import Embedder, Person
from writer.ranking.features import Matched
from writer.ranking.ranker import TrainedRanker
from writer.training.annotator.lessons import Lesson, with_variants
from writer.training.annotator.texts import matter_of
from writer.training.examples import throwaway_store
from writer.training.task_questions import task_questions

BORROWED = 3
NOT_UNDERSTOOD = 0.1  # The share of chats that are also shown as if in another language.
OF_TASKS = 8
# These have replies of their own, whose evidence is not the messages that answer a question.
REPORTS = ("summary", "open", "tasks", "expert", "dissent", "silent")


@dataclass(frozen=True)
class Case:
    question: Question
    matched: Matched
    topical: set[str] | None  # None where the labels do not say.

    @property
    def current(self) -> set[str]:
        people = self.question.people
        return {id_ for ids in people.values() for id_ in ids} if people else set(self.question.evidence)


def anchored_questions(
    lesson: Lesson, others: Sequence[Group], ranker: TrainedRanker, embedder: Embedder, chance: random.Random
) -> list[tuple[Question, Anchor]]:
    group, found = lesson.group, []
    numbers = {one.speaker: one.person for one in lesson.messages}

    def renumbered(person: Person) -> Person:
        return replace(person, id=numbers.get(person.name, 0))

    labelled = [one for one in group.questions if one.category not in REPORTS]
    of_tasks = list(task_questions(group, chance))
    of_tasks = chance.sample(of_tasks, min(OF_TASKS, len(of_tasks)))
    with throwaway_store(group, embedder) as memory:
        for one in (*labelled, *of_tasks, *_unanswerable(group, others, chance)):
            asked = anchor(memory, memory.operator_audience(), one.question, Asking(), ranker.understand)
            everyone = one.people is not None if one.evidence else asked.everyone
            informant = asked.informant and renumbered(asked.informant)
            people = tuple(map(renumbered, asked.people))
            found.append((one, replace(asked, everyone=everyone, people=people, informant=informant)))
    return found


def forms_of(lesson: Lesson, chance: random.Random) -> list[tuple[Lesson, bool]]:
    """A chat and its variants, each with whether it is to be `understood`."""
    foreign = [(lesson, False)] if chance.random() < NOT_UNDERSTOOD else []
    return [*((one, True) for one in with_variants(lesson, chance)), *foreign]


def cases_of(
    lesson: Lesson,
    questions: Sequence[tuple[Question, Anchor]],
    ranker: TrainedRanker,
    embedder: Embedder,
    *,
    understood: bool = True,
) -> Iterator[Case]:
    """A chat that is not `understood` stands in for one in another language."""
    messages, labels, gathered = lesson.messages, lesson.group.labels, None
    read = [one for channel in lesson.channels for one in ranker.annotator.annotate(channel, {})]
    if not understood:
        read = [
            replace(one, acts=UNKNOWN_ACTS, agreement=0, pasted=0, reversal=0, understood=False)
            for one in read
        ]
    vectors = dict(
        zip((one.seq for one in messages), embedder.embed([one.text for one in messages]), strict=True)
    )
    holding = Counter(term for one in messages for term in set(map(stem, content_words(one.text))))
    for question, asked in questions:
        counts = {term: holding[stem(term)] for term in content_words(asked.topic)[:MOST_TERMS]}
        pool = Pool.for_words(
            embedder.embed([asked.question, asked.topic or asked.question]), counts, len(messages)
        )
        pool.add(messages)
        pool.vectors, pool.annotations = vectors, {one.message.seq: one for one in read}
        matched = ranker.match(asked, pool, gathered)
        gathered, matter = matched.gathered, matter_of(question, labels)
        topical = (
            {one.id for one in labels if one.matter == matter} | set(question.evidence) if matter else None
        )
        yield Case(
            question, matched, set() if asked.everyone and not (matter or question.evidence) else topical
        )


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
