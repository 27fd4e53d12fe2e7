"""The second stage: the network that reads a message among its neighbours."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from memory.chat.labelled import Group
from memory.chat.plain import PlainMessage
from memory.discussions.labels import ACTS, VIEWS
from memory.types import Message, Vectors
from writer.annotator import context
from writer.annotator.graph import Network
from writer.annotator.pairs import same
from writer.training.annotator.lessons import Lesson, LinkedLine, to_lesson
from writer.training.annotator.texts import backs_proposal, response_of, side_of
from writer.training.graphs import fit_network, tensor

States = Callable[[Sequence[Message]], Vectors]
LABELS = (context.ACT, context.RESPONSE, context.LEANING, context.SIDED, context.REVERSAL)
UNKNOWN = -100
NOISE = 0.6  # On the encoder's logits, which are too sure of the messages that it learned from.
FULL_WINDOW = 100  # Messages.


@dataclass(frozen=True)
class Example:
    window: context.Window
    parents: Any  # The right columns of each row. None of them, where the labels do not say.
    kin: Any
    classes: Any  # Each message's act, response and leaning, and whether it takes a side or leaves one.


def chat_examples(lesson: Lesson, states: States) -> list[Example]:
    labels, matters = lesson.labels, {one.id: one for one in lesson.group.matters}
    stated, found = any(one.response for one in labels.values()), []
    reversals = set(_reversals(lesson))
    for messages in lesson.channels:
        theirs = [labels[one.id] for one in messages]
        earlier = np.tri(len(messages), k=-1, dtype=bool)
        parents = np.array([[one.parent == other.id for other in theirs] for one in theirs]) & earlier
        kin = same(one.matter or one.id for one in theirs) & earlier
        kin |= parents & np.array([one.matter is None for one in theirs])[:, None]
        starts = np.diag(~kin.any(axis=1))
        classes = [
            [
                ACTS.index(one.act),
                response_of(one, labels.get(one.parent or ""), stated),
                backs_proposal(one, matters),
                bool(side_of(one)) if one.act in VIEWS else None,
                one.id in reversals,
            ]
            for one in theirs
        ]
        known = [[UNKNOWN if one is None else int(one) for one in row] for row in classes]
        parents |= starts & ~parents.any(axis=1)
        found.append(Example(_window(messages, states), parents, kin | starts, np.array(known)))
    return found


def linked_example(lines: Sequence[LinkedLine], states: States) -> Example:
    plain = [PlainMessage(one.id, one.log, one.speaker, one.ts.timestamp(), one.text) for one in lines]
    messages = to_lesson(Group(lines[0].log, plain, [], [])).messages
    by_id, conversation = {one.id: one for one in lines}, {one.id: one.id for one in lines}
    links = [by_id[one.id].parents or [] for one in messages]
    for message, ids in zip(messages, links, strict=True):
        conversation[message.id] = conversation.get(ids[0], ids[0]) if ids else message.id
    parents = np.tril(np.array([[other.id in ids for other in messages] for ids in links]))
    kin = np.tril(same(conversation[one.id] for one in messages), -1) | parents
    classes = np.full((len(messages), len(LABELS)), UNKNOWN)
    return Example(_window(messages, states), parents, kin & parents.any(axis=1, keepdims=True), classes)


def train_context(examples: Sequence[Example], epochs: int, seed: int) -> dict[str, Any]:
    return fit_network("context", examples, _loss, epochs, seed)


def _reversals(lesson: Lesson) -> Iterator[str]:
    labels, held = lesson.labels, dict[tuple[int, str | None], str]()
    for message in lesson.messages:
        if side := side_of(label := labels[message.id]):
            if held.get((message.person, label.matter), side) != side:
                yield message.id
            held[message.person, label.matter] = side


def _window(messages: Sequence[Message], states: States) -> context.Window:
    return context.Window(*(one.astype(np.float16) for one in context.to_window(messages, states(messages))))


def _loss(network: Network, example: Example) -> Any:
    window = context.Window(*map(tensor, example.window))
    window = window._replace(
        cues=window.cues + NOISE * torch.randn_like(window.cues),
        topics=functional.dropout(window.topics, 0.3),
    )
    read, classes = context.read_in_context(network, window), torch.as_tensor(example.classes)
    inferred = 1 - window.stated.sum(1, keepdim=True)
    kin = tensor(example.kin) * inferred
    loss = _pointing(read.parents, tensor(example.parents) * inferred)
    loss += _pointing(read.kin, kin) + 0.3 * _pointing(read.first_kin, kin)
    for column, part in enumerate(LABELS):
        logits = read.labels[:, part]
        logits = functional.pad(logits, (1, 0)) if logits.shape[1] == 1 else logits
        loss += functional.cross_entropy(logits, classes[:, column], reduction="sum", ignore_index=UNKNOWN)
    return loss / FULL_WINDOW


def _pointing(logits: Any, right: Any) -> Any:
    return -((logits.softmax(1) * right).sum(1)[right.sum(1) > 0] + 1e-6).log().sum()
