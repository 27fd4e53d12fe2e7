"""What the trained scorers know about each gathered message. No feature names a person or a topic."""

import math
import re
from collections import defaultdict
from functools import cached_property
from typing import Any

import numpy as np

from memory.language.dates import MONTHS, WEEKDAYS
from memory.language.speech import only_asks
from memory.language.text import commonness, stem, words
from memory.query.anchor import Anchor
from memory.query.layout import NONE, Layout
from memory.query.naming import namings
from memory.query.pool import STALE_PENALTY, Pool
from memory.records.chains import Chain
from memory.types import Kind, Message, Record, Vectors

_OPINION = re.compile(
    r"^\W*(yes|yeah|yep|no|nope|nah|same|agreed?|seconded)\b|[+-]1\b|\b(i'?d|i think|i want|i vote|my vote"
    r"|prefer|rather|against|in favou?r|i'?m (for|in|with|not)|love|hate|fan|please|should|imo|tbh|for me"
    r"|still|disagree)\b",
    re.IGNORECASE,
)
_RELAYS = re.compile(
    r"\b(heard|apparently|told me|tells me|rumou?r|reckons|according to|says"
    r"|(?<!\bI )said (?:that|s?he|they))\b",
    re.IGNORECASE,
)
_INVITES_VIEWS = re.compile(
    r"\b(thoughts|views|opinions|objections|votes|feedback)\b|what do (you|people|we)\b|hear from|speak up"
    r"|let me know|\b(should|shall|do|can) we\b[^.!]*\?",
    re.IGNORECASE,
)
_ANNOUNCES = re.compile(
    r"\b(decided|decision|going with|we(['’]ll| will| are|['’]re going)|as of|effective|confirmed|agreed that"
    r"|fyi|for (reference|info|the record)|reminder|heads.up|update:)",
    re.IGNORECASE,
)
_ASKS_WHEN = re.compile(r"when\b|how long|(what|which) (date|day|month|year|time)", re.IGNORECASE)
_TIME = re.compile(
    rf"\b(yesterday|today|tomorrow|last|next|ago|\d+\w*|{'|'.join(MONTHS + WEEKDAYS)})\b", re.IGNORECASE
)
FEEDBACK = 5
SPELLED_OUT = 0.8  # Of the topic's words, by rarity.
LONGEST_PAUSE = 86_400
COMMON = 5.3  # Zipf frequency of words that say little about a topic.


def takes_a_side(text: str) -> bool:
    return _OPINION.search(text) is not None


def relays(text: str) -> bool:
    """Whether it passes on what someone else said. "What Ana said" agrees with her, and does not."""
    return _RELAYS.search(text) is not None


class Features:
    def __init__(self, anchor: Anchor, pool: Pool) -> None:
        self._anchor, self._pool = anchor, pool
        self.messages = sorted(pool.messages.values(), key=lambda message: message.order)
        self.words = [words(message.text) for message in self.messages]
        stemmed = {word: stem(word) for word in set().union(*self.words)}
        telling = {word for word in stemmed if commonness(word) < COMMON}
        self._stems = [{stemmed[word] for word in found} for found in self.words]
        self.telling = [{stemmed[word] for word in telling.intersection(found)} for found in self.words]
        self.matrix = np.array([self._vector(message.seq) for message in self.messages])
        self.claims: dict[str, list[tuple[Record, Chain]]] = defaultdict(list)
        for record, chain in pool.records():
            self.claims[record.from_ids[0]].append((record, chain))
        chained = {
            id_: [record.from_ids[0] for _, chain in claims for record in chain]
            for id_, claims in self.claims.items()
        }
        self.layout = Layout(self.messages, pool.neighbours, chained)
        self.record_match = {record.seq: self._record_match(record) for record, _ in pool.records()}
        self.staleness = np.array([pool.staleness(message) for message in self.messages], dtype=np.float32)
        self.meaning = self._likeness(self.matrix, pool.topic_vector)
        self.coverage = np.array([self.share_of_topic(found) for found in self._stems]) * (
            1 - self.staleness / 2
        )
        self.match = self.meaning + 0.4 * self.coverage
        named = {person.id for person in anchor.named}
        self.by_named = np.array([message.person in named for message in self.messages])
        self.names_named = np.array(
            [
                any(is_about for person in anchor.named for _, is_about in namings(message.text, person))
                for message in self.messages
            ]
        )

    def table(self) -> Vectors:
        """One row for each of `messages`."""
        whole = self._likeness(self.matrix, self._pool.question_vector)
        bm25 = np.array([self._pool.word_scores.get(message.seq, 0.0) for message in self.messages])
        bm25 *= 1 - self.staleness / 2
        record_match = np.array([self.best_record_match(one) for one in self.messages])
        best = np.maximum(self.match, record_match)
        feedback_meaning, feedback_words = self._feedback(best)
        topical = best + 0.5 * feedback_meaning
        columns = [
            *(self.meaning, self.meaning - self.meaning.max(), whole - whole.max(), self.coverage),
            *(
                bm25 / (bm25.max() or 1),
                _relative(self.match),
                _relative(record_match),
                _rank(best),
                _rank(topical),
            ),
            *(feedback_meaning, feedback_words),
            *self.layout.around(_relative(best)),
            *self.layout.around(_relative(topical)),
            *self._beside(),
            *self.layout.among_own(topical),
            *self._among_named(best, whole),
            *(self.by_named, self.names_named, bool(self._anchor.named) & ~self.by_named & ~self.names_named),
        ]
        return np.column_stack([*columns, self.described]).astype(np.float32)

    @cached_property
    def described(self) -> Vectors:
        """Each message's form and records, whatever the topic."""
        return np.array([self._describe(row, message) for row, message in enumerate(self.messages)])

    def refine(self, table: Vectors, topical: Vectors) -> Vectors:
        """Add what a first pass of scores says: the topic's usual words and meaning, and its threads."""
        holders: dict[str, list[float]] = defaultdict(list)
        for found, own in zip(self.telling, topical.tolist(), strict=True):
            for term in found:
                holders[term].append(own)
        totals = {term: (sum(scores), len(scores)) for term, scores in holders.items()}
        # For each word, how topical the other messages that use it are.
        company = [
            sorted([0.0, 0.0, *((totals[term][0] - own) / (totals[term][1] + 0.5) for term in found)])[-2:]
            for found, own in zip(self.telling, topical.tolist(), strict=True)
        ]
        columns = [topical, _rank(topical), self.likeness_to(topical**2)]
        columns += [*self.layout.around(topical), *self.layout.among_own(topical)]
        return np.column_stack([table, *columns, company]).astype(np.float32)

    def plainly_take_sides(self) -> Any:
        """Which messages take a side, and spell out the topic or reply to one that does."""
        spelled_out = np.append(self.coverage >= SPELLED_OUT, False)
        on_topic = spelled_out[:-1] | spelled_out[self.layout.parent]
        return np.array(
            [
                is_on and takes_a_side(one.text) and "?" not in one.text
                for is_on, one in zip(on_topic, self.messages, strict=True)
            ]
        )

    def likeness_to(self, weights: Vectors) -> Vectors:
        """Each message's cosine with the weighted mean of the others."""
        others = (weights @ self.matrix)[None] - weights[:, None] * self.matrix
        return np.asarray((others * self.matrix).sum(axis=1) / (np.linalg.norm(others, axis=1) + 1e-6))

    def share_of_topic(self, found: set[str]) -> float:
        """How much of the topic these stems hold, by rarity."""
        rarity = self._pool.rarity
        held = found.intersection(rarity)
        return sum(rarity[term] for term in held) / sum(rarity.values()) if held else 0.0

    def best_record_match(self, message: Message) -> float:
        return max(
            (self.record_match[record.seq] for record, _ in self.claims.get(message.id, ())), default=0
        )

    def _record_match(self, record: Record) -> float:
        vector = self._pool.record_vectors.get(record.seq)
        meaning = 0.0 if vector is None else float(vector @ self._pool.topic_vector)
        return meaning + 0.4 * self.share_of_topic(set(map(stem, words(record.content))))

    def _likeness(self, matrix: Vectors, query: Vectors) -> Vectors:
        return np.asarray(matrix @ query - STALE_PENALTY * self.staleness, dtype=np.float32)

    def _vector(self, seq: int | None) -> Vectors:
        vector = self._pool.vectors.get(seq or 0)
        return np.zeros_like(self._pool.topic_vector) if vector is None else vector

    def _feedback(self, best: Vectors) -> tuple[Vectors, Vectors]:
        """Likeness to the best hits, which say the topic in the team's own words."""
        top = np.argsort(-best)[:FEEDBACK]
        weights = np.exp(4 * (best[top] - best.max()))
        likeness = self.matrix @ self.matrix[top].T
        likeness[top, np.arange(len(top))] = 0.6  # Being like oneself proves nothing.
        shared = np.array([[len(found & self.telling[row]) for found in self._stems] for row in top])
        return likeness @ weights / weights.sum(), weights @ np.minimum(shared, 3) / 3 / weights.sum()

    def _beside(self) -> list[Vectors]:
        near = [self._pool.neighbours.get(message.seq, (None, None)) for message in self.messages]
        sides = [np.array([self._vector(pair[side]) for pair in near]) for side in (0, 1)]
        return [
            *(self._likeness(side, self._pool.topic_vector) - self.meaning.max() for side in sides),
            (sides[0] * self.matrix).sum(axis=1),
            (np.log1p(np.minimum(self.layout.pause, LONGEST_PAUSE) / 60) / 5).astype(np.float32),
        ]

    def _among_named(self, best: Vectors, whole: Vectors) -> list[Vectors]:
        """How a message ranks among those of the named person who wrote it, and what came just before it."""
        speakers = np.array([message.person for message in self.messages])
        ranks = np.zeros((2, len(self.messages)), dtype=np.float32)
        for person in self._anchor.named:
            if (theirs := speakers == person.id).any():
                ranks[:, theirs] = _rank(best[theirs]), _rank(whole[theirs])
        joint = [
            0 if at == NONE else self.share_of_topic(self._stems[at] | own)
            for at, own in zip(self.layout.previous.tolist(), self._stems, strict=True)
        ]
        wordiness = min(len(self._pool.rarity), 15) / 15
        return [*ranks, np.array(joint) - self.coverage, self.by_named * wordiness, self.coverage * wordiness]

    def _describe(self, row: int, message: Message) -> list[float]:
        anchor, claims = self._anchor, self.claims.get(message.id, [])
        own = [record for record, _ in claims if record.owner == message.person]
        superseded = any(record is not chain[-1] for record, chain in claims)
        return [
            math.log1p(min(len(self.words[row]), 40)) / 3,
            only_asks(message.text),
            "?" in message.text,
            takes_a_side(message.text),
            relays(message.text),
            bool(_INVITES_VIEWS.search(message.text)),
            bool(_ANNOUNCES.search(message.text)),
            any(map(str.isdigit, self.words[row])),
            not {"i", "i'm", "i'd", "i'll", "my", "me"}.isdisjoint(self.words[row]),
            message.reply_to is not None,
            message.waiting,
            bool(claims),
            bool(own),
            any(record.kind is Kind.STANCE for record in own),
            any(record.owner is None for record, _ in claims),
            any(record.hearsay for record, _ in claims),
            superseded,
            superseded and anchor.historical,
            anchor.everyone,
            anchor.group,
            bool(_ASKS_WHEN.match(anchor.question) and _TIME.search(message.text)),
        ]


def _relative(score: Vectors) -> Vectors:
    return np.asarray(np.maximum(score, 0) / max(float(score.max()), 0.2), dtype=np.float32)


def _rank(score: Vectors) -> Vectors:
    return np.asarray(1 / np.sqrt(1 + np.argsort(np.argsort(-score))), dtype=np.float32)
