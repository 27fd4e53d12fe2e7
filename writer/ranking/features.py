"""What the scorer knows about each gathered message. No feature names a person or a topic."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from memory.discussions.labels import ACTS, UNKNOWN_ACTS, VIEWS, Act, Annotation
from memory.language.text import commonness, stem, words
from memory.query.anchor import Anchor
from memory.query.pool import STALE_PENALTY, Pool
from memory.records.chains import Chain
from memory.types import Message, Record, Vectors
from writer.annotator import cues, state
from writer.annotator.graph import Array, sigmoid
from writer.annotator.pairs import Pairs, numbered, points_at, same, stacked
from writer.ranking.naming import namings

WORDS_WEIGHT = 0.4  # Beside a cosine.
FEEDBACK = 4  # The best hits, which say the topic in the team's own words.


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
        self.groupings = [
            numbered(one.discussion for one in self.labels),
            numbered(one.thread or one.id for one in self.messages),
        ]
        self.claims: dict[str, list[tuple[Record, Chain]]] = defaultdict(list)
        for record, chain in pool.records():
            self.claims[record.from_ids[0]].append((record, chain))

    @cached_property
    def wholes(self) -> list[tuple[Vectors, Vectors]]:
        """For each grouping, each group's topic by the annotator's vectors and by the embedder's."""
        weights = 1.1 - self.acts[:, [ACTS.index(Act.REMARK)]]
        return [
            (_unit(_sum_by(groups, self.topics * weights)), _unit(_sum_by(groups, self.vectors * weights)))
            for groups in self.groupings
        ]

    @cached_property
    def described(self) -> list[Array]:
        views, groups = self.acts[:, [ACTS.index(act) for act in VIEWS]].sum(axis=1), self.groupings[0]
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
            np.log1p([min(len(found), 40) for found in self.words]) / 3,
            ["?" in one.text for one in self.messages],
            [any(map(str.isdigit, found)) for found in self.words],
            [one.thread is not None for one in self.messages],
            np.log(np.minimum(np.bincount(groups), 30))[groups] / 2,
            np.log1p(np.minimum(np.bincount(groups, views), 12))[groups] / 2,
            np.unique(groups, return_index=True)[1][groups] == np.arange(len(groups)),
        ]

    def edges(self, rows: Sequence[int]) -> Vectors:
        """How each two of these messages stand to each other."""
        messages, labels = [self.messages[row] for row in rows], [self.labels[row] for row in rows]
        pairs, here = Pairs(messages), same(one.channel for one in messages)
        place = np.tril(here).sum(axis=1)
        apart = np.where(here, np.minimum(np.abs(place[:, None] - place), 30), 30)
        answers = points_at([one.parent for one in labels], [one.seq for one in messages])
        leaning, order = np.tanh(self.states[rows, state.LEANING.start] / 2), np.arange(len(rows))
        columns = [
            *(np.log1p(apart) / 2, apart == 1, order[:, None] > order, here),
            np.minimum(np.log1p(np.abs(pairs.seconds) / 60), 9) / 4,
            *(same(one.discussion for one in labels), pairs.same_thread, answers, answers.T),
            *(
                pairs.same_speaker,
                pairs.same_speaker * np.outer(leaning, leaning),
                pairs.names | pairs.addresses,
            ),
            *(2 * self.topics[rows] @ self.topics[rows].T, pairs.shared_words),
        ]
        return stacked(columns, (len(rows), len(rows)))


class Matched:
    """How the gathered messages match one question. `query` is the annotator's vector of it."""

    def __init__(self, anchor: Anchor, pool: Pool, gathered: Gathered, query: Vectors) -> None:
        self.anchor, self.pool, self.gathered, self._query = anchor, pool, gathered, query
        messages = gathered.messages
        self._fading = STALE_PENALTY * np.array([pool.staleness(one) for one in messages], np.float32)
        self._held = np.array(
            [[term in found for term in pool.rarity] for found in gathered.stems], np.float32
        )
        self.meaning = gathered.vectors @ pool.topic_vector
        for row, message in enumerate(messages):
            for record, _ in gathered.claims.get(message.id, ()):
                self._add_record(row, record)
        self.meaning -= self._fading
        self.coverage = self._covered(self._held) * (1 - self._fading)
        self.match = self.meaning + WORDS_WEIGHT * self.coverage
        named = {person.id for person in anchor.named}
        self.by_named = np.array([one.person in named for one in messages])
        self.names_named = np.array(
            [
                any(about for person in anchor.named for _, about in namings(one.text, person))
                for one in messages
            ]
        )

    def table(self) -> Vectors:
        anchor, gathered, pool = self.anchor, self.gathered, self.pool
        tuned = gathered.understood & (anchor.language == "en")
        likeness = np.where(tuned, gathered.topics @ self._query - self._fading, self.meaning)
        whole = self.meaning if anchor.everyone else gathered.vectors @ pool.question_vector - self._fading
        best = likeness + self.match
        scores = [likeness, self.meaning, whole, self.coverage, self._like_the_best(best)]
        for groups, (topics, vectors) in zip(gathered.groupings, gathered.wholes, strict=True):
            plain = (vectors @ pool.topic_vector)[groups] - self._fading
            scores += [plain, np.where(tuned, (topics @ self._query)[groups] - self._fading, plain)]
            scores += [
                self._covered(_sum_by(groups, self._held) > 0)[groups],
                _best_by(groups, best)[groups] / 2,
            ]
        absent = sum(pool.rarity[stem(word)] for word in pool.absent) / (sum(pool.rarity.values()) or 1)
        theirs = self.by_named | self.names_named
        columns = [
            *(3 * score for score in scores),
            *(5 * np.maximum(score - score.max(), -0.5) for score in scores),
            *(_rank(best), _rank(best - 9 * ~theirs) * theirs, self.by_named, self.names_named),
            *(bool(anchor.named) and not anchor.everyone, anchor.everyone, anchor.historical, anchor.group),
            *(min(len(pool.rarity), 10) / 5, min(absent, 1)),
            max((min(6.5 - commonness(word), 4) / 4 for word in pool.absent), default=0),
            *gathered.described,
        ]
        return stacked(columns, (len(best),))

    def share_of_topic(self, stems: set[str]) -> float:
        """How much of the topic these stems hold, by rarity."""
        return float(self._covered(np.array([term in stems for term in self.pool.rarity])))

    def _covered(self, held: Array) -> Array:
        rarity = np.array(list(self.pool.rarity.values()), np.float32)
        return held @ rarity / (rarity.sum() or 1)

    def _add_record(self, row: int, record: Record) -> None:
        """A record can spell out what its message only points at."""
        said = set(map(stem, words(record.content)))
        self._held[row] = np.maximum(self._held[row], [term in said for term in self.pool.rarity])
        if (vector := self.pool.record_vectors.get(record.seq)) is not None:
            self.meaning[row] = max(self.meaning[row], vector @ self.pool.topic_vector)

    def _like_the_best(self, best: Vectors) -> Array:
        top, vectors = np.argsort(-best)[:FEEDBACK], self.gathered.vectors
        weights, likeness = np.exp(3 * (best[top] - best.max())), vectors @ vectors[top].T
        likeness[top, np.arange(len(top))] = 0.6  # Being like oneself proves nothing.
        return likeness @ weights / weights.sum()


def _unread(message: Message, topic_width: int) -> Annotation:
    blank = np.zeros(state.TOPIC.start + topic_width, np.float32)
    return Annotation(message, -message.seq, None, UNKNOWN_ACTS, 0, 0, 0, blank, understood=False)


def _sum_by(groups: Array, rows: Vectors) -> Array:
    sums = np.zeros((groups.max() + 1, rows.shape[1]), np.float32)
    np.add.at(sums, groups, rows)
    return sums


def _best_by(groups: Array, score: Vectors) -> Array:
    best = np.full(groups.max() + 1, -1, np.float32)
    np.maximum.at(best, groups, score)
    return best


def _unit(rows: Vectors) -> Vectors:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6), np.float32)


def _rank(score: Vectors) -> Array:
    return 1 / np.sqrt(1 + np.argsort(np.argsort(-score)))
