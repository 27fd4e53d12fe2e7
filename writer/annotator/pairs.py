"""How messages stand to each other in time, threads, speakers, names and words."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from memory.language.text import commonness, stem, words
from memory.types import Message, Vectors
from writer.annotator.encoder import LONGEST
from writer.annotator.graph import Array

COMMON = 5.3  # Zipf frequency of words that say little about a matter.
SHORTEST_NICKNAME = 3


class Pairs:
    """Each matrix has a row and a column for every message. `messages` are oldest first."""

    def __init__(self, messages: Sequence[Message]) -> None:
        self.messages = messages
        self.words = [words(one.text[:LONGEST]) for one in messages]
        times = np.array([one.ts for one in messages])
        self.seconds = (times[:, None] - times).astype(np.float32)
        self.same_speaker = same(one.person for one in messages)
        self.same_thread = same(one.thread or one.id for one in messages)
        self.threaded = np.array([one.thread is not None for one in messages])
        self.replies_to = points_at([one.reply_to for one in messages], [one.id for one in messages])

    @cached_property
    def names(self) -> Array:
        """The row's text has the name of the column's speaker."""
        said = list(map(set, self.words))
        return self._by_speaker(
            {
                person: [
                    key[0] in found and (commonness(key[0]) < COMMON or found >= {*key}) for found in said
                ]
                for person, key in self._speakers.items()
            }
        )

    @cached_property
    def addresses(self) -> Array:
        """The row's text opens with the name of the column's speaker, or the start of it."""
        first = [found[0] if found else "" for found in self.words]
        short = [len(word) >= SHORTEST_NICKNAME and commonness(word) < COMMON for word in first]
        return self._by_speaker(
            {
                person: [
                    key[0] == word or (may and key[0].startswith(word))
                    for word, may in zip(first, short, strict=True)
                ]
                for person, key in self._speakers.items()
            }
        )

    @cached_property
    def telling(self) -> list[dict[str, float]]:
        """Each message's stems, weighted by rarity. Its speakers' names are left out."""
        names = {word for key in self._speakers.values() for word in key}
        rarity = {word: min(COMMON + 0.5 - commonness(word), 3) for word in set().union(*self.words) - names}
        return [
            {stem(word): rarity[word] for word in found if rarity.get(word, 0) > 0.5} for found in self.words
        ]

    @cached_property
    def shared_words(self) -> Vectors:
        """A word counts for less, the more of these messages have it."""
        table = to_table(self.telling)
        table = table[:, np.count_nonzero(table, axis=0) > 1]
        return np.asarray(
            np.log1p(table / np.sqrt(np.count_nonzero(table, axis=0)) @ np.sign(table).T), np.float32
        )

    @cached_property
    def _speakers(self) -> dict[int, list[str]]:
        return {one.person: words(one.speaker) or [one.speaker] for one in self.messages}

    def _by_speaker(self, columns: Mapping[int, list[bool]]) -> Array:
        places = {person: at for at, person in enumerate(columns)}
        return (
            np.array(list(columns.values()))[[places[one.person] for one in self.messages]].T
            & ~self.same_speaker
        )


def numbered(keys: Iterable[Hashable]) -> Array:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def same(keys: Iterable[Hashable]) -> Array:
    numbers = numbered(keys)
    return numbers[:, None] == numbers


def points_at(pointers: Sequence[Hashable], keys: Sequence[Hashable]) -> Array:
    numbers = numbered([*keys, *pointers])
    return numbers[len(keys) :, None] == numbers[: len(keys)]


def to_table(rows: Sequence[Mapping[str, float]]) -> Vectors:
    columns = {term: at for at, term in enumerate(sorted(set().union(*rows)))}
    table = np.zeros((len(rows), len(columns)), np.float32)
    for at, row in enumerate(rows):
        table[at, [columns[term] for term in row]] = list(row.values())
    return table


def unit(rows: Vectors) -> Vectors:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6), np.float32)


def stacked(columns: Sequence[Array], shape: tuple[int, ...]) -> Vectors:
    """Features side by side, on a last axis."""
    table = np.empty((len(columns), *shape), np.float32)
    for at, column in enumerate(columns):
        table[at] = column
    return np.moveaxis(table, 0, -1)
