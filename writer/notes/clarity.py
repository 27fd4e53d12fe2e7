"""How likely it is that a quote, with the context that it shows, can be understood by itself."""

import math
import re
from collections.abc import Sequence

import numpy as np

from memory.discussions.labels import VIEWS, Act
from memory.language.text import LINK, commonness, content_words, stem, stems, words
from memory.records.grounding import REPORTING
from memory.types import Vectors
from memory.writing.job import Item, Job, Labels
from writer.encoders.saliency import Saliency, sigmoid
from writer.notes.choosing import read_scorers
from writer.notes.quoting import Excerpt, Quote, dangles, pointers, quotes

# A live chat has many views and facts on each matter, so it can spare those that may be unclear.
CLEAR_ENOUGH, CLEAR_ENOUGH_LIVE = 0.5, 0.7
CONTEXT_COST = 0.05
ALONE_COST_LIVE = 0.2  # The scorer learns from notes, and a meeting's notes take their topic as known.
OPENING_WORDS = 6  # A pronoun among these has nothing to stand for in its own message.
EVERYDAY = 5.2  # Zipf frequency. A word that is commoner names no topic.
_CAPITALISED = re.compile(r"(?<=[\w,] )[A-Z]\w+")
_CONTEXT_ACTS = (
    VIEWS,
    (Act.PROPOSAL,),
    (Act.QUESTION,),
    (Act.DECISION,),
    (Act.COMMITMENT, Act.DONE),
    (Act.REMARK,),
)
_CONTEXT_TRAITS = 16 + 2 * len(_CONTEXT_ACTS)  # As many as `_of_context` gives.


def least_clarity(job: Job, item: Item) -> float:
    """Below it there is no record, and the message is found by search alone."""
    if item.states_its_parent:
        return 0
    is_said_once = item.labels and item.labels.act in (Act.DECISION, Act.COMMITMENT)
    return CLEAR_ENOUGH_LIVE if job.is_live and not is_said_once else CLEAR_ENOUGH


def clearest(
    job: Job, item: Item, labels: Labels, reading: Saliency, attempt: str = ""
) -> tuple[Quote | None, float]:
    """The shortest quote that is nearly as clear as any, and the chance that it is clear."""

    def chance(quote: Quote) -> float:
        features = clarity_features(item, labels, reading, quote, live=job.is_live)
        return sigmoid(read_scorers()["clarity"] @ features) - ALONE_COST_LIVE * (
            job.is_live and not quote.context
        )

    scored = [(quote, chance(quote)) for quote in quotes(item, attempt)]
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


def clarity_features(item: Item, labels: Labels, reading: Saliency, quote: Quote, *, live: bool) -> Vectors:
    earlier = stems(" ".join(one.said for one in item.parents))
    own = [
        *_of_text(quote.said, item),
        reading.needs_context,
        math.log(1.001 - reading.needs_context) / 5,
        abs(labels.agreement),
        item.states_its_parent,
        live,
        bool(item.parents),
        math.log1p(max(item.message.ts - item.parents[-1].message.ts, 0) / 600) ** 0.5 if item.parents else 0,
        math.log1p(sum(weight for word, weight in topic_words(quote.said, item).items() if word in earlier)),
    ]
    context = _of_context(item, labels, quote) if quote.context else [0] * _CONTEXT_TRAITS
    acts = [labels.probability(*one) for one in (VIEWS, (Act.REMARK, Act.QUESTION), (Act.FACT,))]
    # A trait of the message counts differently where context is shown.
    alone, shown = ([0] * len(own), own) if quote.context else (own, [0] * len(own))
    return np.array([1, *acts, *alone, *shown, *context], np.float32)


def _of_text(text: str, item: Item) -> list[float]:
    weights = topic_words(LINK.sub("", text), item)
    proper = {stem(word.lower()) for word in _CAPITALISED.findall(text)} & weights.keys()
    return [
        math.log1p(sum(weights.values())),
        max(weights.values(), default=0),
        math.log1p(len(proper)),
        math.log1p(len(words(text))),
        min(pointers(text), 2),
        pointers(" ".join(text.split()[:OPENING_WORDS])),
        dangles(text),
    ]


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
        *(quote.context[at].passage.act in acts for at in (0, -1) for acts in _CONTEXT_ACTS),
    ]


def _joined(context: Sequence[Excerpt]) -> str:
    return LINK.sub("", " ".join(one.said for one in context))
