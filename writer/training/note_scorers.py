"""Fitting the scorers of owners, kinds and clarity, on chats that the filter and annotator have not seen."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from memory.chat.labelled import Group, MessageLabel
from memory.discussions.labels import Act, Annotator
from memory.language.text import stems
from memory.types import Embedder, Vectors
from memory.writing.job import Item, Job
from writer.encoders.labels import BY_OWNER, Label
from writer.encoders.saliency import SaliencyFilter
from writer.notes.choosing import kind_features, owner_features
from writer.notes.clarity import clarity_features, topic_words
from writer.notes.quoting import Quote, dangles, pointers, quotes
from writer.training.examples import Example, labelled_jobs, split
from writer.training.implied import WEIGHT, implied_labels
from writer.training.logistic import Lesson, fit_classes, fit_logistic, write_weights
from writer.training.noted import with_noted_records

EARLIER = 30  # Of a matter's messages, from which a wording may have taken its topic.
MISSABLE = 0.5  # In the weights of `topic_words`: one everyday word.
MISSABLE_SHARE = 0.4  # Where the quote has a word of its matter's title.
LEANS_BELOW = 8  # Content words. A yes or no with fewer means nothing beside the wrong message.
LOOSENESS = 0.3
# As the speaker's record, and as the team's. Of any other act, the team's is an event.
_KINDS_OF = {
    Act.PROPOSAL: [Label.STANCE, Label.EVENT],
    Act.VIEW: [Label.STANCE, Label.EVENT],
    Act.COMMITMENT: [Label.COMMITMENT, Label.EVENT],
    Act.DONE: [Label.COMMITMENT, Label.EVENT],
    Act.FACT: [Label.FACT, Label.EVENT],
    Act.DECISION: [Label.DECISION],
}
Chat = tuple[Group, Sequence[tuple[Job, Example]]]  # Oldest first.


def train_note_scorers(
    groups: Sequence[Group], saliency: SaliencyFilter, annotator: Annotator, embedder: Embedder, out: Path
) -> None:
    chats = []
    for group in split(groups)[1]:
        jobs = labelled_jobs(with_noted_records(group), embedder, annotator)
        examples = [(job, one) for job, theirs in jobs for one in theirs]
        chats.append((group, sorted(examples, key=lambda pair: pair[1].item.message.order)))
    write_weights(fit_note_scorers(chats, saliency), out)


def fit_note_scorers(chats: Sequence[Chat], saliency: SaliencyFilter) -> dict[str, Vectors]:
    owners = fit_classes(
        [one for chat in chats for one in _owner_lessons(chat, saliency)], LOOSENESS, len(BY_OWNER)
    )
    kinds = [one for chat in chats for one in _kind_lessons(chat, saliency, owners)]
    rows: dict[Label, Vectors] = {}
    for kin in BY_OWNER:
        if len(kin) > 1:  # Each owner's kinds are only ever compared with each other.
            lessons = [Lesson(one, kin.index(label), weight) for one, label, weight in kinds if label in kin]
            # These move no weight, and give a row to a kind that the chats lack.
            lessons += [Lesson(0 * kinds[0][0], at) for at in range(len(kin))]
            rows |= zip(kin, fit_classes(lessons, LOOSENESS, len(kin)), strict=True)
    clarity = [one for chat in chats for one in _clarity_lessons(chat, saliency)]
    return {
        "owners": owners,
        "kinds": np.array([rows.get(label, 0 * rows[Label.FACT]) for label in Label]),
        "clarity": fit_logistic(clarity, looseness=0.5),
    }


def _owner_lessons(chat: Chat, saliency: SaliencyFilter) -> Iterator[Lesson]:
    """Notes are written for nearly any remark, so they do not teach what deserves a record."""
    group, examples = chat
    implied = implied_labels(group)
    for _, one in examples:
        label = one.label if group.records else implied.get(one.item.message.id)
        if label and (labels := one.item.known_labels):
            owner = [label in kin for kin in BY_OWNER].index(True)
            yield Lesson(
                owner_features(labels, saliency.read(one.item)), owner, 1 if group.records else WEIGHT
            )


def _kind_lessons(
    chat: Chat, saliency: SaliencyFilter, owners: Vectors
) -> Iterator[tuple[Vectors, Label, float]]:
    """Where a chat has no records, a message's act gives the kind for whichever owner it would get."""
    group, examples = chat
    acts = {label.id: label.act for label in group.labels}
    for _, one in examples:
        if (labels := one.item.known_labels) is None:
            continue
        reading = saliency.read(one.item)
        if group.records:
            yield kind_features(labels, reading), one.label, 1
        elif act := acts.get(one.item.message.id):
            kin = BY_OWNER[int(np.argmax(owners @ owner_features(labels, reading)))]
            for label in set(_KINDS_OF.get(act, [Label.EVENT])).intersection(kin):
                yield kind_features(labels, reading), label, WEIGHT


def _clarity_lessons(chat: Chat, saliency: SaliencyFilter) -> Iterator[Lesson]:
    group, examples = chat
    ideal = {label.id: label for label in group.labels}
    titles = {matter.id: matter.title for matter in group.matters}
    said: dict[str, list[str]] = {}
    for job, one in examples:
        item, label = one.item, ideal.get(one.item.message.id)
        if label is None or label.matter is None:
            continue
        earlier = said.setdefault(label.matter, [])
        if one.record and (labels := item.known_labels):
            reading = saliency.read(item)
            for quote in quotes(item):
                is_clear = _has_right_context(quote, label, ideal) and _has_its_topic(
                    item, quote, one.record.content, titles[label.matter], earlier[-EARLIER:]
                )
                yield Lesson(clarity_features(item, labels, reading, quote, live=job.is_live), is_clear)
        earlier.append(item.passage.said)


def _has_right_context(quote: Quote, label: MessageLabel, labels: Mapping[str, MessageLabel]) -> bool:
    """It is on the quote's own matter, and a short yes or no stands beside what it says that to."""
    shown = [labels.get(one.message.id) for one in quote.passages]
    if not all(one and one.matter == label.matter for one in shown):
        return False
    parent = labels.get(label.parent or "")
    if not (shown and shown[-1] and parent and label.response) or len(stems(quote.said)) > LEANS_BELOW:
        return True
    return shown[-1] is parent or (parent.option is not None and shown[-1].option == parent.option)


def _has_its_topic(item: Item, quote: Quote, wording: str, title: str, earlier: Sequence[str]) -> bool:
    """It holds most of what the ideal record's wording took from its matter."""
    known, own = stems(" ".join([title, *earlier])), stems(quote.said)
    ideal = topic_words(wording, item)
    taken = {word: weight for word, weight in ideal.items() if word in known - own}
    shown = stems(" ".join(one.said for one in quote.context))
    missing = sum(weight for word, weight in taken.items() if word not in shown)
    if (own | shown).isdisjoint(topic_words(title, item)):
        first = quote.context[0].said if quote.context else quote.said
        return missing <= MISSABLE and not (pointers(first) or dangles(first) or own.isdisjoint(ideal))
    return missing <= max(MISSABLE, sum(ideal.values()) * MISSABLE_SHARE)
