"""What the trained scorers know about each gathered message. No feature names a person or a topic."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from memory.dates import MONTHS, WEEKDAYS
from memory.query.anchor import Anchor
from memory.query.pool import Pool
from memory.records import Chain
from memory.speech import only_asks
from memory.text import commonness, name_key, stem, words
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
_ASKS_WHEN = re.compile(r"when\b|how long|(what|which) (date|day|month|year|time)", re.IGNORECASE)
_TIME = re.compile(
    rf"\b(yesterday|today|tomorrow|last|next|ago|\d+\w*|{'|'.join(MONTHS + WEEKDAYS)})\b", re.IGNORECASE
)
FEEDBACK = 5
SAME_SPELL = 3 * 3600


def takes_a_side(text: str) -> bool:
    return _OPINION.search(text) is not None


def relays(text: str) -> bool:
    """Whether it passes on what someone else said. "What Ana said" agrees with her, and does not."""
    return _RELAYS.search(text) is not None


class Features:
    def __init__(self, anchor: Anchor, pool: Pool) -> None:
        self._anchor, self._pool = anchor, pool
        self.messages = sorted(pool.messages.values(), key=lambda message: message.order)
        self._row = {message.id: row for row, message in enumerate(self.messages)}
        self._words = [words(message.text) for message in self.messages]
        self._stems = [set(map(stem, found)) for found in self._words]
        self._telling = [{stem(word) for word in found if commonness(word) < 5.3} for found in self._words]
        self._matrix = np.array([self._vector(message.seq) for message in self.messages])
        self.claims: dict[str, list[tuple[Record, Chain]]] = defaultdict(list)
        for record, chain in pool.records():
            self.claims[record.from_ids[0]].append((record, chain))
        self.meaning = self._matrix @ pool.topic_vector
        self.coverage = np.array([self._coverage(found) for found in self._stems])
        self.match = self.meaning + 0.4 * self.coverage
        named = {person.id for person in anchor.named}
        names = {
            name_key(name) for person in anchor.named for name in (person.name.split()[0], *person.aliases)
        }
        self.by_named = np.array([message.person in named for message in self.messages])
        self.names_named = np.array([not names.isdisjoint(found) for found in self._words])

    def table(self) -> Vectors:
        """One row for each of `messages`."""
        whole = self._matrix @ self._pool.question_vector
        bm25 = np.array([self._pool.word_scores.get(message.seq, 0.0) for message in self.messages])
        record_match = np.array(
            [max(map(self.record_match, self._records(one)), default=0) for one in self.messages]
        )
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
            *self._surroundings(_relative(best)),
            *self._surroundings(_relative(topical)),
            *self._beside(),
            *self._among_own(topical),
            *self._among_named(best, whole),
            *(self.by_named, self.names_named, bool(self._anchor.named) & ~self.by_named & ~self.names_named),
        ]
        described = np.array([self._describe(row, message) for row, message in enumerate(self.messages)])
        return np.column_stack([*columns, described]).astype(np.float32)

    def refine(self, table: Vectors, topical: Vectors) -> Vectors:
        """Add what a first pass of scores says: the topic's usual words and meaning, and its threads."""
        weights = topical**2
        others = (weights @ self._matrix)[None] - weights[:, None] * self._matrix
        likeness = (others * self._matrix).sum(axis=1) / (np.linalg.norm(others, axis=1) + 1e-6)
        holders: dict[str, list[int]] = defaultdict(list)
        for row, found in enumerate(self._telling):
            for term in found:
                holders[term].append(row)
        totals = {term: (float(topical[rows].sum()), len(rows)) for term, rows in holders.items()}
        # For each word, how topical the other messages that use it are.
        company = [
            sorted([0.0, 0.0, *((totals[term][0] - own) / (totals[term][1] + 0.5) for term in found)])[-2:]
            for found, own in zip(self._telling, topical.tolist(), strict=True)
        ]
        columns = [topical, _rank(topical), likeness, *self._surroundings(topical), *self._among_own(topical)]
        return np.column_stack([table, *columns, company]).astype(np.float32)

    def record_match(self, record: Record) -> float:
        vector = self._pool.record_vectors.get(record.seq)
        meaning = 0.0 if vector is None else float(vector @ self._pool.topic_vector)
        return meaning + 0.4 * self._coverage(set(map(stem, words(record.content))))

    def _records(self, message: Message) -> list[Record]:
        return [record for record, _ in self.claims.get(message.id, ())]

    def _vector(self, seq: int | None) -> Vectors:
        vector = self._pool.vectors.get(seq or 0)
        return np.zeros_like(self._pool.topic_vector) if vector is None else vector

    def _coverage(self, found: set[str]) -> float:
        rarity = self._pool.rarity
        return sum(weight for term, weight in rarity.items() if term in found) / (sum(rarity.values()) or 1)

    def _feedback(self, best: Vectors) -> tuple[Vectors, Vectors]:
        """Likeness to the best hits, which say the topic in the team's own words."""
        top = np.argsort(-best)[:FEEDBACK]
        weights = np.exp(4 * (best[top] - best.max()))
        likeness = self._matrix @ self._matrix[top].T
        likeness[top, np.arange(len(top))] = 0.6  # Being like oneself proves nothing.
        shared = [
            [min(len(found & theirs), 3) / 3 for theirs in (self._telling[row] for row in top)]
            for found in self._stems
        ]
        return likeness @ weights / weights.sum(), np.array(shared) @ weights / weights.sum()

    def _surroundings(self, score: Vectors) -> list[Vectors]:
        """The score of each message's parent, thread start, thread, replies, recent past and chain."""
        threads: dict[str, list[int]] = defaultdict(list)
        replies: dict[str, float] = defaultdict(float)
        recent: dict[str, list[int]] = defaultdict(list)
        for row, message in enumerate(self.messages):
            threads[message.thread or message.id].append(row)
            if message.reply_to:
                replies[message.reply_to] = max(replies[message.reply_to], score[row])
        summary = {thread: (score[rows].max(), score[rows].mean()) for thread, rows in threads.items()}
        found = []
        for row, message in enumerate(self.messages):
            before = [
                one for one in recent[message.channel][-6:] if message.ts - self.messages[one].ts < SAME_SPELL
            ]
            recent[message.channel].append(row)
            chained = [record.from_ids[0] for _, chain in self.claims.get(message.id, ()) for record in chain]
            found.append(
                (
                    self._best_of(score, [message.reply_to]),
                    self._best_of(score, [message.thread]),
                    *summary[message.thread or message.id],
                    replies.get(message.id, 0.0),
                    0.0 if message.thread else max((score[one] for one in before), default=0.0),
                    self._best_of(score, [id_ for id_ in chained if id_ != message.id]),
                )
            )
        return list(np.array(found).T)

    def _best_of(self, score: Vectors, ids: Sequence[str | None]) -> float:
        return max((float(score[self._row[id_]]) for id_ in ids if id_ in self._row), default=0.0)

    def _beside(self) -> list[Vectors]:
        near = [self._pool.neighbours.get(message.seq, (None, None)) for message in self.messages]
        sides = (np.array([self._vector(pair[side]) for pair in near]) for side in (0, 1))
        return [side @ self._pool.topic_vector - self.meaning.max() for side in sides]

    def _among_own(self, topical: Vectors) -> list[Vectors]:
        """How a message compares with its speaker's best, and with their best since."""
        best: dict[int, float] = defaultdict(float)
        later = np.zeros(len(self.messages), dtype=np.float32)
        for row, message in reversed(list(enumerate(self.messages))):
            later[row] = best[message.person]
            best[message.person] = max(best[message.person], topical[row])
        return [topical - np.array([best[message.person] for message in self.messages]), later - topical]

    def _among_named(self, best: Vectors, whole: Vectors) -> list[Vectors]:
        """How a message ranks among those of the named person who wrote it, and what came just before it."""
        speakers = np.array([message.person for message in self.messages])
        ranks = np.zeros((2, len(self.messages)), dtype=np.float32)
        for person in self._anchor.named:
            if (theirs := speakers == person.id).any():
                ranks[:, theirs] = _rank(best[theirs]), _rank(whole[theirs])
        by_seq = {message.seq: row for row, message in enumerate(self.messages)}
        before = [by_seq.get(self._pool.neighbours.get(one.seq, (0,))[0] or 0) for one in self.messages]
        joint = [
            0 if at is None else self._coverage(self._stems[at] | own)
            for at, own in zip(before, self._stems, strict=True)
        ]
        wordiness = min(len(self._pool.rarity), 15) / 15
        return [*ranks, np.array(joint) - self.coverage, self.by_named * wordiness, self.coverage * wordiness]

    def _describe(self, row: int, message: Message) -> list[float]:
        anchor, claims = self._anchor, self.claims.get(message.id, [])
        own = [record for record, _ in claims if record.owner == message.person]
        superseded = any(record is not chain[-1] for record, chain in claims)
        return [
            math.log1p(min(len(self._words[row]), 40)) / 3,
            only_asks(message.text),
            takes_a_side(message.text),
            relays(message.text),
            not {"i", "i'm", "i'd", "i'll", "my", "me"}.isdisjoint(self._words[row]),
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
