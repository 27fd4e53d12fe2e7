"""How gathered messages stand to each other, so that a score can spread along threads, time and speakers."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from memory.types import Message, Vectors

RECENT = 6
SAME_SPELL = 3 * 3600
NONE = -1  # As a row, it picks the zero that is appended to each score.


class Layout:
    """`messages` are in time order, and every score has one value for each."""

    def __init__(
        self,
        messages: Sequence[Message],
        neighbours: Mapping[int, tuple[int | None, ...]],
        chained: Mapping[str, Sequence[str]],
    ) -> None:
        by_id: dict[Any, int] = {message.id: row for row, message in enumerate(messages)}
        by_seq: dict[Any, int] = {message.seq: row for row, message in enumerate(messages)}
        self.parent = np.array([by_id.get(one.reply_to, NONE) for one in messages])
        self._root = np.array([by_id.get(one.thread, NONE) for one in messages])
        self._thread = _numbered(one.thread or one.id for one in messages)
        self._speakers = [one.person for one in messages]
        self._speaker = _numbered(self._speakers)
        beside = [neighbours.get(one.seq, (None, None)) for one in messages]
        self.previous, following = (
            np.array([by_seq.get(one[side], NONE) for one in beside]) for side in (0, 1)
        )
        self._channel = _numbered(one.channel for one in messages)
        self._times = times = np.array([one.ts for one in messages])
        self.pause = np.where(self.previous == NONE, np.inf, times - times[self.previous])
        self._previous = np.where(self.pause < SAME_SPELL, self.previous, NONE)
        self._following = np.where(times[following] - times < SAME_SPELL, following, NONE)
        self._recent = np.full((len(messages), RECENT), NONE)
        earlier: dict[str, list[int]] = defaultdict(lambda: [NONE] * RECENT)
        for row, message in enumerate(messages):
            if not message.thread:
                self._recent[row] = earlier[message.channel][-RECENT:]
            earlier[message.channel].append(row)
        self._recent[times[:, None] - times[self._recent] >= SAME_SPELL] = NONE
        links = [(by_id.get(one), by_id.get(other)) for one, others in chained.items() for other in others]
        self._links = np.array([pair for pair in links if None not in pair and pair[0] != pair[1]], dtype=int)

    def around(self, score: Vectors) -> list[Vectors]:
        """The score of each message's parent, thread, replies, recent past, chain and neighbours."""
        padded = np.append(score, np.float32(0))
        sources, targets = self._links.reshape(-1, 2).T
        two_back = np.append(self._previous, NONE)[self._previous]
        return [
            padded[self.parent],
            padded[self._root],
            _best_by(self._thread, score, len(score))[self._thread],
            (np.bincount(self._thread, score) / np.bincount(self._thread))[self._thread].astype(np.float32),
            _best_by(self.parent, score, len(padded))[:-1],
            padded[self._recent].max(axis=1),
            _best_by(sources, score[targets], len(score)),
            *(padded[rows] for rows in (self._previous, two_back, self._following)),
        ]

    def beside(self, opener: int | None, vectors: Vectors) -> list[Any]:
        """Where each message stands to the one that opens a discussion, in place, time and meaning."""
        rows = np.arange(len(vectors))
        sums = np.zeros_like(vectors)
        np.add.at(sums, self._thread, vectors)
        threads = (sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-6))[self._thread]
        at = opener or 0
        inside, in_channel = self._thread == self._thread[at], self._channel == self._channel[at]
        later, is_reply = self._times - self._times[at], self._root != NONE
        columns = [
            *(rows == at, inside, is_reply & ~inside, in_channel, later < 0),
            in_channel & ~is_reply & (later > 0) & (later < SAME_SPELL),
            *(threads @ threads[at] * ~inside, vectors @ threads[at]),
            np.log(np.bincount(self._thread))[self._thread],
        ]
        return [column * (opener is not None) for column in columns]

    def among_own(self, score: Vectors) -> list[Vectors]:
        """How a message compares with its speaker's best, and with their best since."""
        best: dict[int, float] = defaultdict(float)
        later = []
        for speaker, own in zip(reversed(self._speakers), reversed(score.tolist()), strict=True):
            later.append(best[speaker])
            best[speaker] = max(best[speaker], own)
        theirs = _best_by(self._speaker, score, len(score))[self._speaker]
        return [score - theirs, np.array(later[::-1], dtype=np.float32) - score]


def _numbered(keys: Iterable[object]) -> Any:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _best_by(groups: Any, score: Vectors, size: int) -> Vectors:
    best = np.zeros(size, dtype=np.float32)
    np.maximum.at(best, groups, score)
    return best
