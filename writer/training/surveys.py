"""Training the scorer of surveys, which learns who spoke on a matter apart from whether it was discussed."""

import random
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from torch.nn import functional

from memory.chat.labelled import Group, Question
from memory.discussions.labels import VIEWS
from memory.language.text import content_words
from memory.query.anchor import Anchor
from memory.types import Embedder, Vectors
from writer.annotator.graph import Network
from writer.ranking.ranker import TrainedRanker
from writer.ranking.scorer import EVIDENCE, VIEW
from writer.training.annotator.lessons import Lesson, to_lesson
from writer.training.annotator.texts import matter_of
from writer.training.cases import cases_of, forms_of
from writer.training.excerpts import EXCERPTS, Asked, excerpt_of
from writer.training.graphs import fit_network, tensor
from writer.training.scorer import Example, draw, scorer_as, to_example

TOPICS = 10  # Of one chat, in a step.
FOREIGN = 5


def topics_in(group: Group, ranker: TrainedRanker, chance: random.Random) -> Iterator[Asked]:
    """Each matter with two voices, by every name that it has, and by a few words of one of them."""
    speakers = {one.id: one.speaker for one in group.messages}
    surveys = [one for one in group.questions if one.people and one.evidence]
    for matter in group.matters:
        asked = [one for one in surveys if matter_of(one, group.labels) == matter.id]
        views = [one.id for one in group.labels if one.matter == matter.id and one.act in VIEWS]
        people = {name: [id_ for id_ in views if speakers[id_] == name] for name in set(speakers.values())}
        if not asked and sum(map(bool, people.values())) < 2:
            continue
        labelled = Question(id="matter", question="", evidence=views, people=people, matter=matter.id)
        names = [matter.title.rstrip("?"), *matter.topics]
        names += [] if matter.topics else [_few_words(names[0], chance)]
        yield from (_survey(next(iter(asked), labelled), name) for name in names if name)
        for one in asked:
            found = one.topic or [one.question[a:b] for a, b in ranker.understand(one.question).topic]
            yield _survey(one, " ".join(found) or one.question)


def _few_words(title: str, chance: random.Random) -> str:
    words = content_words(title)
    start = chance.randint(0, max(len(words) - 3, 0))
    return " ".join(words[start : start + 4])


def _survey(question: Question, topic: str) -> Asked:
    return question, Anchor(topic, topic, everyone=True)


def survey_examples(
    groups: Sequence[Group],
    ranker: TrainedRanker,
    embedder: Embedder,
    weights: Mapping[str, Vectors],
    seed: int,
) -> Iterator[Example]:
    chance = random.Random(seed)
    topics = {group.name: list(topics_in(group, ranker, chance)) for group in groups}

    def example(chat: Lesson, asked: Sequence[Asked], understood: bool = True) -> Iterator[Example]:
        if len(chat.messages) > 1 and asked:
            yield to_example(list(cases_of(chat, asked, ranker, embedder, understood=understood)), weights)

    for group in (one for one in groups if topics[one.name]):
        others = [anchor for name, theirs in topics.items() if name != group.name for _, anchor in theirs]
        foreign = chance.sample(others, min(FOREIGN, len(others)))
        asked = topics[group.name] + [(Question(id="foreign", question=one.topic), one) for one in foreign]
        lesson = to_lesson(group)
        for chat, understood in forms_of(lesson, chance):
            yield from example(chat, asked, understood)
        for _ in range(EXCERPTS):
            yield from example(*excerpt_of(lesson, asked, chance))


def train_surveys(
    examples: Sequence[Example], weights: Mapping[str, Vectors], epochs: int, seed: int
) -> dict[str, Any]:
    """It starts as the scorer of other questions."""
    return fit_network("survey", examples, _loss, epochs, seed, scorer_as("survey", weights), pace=0.6)


def _loss(network: Network, example: Example) -> Any:
    logits, wanted, answerable, discussed = draw(network, example, TOPICS)
    loss = 4 * functional.binary_cross_entropy_with_logits(answerable, discussed.float(), reduction="sum")
    # A doubt that the matter came up at all must not thin out its rows.
    logits, wanted, speakers = logits[discussed], wanted[discussed], tensor(example.speakers)
    each = functional.binary_cross_entropy_with_logits(logits, wanted.clamp(min=0), reduction="none")
    loss += (each * (wanted >= 0)).sum((0, 1)) @ tensor([0.6, 0.6, 0.4])
    theirs = logits[:, None] - 60 * (1 - speakers)[..., None]
    voiced = (wanted[..., VIEW] @ speakers.T).sign()
    likeliest = theirs[..., VIEW].amax(-1)
    loss += 2 * functional.binary_cross_entropy_with_logits(likeliest, voiced, reduction="sum")
    # Of a person's messages, a row must cite one that stands.
    standing = (theirs[..., EVIDENCE].softmax(-1) * wanted[:, None, :, EVIDENCE]).sum(-1)
    loss -= ((standing + 1e-3).log() * (wanted[..., EVIDENCE] @ speakers.T).sign()).sum()
    return loss / (20 * TOPICS)
