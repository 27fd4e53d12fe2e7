"""Holding the index to the database. Damage that Chroma itself wrote passes every checksum."""

import time
from collections.abc import Sequence

import numpy as np

from memory.index.chroma import ChromaIndex
from memory.index.chroma_client import NUDGE, SAME_WITHIN
from memory.storage.database import AMONG, Database
from memory.types import Vectors

SAMPLE = 128
REST_SECONDS = 5  # Between two samples, so that a million vectors are all inspected in half a day.
MOST_UNREACHABLE = 0.2  # Of a sample. A sound index of a million vectors misses up to 0.07.


class Audit:
    """Every result is checked, a sample before the first is believed, and the whole index bit by bit."""

    def __init__(self, db: Database, index: ChromaIndex, table: str) -> None:
        self._db, self._index, self._table = db, index, table
        self._sampled: int | None = None  # The generation of the index that passed.
        self._inspected_until, self._rests_until = 0, time.monotonic() + REST_SECONDS

    def query(self, vector: Vectors, limit: int) -> tuple[dict[int, float], int] | None:
        """The nearest ids with their exact cosines, and the last id that the index holds.

        None if it cannot be believed, or finds too few: it holds no more, or has lost its way to them.
        """
        if (found := self._index.query(self._table, vector, limit)) is None:
            return None
        (cosines, until), generation = found, self._index.generation
        rows = self._rows(f"id {AMONG}", cosines)
        ids, exact = [id_ for id_, _ in rows], (to_matrix(rows) @ vector).tolist() if rows else []
        if not np.allclose([cosines[id_] for id_ in ids], exact, atol=NUDGE + SAME_WITHIN):
            self._index.distrust(generation)
            return None
        if self._sampled != generation:
            if not self._holds(self._spread(until)):
                return None
            self._sampled = generation
        return (dict(zip(ids, exact, strict=True)), until) if len(cosines) == limit else None

    def go_on(self) -> None:
        if time.monotonic() >= self._rests_until:
            rows = self._rows("id > ? ORDER BY id LIMIT ?", self._inspected_until, SAMPLE)
            self._holds(rows)
            self._inspected_until = rows[-1][0] if len(rows) == SAMPLE else 0
            self._rests_until = time.monotonic() + REST_SECONDS

    def _spread(self, until: int) -> list[tuple[int, bytes]]:
        first = self._db.value(f"SELECT min(id) FROM {self._table}") or 0
        places = np.linspace(first, until, SAMPLE).astype(int).tolist()
        return self._rows(
            f"id IN (SELECT (SELECT min(id) FROM {self._table} WHERE id >= value) FROM json_each(?))", places
        )

    def _holds(self, rows: Sequence[tuple[int, bytes]]) -> bool:
        if not rows:
            return True
        ids, generation = [id_ for id_, _ in rows], self._index.generation
        if (found := self._index.inspect(self._table, ids, to_matrix(rows))) is None:
            return False
        inspection, until = found
        # Some may have been erased meanwhile, or have yet to be indexed.
        due = {id_ for id_, _ in self._rows(f"id {AMONG} AND id <= ?", ids, until)}
        if due & inspection.altered or len(due & inspection.unreachable) > MOST_UNREACHABLE * SAMPLE:
            self._index.distrust(generation)
            return False
        return True

    def _rows(self, condition: str, *parameters: object) -> list[tuple[int, bytes]]:
        return self._db.rows(f"SELECT id, vector FROM {self._table} WHERE {condition}", *parameters)


def to_matrix(rows: Sequence[tuple[int, bytes]]) -> Vectors:
    """From float16. Moving the bits is exact for finite numbers, and six times as fast as NumPy's cast."""
    bits = np.frombuffer(b"".join([blob for _, blob in rows]), "<i2").astype(np.int32)
    bits <<= 13
    bits &= ~0x70000000  # The sign's copies.
    matrix = bits.view(np.float32).reshape(len(rows), -1)
    matrix *= 2.0 ** (127 - 15)  # The two exponents' biases.
    return matrix
