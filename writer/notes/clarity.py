"""How likely it is that a quote, with the context that it shows, can be understood by itself."""

import math
from collections.abc import Sequence

import numpy as np

from memory.discussions.labels import VIEWS, Act
from memory.language.text import LINK, commonness, content_words, stem, stems, words
from memory.records.grounding import REPORTING
from memory.types import Vectors
from memory.writing.job import Item, Job, Labels
from writer.encoders.saliency import Saliency, sigmoid
from writer.notes.choosing import note_scorers
from writer.notes.quoting import Excerpt, Quote, dangles, pointers, quotes

# A live chat has many messages on each matter, so it can spare those that may be unclear.
CLEAR_ENOUGH, CLEAR_ENOUGH_LIVE = 0.5, 0.85
CONTEXT_COST = 0.05
OPENING_WORDS = 6  # A pronoun among these has nothing to stand for in its own message.
EVERYDAY = 5.2  # Zipf frequency. A word that is commoner names no topic.


def least_clarity(job: Job, item: Item) -> float:
    """Below it there is no record, and the message is found by search alone."""
    return 0 if item.states_its_parent else CLEAR_ENOUGH_LIVE if job.is_live else CLEAR_ENOUGH


def clearest(item: Item, labels: Labels, reading: Saliency, attempt: str = "") -> tuple[Quote | None, float]:
    """The shortest quote that is nearly as clear as any, and the probability that it is clear."""
    weights = note_scorers()["clarity"]
    scored = [
        (quote, sigmoid(weights @ clarity_features(item, labels, reading, quote)))
        for quote in quotes(item, attempt)
    ]
    return max(scored, key=lambda one: one[1] - CONTEXT_COST * len(one[0].context), default=(None, 0))


def topic_words(text: str, item: Item) -> dict[str, float]:
    """Each stem that could name a topic, weighted by its rarity. People's names could not."""
    people = [*(one.speaker for one in item.shown), *(one.name for one in item.named)]
    names = set(words(" ".join(people)))
    return {
        stem(word): min(2.0, EVERYDAY - commonness(word))
        for word in content_words(text)
        if commonness(word) < EVERYDAY and word not in names and stem(word) not in REPORTING and len(word) > 1
    }


def clarity_features(item: Item, labels: Labels, reading: Saliency, quote: Quote) -> Vectors:
    earlier = stems(" ".join(one.said for one in item.parents))
    own = [
        *_of_text(quote.said, item),
        reading.needs_context,
        math.log(1.001 - reading.needs_context) / 5,
        abs(labels.agreement),
        item.states_its_parent,
        bool(item.parents),
        math.log1p(max(item.message.ts - item.parents[-1].message.ts, 0) / 600) ** 0.5 if item.parents else 0,
        math.log1p(sum(weight for word, weight in topic_words(quote.said, item).items() if word in earlier)),
    ]
    context = _of_context(item, labels, quote) if quote.context else [0] * 14
    acts = [labels.probability(*one) for one in (VIEWS, (Act.REMARK, Act.QUESTION), (Act.FACT,))]
    # A trait of the message counts differently where context is shown.
    alone, shown = ([0] * len(own), own) if quote.context else (own, [0] * len(own))
    return np.array([1, *acts, *alone, *shown, *context], np.float32)


def _of_text(text: str, item: Item) -> list[float]:
    weights = topic_words(LINK.sub("", text), item).values()
    points = [min(pointers(text), 2), pointers(" ".join(text.split()[:OPENING_WORDS])), dangles(text)]
    return [math.log1p(sum(weights)), max(weights, default=0), *points]


def _of_context(item: Item, labels: Labels, quote: Quote) -> list[float]:
    nearest, said = quote.context[-1].passage.message, topic_words(quote.said, item)
    shown = topic_words(_joined(quote.context), item)
    return [
        1,
        *_of_text(quote.context[0].said, item),
        math.log1p(sum(shown.values())),
        math.log1p(sum(weight for word, weight in said.items() if word in shown)),
        len(quote.context) - 1,
        nearest.seq == labels.parent,
        quote.context[0].passage is item.parents[0],
        any(person.id == nearest.person for person in item.named),
        nearest.person == item.message.person,
        any(one.said != one.passage.said for one in quote.context),
    ]


def _joined(context: Sequence[Excerpt]) -> str:
    return LINK.sub("", " ".join(one.said for one in context))
