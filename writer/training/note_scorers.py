"""Fitting the scorers of owners and of clarity, on chats that the filter and the annotator have not seen."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from memory.chat.labelled import Group
from memory.discussions.labels import Annotator
from memory.errors import SaysoError
from memory.language.text import stems
from memory.types import Embedder, Vectors
from writer.encoders.labels import BY_OWNER
from writer.encoders.saliency import SaliencyFilter
from writer.notes.choosing import owner_features
from writer.notes.clarity import clarity_features, topic_words
from writer.notes.quoting import Quote, dangles, pointers, quotes
from writer.training.examples import Example, examples_of, split
from writer.training.logistic import fit_logistic
from writer.training.noted import with_noted_records

EARLIER = 30  # Of a matter's messages, from which a wording may have taken its topic.
MISSABLE = 0.5  # In the weights of `topic_words`: one everyday word.
MISSABLE_SHARE = 0.4  # Where the quote has a word of its matter's title.


def train_note_scorers(
    groups: Sequence[Group], saliency: SaliencyFilter, annotator: Annotator, embedder: Embedder, out: Path
) -> None:
    """Notes are written for nearly any remark, so only chats with records teach what deserves one."""
    owners: list[tuple[Vectors, int]] = []
    clear: list[tuple[Vectors, bool]] = []
    for group in split(groups)[1]:
        if (noted := with_noted_records(group)).records:
            examples = examples_of(noted, embedder, annotator)
            owners += owner_lessons(examples, saliency) if group.records else []
            clear += clarity_lessons(noted, examples, saliency)
    weights = {"owners": fit_owners(owners), "clarity": fit_clarity(clear)}
    out.parent.mkdir(parents=True, exist_ok=True)
    rounded = {name: one.astype(float).round(4).tolist() for name, one in weights.items()}
    out.write_text(json.dumps(rounded) + "\n")


def owner_lessons(examples: Sequence[Example], saliency: SaliencyFilter) -> Iterator[tuple[Vectors, int]]:
    for one in examples:
        if labels := one.item.known_labels:
            owner = [one.label in kin for kin in BY_OWNER].index(True)
            yield owner_features(labels, saliency.read(one.item)), owner


def clarity_lessons(
    group: Group, examples: Sequence[Example], saliency: SaliencyFilter
) -> Iterator[tuple[Vectors, bool]]:
    matters = {label.id: label.matter for label in group.labels}
    titles = {matter.id: matter.title for matter in group.matters}
    said: dict[str | None, list[str]] = {}
    for one in examples:
        matter = matters.get(one.item.message.id)
        earlier = said.setdefault(matter, [])
        if one.record and matter and (labels := one.item.known_labels):
            reading = saliency.read(one.item)
            for quote in quotes(one.item):
                is_clear = _is_clear(one, quote, matters, titles[matter], earlier[-EARLIER:])
                yield clarity_features(one.item, labels, reading, quote), is_clear
        earlier.append(one.item.passage.said)


def fit_owners(lessons: Sequence[tuple[Vectors, int]]) -> Vectors:
    if len({owner for _, owner in lessons}) < len(BY_OWNER):
        raise SaysoError("Training needs more teams: those to validate on lack records of some owner.")
    features, owners = zip(*lessons, strict=True)
    fitted = LogisticRegression(C=0.3, fit_intercept=False, max_iter=2000).fit(np.array(features), owners)
    return np.asarray(fitted.coef_, np.float32)


def fit_clarity(lessons: Sequence[tuple[Vectors, bool]]) -> Vectors:
    if len({is_clear for _, is_clear in lessons}) < 2:
        raise SaysoError("Training needs more teams: those to validate on have too few labelled matters.")
    return fit_logistic(np.array([one for one, _ in lessons]), [one for _, one in lessons], looseness=1)


def _is_clear(
    example: Example, quote: Quote, matters: Mapping[str, str | None], title: str, earlier: Sequence[str]
) -> bool:
    """Its context is on its own matter, and it holds most of what the ideal record took from that matter."""
    assert example.record is not None
    item = example.item
    if any(matters.get(one.passage.message.id) != matters[item.message.id] for one in quote.context):
        return False
    known, own = stems(" ".join([title, *earlier])), stems(quote.said)
    ideal = topic_words(example.record.content, item)
    taken = {word: weight for word, weight in ideal.items() if word in known - own}
    shown = stems(" ".join(one.said for one in quote.context))
    missing = sum(weight for word, weight in taken.items() if word not in shown)
    if (own | shown).isdisjoint(topic_words(title, item)):
        first = quote.context[0].said if quote.context else quote.said
        return missing <= MISSABLE and not (pointers(first) or dangles(first) or own.isdisjoint(ideal))
    return missing <= max(MISSABLE, sum(ideal.values()) * MISSABLE_SHARE)
