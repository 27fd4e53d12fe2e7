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

    def __init__(self, messages: Sequence[Message], known: Sequence[list[str]] = ()) -> None:
        """`known` has each message's words, if the caller has found them already."""
        self.messages = messages
        self.words = [
            known[row] if known and len(one.text) <= LONGEST else words(one.text[:LONGEST])
            for row, one in enumerate(messages)
        ]
        times = np.array([one.ts for one in messages])
        self.seconds = (times[:, None] - times).astype(np.float32)
        self.same_speaker = same(one.person for one in messages)
        self.same_thread = same(one.thread or one.id for one in messages)
        self.threaded = np.array([one.thread is not None for one in messages])
        self.replies_to = points_at([one.reply_to for one in messages], [one.id for one in messages])

    @cached_property
    def names(self) -> Array:
        """The row's text has the name of the column's speaker."""
        people: dict[str, list[int]] = {}
        for person, key in self._speakers.items():
            people.setdefault(key[0], []).append(person)
        return self._by_speaker(
            (row, person)
            for row, found in enumerate(map(set, self.words))
            for word in found & people.keys()
            for person in people[word]
            if commonness(word) < COMMON or found >= {*self._speakers[person]}
        )

    @cached_property
    def addresses(self) -> Array:
        """The row's text opens with the name of the column's speaker, or the start of it."""
        by_opening: dict[str, list[tuple[str, int]]] = {}
        for person, key in self._speakers.items():
            by_opening.setdefault(key[0][:SHORTEST_NICKNAME], []).append((key[0], person))
        return self._by_speaker(
            (row, person)
            for row, found in enumerate(self.words)
            for word in found[:1]
            for name, person in by_opening.get(word[:SHORTEST_NICKNAME], ())
            if name == word or (name.startswith(word) and commonness(word) < COMMON)
        )

    @cached_property
    def terms(self) -> Vectors:
        """A column for each stem, weighted by rarity. The speakers' names are left out."""
        names = {word for key in self._speakers.values() for word in key}
        telling = {
            word: (stem(word), min(rarity, 3))
            for word in set().union(*self.words) - names
            if (rarity := COMMON + 0.5 - commonness(word)) > 0.5
        }
        return to_table([dict(filter(None, map(telling.get, found))) for found in self.words])

    @cached_property
    def shared_words(self) -> Vectors:
        """A word counts for less, the more of these messages have it."""
        uses = np.count_nonzero(self.terms, axis=0).astype(np.float32)
        table = self.terms[:, uses > 1]
        return np.asarray(np.log1p(table / np.sqrt(uses[uses > 1]) @ np.sign(table).T), np.float32)

    @cached_property
    def _speakers(self) -> dict[int, list[str]]:
        names = {one.person: one.speaker for one in self.messages}
        return {person: words(name) or [name] for person, name in names.items()}

    def _by_speaker(self, naming: Iterable[tuple[int, int]]) -> Array:
        """From each row and person that it names."""
        places = {person: at for at, person in enumerate(self._speakers)}
        named = np.zeros((len(self.messages), len(places)), bool)
        for row, person in naming:
            named[row, places[person]] = True
        return named[:, [places[one.person] for one in self.messages]] & ~self.same_speaker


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
    places = [at * len(columns) + columns[term] for at, row in enumerate(rows) for term in row]
    table.put(places, [value for row in rows for value in row.values()])
    return table


def unit(rows: Vectors) -> Vectors:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6), np.float32)


def stacked(columns: Sequence[Array], shape: tuple[int, ...]) -> Vectors:
    """Features side by side, on a last axis."""
    table = np.empty((len(columns), *shape), np.float32)
    for at, column in enumerate(columns):
        table[at] = column
    return np.moveaxis(table, 0, -1)
