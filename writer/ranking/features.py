"""What the scorer knows about each gathered message. No feature names a person or a topic."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from memory.language.text import commonness, stem, words
from memory.query.anchor import Anchor
from memory.query.pool import STALE_PENALTY, Pool
from memory.types import Record, Vectors
from writer.annotator.graph import Array, softmax
from writer.ranking.gathered import Gathered
from writer.ranking.naming import namings

WORDS_WEIGHT = 0.4  # Beside a cosine.
SHARPNESS = 15.0  # From a matter's fit to its chance of being the one meant.
FEEDBACK = 4  # The best hits, which say the topic in the team's own words.


class Matched:
    """How the gathered messages match one question. `query` is the annotator's vector of it."""

    def __init__(self, anchor: Anchor, pool: Pool, gathered: Gathered, query: Vectors) -> None:
        self.anchor, self.pool, self.gathered, self.query = anchor, pool, gathered, query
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

    def columns(self, kinship: Vectors) -> list[Array]:
        anchor, gathered, pool = self.anchor, self.gathered, self.pool
        tuned = gathered.understood & (anchor.language == "en")
        likeness = np.where(tuned, gathered.topics @ self.query - self._fading, self.meaning)
        whole = self.meaning if anchor.everyone else gathered.vectors @ pool.question_vector - self._fading
        best = likeness + self.match
        scores = [likeness, self.meaning, whole, self.coverage, self._like_the_best(best)]
        picks: list[Array] = []
        for members in (kinship**2, gathered.same_discussion):
            shares = members * gathered.weights
            wholes = [
                blend_cosine(shares, own, cosines)
                for own, cosines in zip((likeness, self.meaning), gathered.cosines, strict=True)
            ]
            wholes += [self.covered_by(members), (members * best).max(axis=1) / 2]
            fit = wholes[0] + wholes[1] + 0.3 * wholes[2] + 0.5 * wholes[3]
            scores, picks = scores + wholes, [*picks, 2 * softmax(SHARPNESS * fit) @ kinship]
        picks += [2 * softmax(SHARPNESS * best / 2) @ kinship, np.log(kinship @ gathered.weights) / 2]
        absent = sum(pool.rarity[stem(word)] for word in pool.absent) / (sum(pool.rarity.values()) or 1)
        theirs = self.by_named | self.names_named
        return [
            *(3 * score for score in scores),
            *(5 * np.maximum(score - score.max(), -0.5) for score in scores),
            *(_rank(best), _rank(best - 9 * ~theirs) * theirs, self.by_named, self.names_named),
            *(bool(anchor.named) and not anchor.everyone, anchor.everyone, anchor.historical, anchor.group),
            *(min(len(pool.rarity), 10) / 5, min(absent, 1)),
            max((min(6.5 - commonness(word), 4) / 4 for word in pool.absent), default=0),
            *picks,
            *gathered.described,
        ]

    def part(self, rows: Sequence[int]) -> "Matched":
        pool = replace(
            self.pool, messages={self.gathered.messages[row].id: self.gathered.messages[row] for row in rows}
        )
        return Matched(self.anchor, pool, Gathered(pool, len(self.query)), self.query)

    def share_of_topic(self, stems: set[str]) -> float:
        """How much of the topic these stems hold, by rarity."""
        return float(self._covered(np.array([term in stems for term in self.pool.rarity])))

    def covered_by(self, members: Array) -> Array:
        """How much of the topic each row's blend of the messages holds."""
        return self._covered(1 - np.exp(-2 * (members @ self._held)))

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


def blend_cosine(shares: Array, own: Array, products: Array) -> Array:
    """Of the question with each row's blend of the messages.

    `own` is each message's product with the question, and `products` are theirs with each other.
    """
    return shares @ own / np.sqrt(np.abs((shares @ products * shares).sum(axis=1)) + 1e-4)


def _rank(score: Vectors) -> Array:
    return 1 / np.sqrt(1 + np.argsort(np.argsort(-score)))
