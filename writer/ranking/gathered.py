"""A pool's messages with their labels, as arrays."""

from collections import defaultdict
from functools import cached_property

import numpy as np

from memory.discussions.labels import ACTS, UNKNOWN_ACTS, VIEWS, Act, Annotation
from memory.language.dates import names_a_date
from memory.language.text import stem, words
from memory.query.pool import Pool
from memory.records.chains import Chain
from memory.types import Message, Record, Vectors
from writer.annotator import cues, state
from writer.annotator.encoder import LONGEST
from writer.annotator.graph import Array, sigmoid
from writer.annotator.pairs import numbered, same


class Gathered:
    """A pool's messages, oldest first, and all about them that no question changes."""

    def __init__(self, pool: Pool, topic_width: int) -> None:
        self.messages = sorted(pool.messages.values(), key=lambda message: message.order)
        self.labels = [pool.annotations.get(one.seq) or _unread(one, topic_width) for one in self.messages]
        self.understood = np.array([one.understood for one in self.labels])
        self.words = [words(one.text) for one in self.messages]
        self.stems = [set(map(stem, found)) for found in self.words]
        nothing = np.zeros_like(pool.topic_vector)
        self.vectors = np.array([pool.vectors.get(one.seq, nothing) for one in self.messages])
        self.states = np.array([one.state for one in self.labels]) * self.understood[:, None]
        self.topics = self.states[:, state.TOPIC]
        self.acts = np.array([one.acts for one in self.labels])
        self.discussions = numbered(one.discussion for one in self.labels)
        self.claims: dict[str, list[tuple[Record, Chain]]] = defaultdict(list)
        for record, chain in pool.records():
            self.claims[record.from_ids[0]].append((record, chain))

    @cached_property
    def weights(self) -> Vectors:
        """How much each message says of its matter."""
        return 1.1 - self.acts[:, ACTS.index(Act.REMARK)]

    @cached_property
    def same_discussion(self) -> Array:
        return same(one.discussion for one in self.labels)

    @cached_property
    def same_channel(self) -> Array:
        return same(one.channel for one in self.messages)

    @cached_property
    def back(self) -> Array:
        """How many messages the column is before the row, where they share a channel."""
        place = np.tril(self.same_channel).sum(axis=1, dtype=np.float32)
        return place[:, None] - place

    @cached_property
    def dated(self) -> list[bool]:
        return [names_a_date(one.text[:LONGEST]) for one in self.messages]

    @cached_property
    def cosines(self) -> tuple[Vectors, Vectors]:
        """Of each two messages: by the annotator where it knows their language, and by the embedder."""
        plain = self.vectors @ self.vectors.T
        return np.where(np.outer(self.understood, self.understood), self.topics @ self.topics.T, plain), plain

    @cached_property
    def likeness(self) -> Vectors:
        return (self.cosines[0] + self.cosines[1]) / 2

    @cached_property
    def described(self) -> list[Array]:
        views, groups = self.acts[:, [ACTS.index(act) for act in VIEWS]].sum(axis=1), self.discussions
        flags = sigmoid(self.states[:, state.CUES])
        return [
            *self.acts.T,
            np.log((views + 0.02) / (1.02 - views)) / 3,
            *([one.agreement for one in self.labels], [one.pasted for one in self.labels], self.understood),
            *(
                flags[:, cues.OPENS.start],
                flags[:, cues.CHATTER.start],
                sigmoid(self.states[:, state.SIDED.start]),
            ),
            [one.reversal for one in self.labels],
            np.log1p([min(len(found), 40) for found in self.words]) / 3,
            ["?" in one.text for one in self.messages],
            [any(map(str.isdigit, found)) for found in self.words],
            [one.thread is not None for one in self.messages],
            np.log(np.minimum(np.bincount(groups), 30))[groups] / 2,
            np.log1p(np.minimum(np.bincount(groups, views), 12))[groups] / 2,
            np.unique(groups, return_index=True)[1][groups] == np.arange(len(groups)),
        ]


def _unread(message: Message, topic_width: int) -> Annotation:
    blank = np.zeros(state.TOPIC.start + topic_width, np.float32)
    return Annotation(message, -message.seq, None, UNKNOWN_ACTS, 0, 0, 0, blank, understood=False)
