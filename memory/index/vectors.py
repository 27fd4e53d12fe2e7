"""Vectors kept in SQLite, searched exactly or through the Chroma index."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from memory.audience import Audience
from memory.index.auditing import Audit, to_matrix
from memory.index.chroma import ChromaIndex
from memory.storage.database import AMONG, Database
from memory.types import Vectors

EXACT_UP_TO = 3000  # Fewer candidates than this are scanned faster than the index can be opened.
OVER_FETCH = 4
_BLOCK = 4096


@dataclass(frozen=True)
class Among:
    """Narrows a search to what some accounts said, within a period."""

    accounts: Sequence[str] | None = None
    start: float | None = None
    end: float | None = None
    latest: int = -1  # Scan only so many, newest first.

    def to_sql(self) -> tuple[str, list[Any]]:
        tests = {f"m.account {AMONG}": self.accounts, "m.ts >= ?": self.start, "m.ts < ?": self.end}
        given = {test: value for test, value in tests.items() if value is not None}
        return " AND ".join(given) or "1", list(given.values())


class VectorStore:
    def __init__(self, db: Database, index: ChromaIndex, table: str) -> None:
        self._db, self._index, self._table = db, index, table
        self._audit = Audit(db, index, table)
        if table == "message_vectors":
            self._from_vector = "CROSS JOIN messages m ON m.seq = v.item"
            self._from_message = f"CROSS JOIN {table} v ON v.item = m.seq"
            self._is_whole = "v.passage = 0"
        else:
            self._from_vector = (
                "CROSS JOIN records r ON r.seq = v.item CROSS JOIN messages m ON m.seq = r.message"
            )
            self._from_message = (
                f"CROSS JOIN records r ON r.message = m.seq CROSS JOIN {table} v ON v.item = r.seq"
            )
            self._is_whole = "1"

    def put(self, vectors: Mapping[int, Vectors]) -> None:
        self._db.execute_many(
            f"INSERT OR IGNORE INTO {self._table} (item, vector) VALUES (?, ?)",
            ((item, vector.astype("<f2").tobytes()) for item, vector in vectors.items()),
        )

    def put_passages(self, vectors: Mapping[int, Sequence[Vectors]]) -> None:
        """For each message, its whole text's vector and then those of its passages, if it is long."""
        self._db.execute_many(
            f"INSERT OR IGNORE INTO {self._table} (item, passage, vector) VALUES (?, ?, ?)",
            (
                (item, passage, vector.astype("<f2").tobytes())
                for item, theirs in vectors.items()
                for passage, vector in enumerate(theirs)
            ),
        )

    def cosines(self, items: Iterable[int], query: Vectors) -> dict[int, Vectors]:
        return {item: vectors @ query for item, vectors in self.get_passages(items).items()}

    def get_passages(self, items: Iterable[int]) -> dict[int, Vectors]:
        """Each message's vectors, in the order in which they were put."""
        sql = f"SELECT item, vector FROM {self._table} WHERE item {AMONG} ORDER BY item, passage"
        rows = groupby(self._db.rows(sql, list(items)), lambda row: row[0])
        return {item: to_matrix(list(theirs)) for item, theirs in rows}

    def get(self, items: Iterable[int]) -> dict[int, Vectors]:
        sql = f"SELECT item, vector FROM {self._table} v WHERE item {AMONG} AND {self._is_whole}"
        rows = self._db.rows(sql, list(items))
        return dict(zip((item for item, _ in rows), to_matrix(rows), strict=True)) if rows else {}

    def nearest(self, audience: Audience, query: Vectors, limit: int) -> dict[int, float]:
        """The items most like the query that the audience may see, best first, with their cosines."""
        if not (stored := self._db.value(f"SELECT max(id) FROM {self._table}")):
            return {}
        visible = self._db.value(
            f"SELECT total(messages) FROM (SELECT messages FROM speakers WHERE channel {AMONG} LIMIT ?)",
            *(audience.channels, EXACT_UP_TO + 1),
        )
        select = f"SELECT v.item, v.vector FROM {self._table} v {self._from_vector} WHERE +m.channel {AMONG}"
        if visible > EXACT_UP_TO and (found := self._audit.query(query, limit * OVER_FETCH)):
            cosines, indexed_until = found
            if len(best := self._best_visible(audience, cosines, limit)) == limit:
                newer = self._rank(query, limit, f"{select} AND v.id > ?", audience.channels, indexed_until)
                return best_of(_merged(best, newer), limit)
        if stored < visible:  # As records mostly are.
            return self._rank(query, limit, select, audience.channels)
        return self.nearest_among(audience, query, limit, Among())

    def nearest_among(self, audience: Audience, query: Vectors, limit: int, among: Among) -> dict[int, float]:
        condition, parameters = among.to_sql()
        channel = "m.channel" if among.accounts is None else "+m.channel"  # The plus leaves its index unused.
        newest = f"ORDER BY m.ts DESC LIMIT {among.latest}" if among.latest > 0 else ""
        sql = f"""SELECT v.item, v.vector FROM messages m {self._from_message}
            WHERE {channel} {AMONG} AND {condition} {newest}"""
        if newest and self._table == "message_vectors":  # A long message counts once among the latest.
            sql = f"""SELECT v.item, v.vector FROM (SELECT seq FROM messages m
                WHERE {channel} {AMONG} AND {condition} AND +embedded {newest}) m {self._from_message}"""
        return self._rank(query, limit, sql, audience.channels, *parameters)

    def nearest_of_latest(
        self, audience: Audience, query: Vectors, limit: int, since: float, each: int
    ) -> dict[int, float]:
        """Among so many of each channel's latest messages."""
        sql = f"""SELECT v.item, v.vector FROM json_each(?) AS one CROSS JOIN {self._table} v
            WHERE v.item IN (SELECT seq FROM messages WHERE channel = one.value AND ts >= ? AND +embedded
            ORDER BY ts DESC LIMIT ?)"""
        return self._rank(query, limit, sql, audience.channels, since, each)

    def update_index(self) -> None:
        """Bring Chroma level with SQLite, if this process owns it."""
        db, table = self._db, self._table
        while True:
            with self._index.lock:  # A rebuild in between would leave a gap.
                until = self._index.indexed_until(table)
                if until is None:
                    return None
                # These first, or one that is erased in between would be added and never dropped.
                dropped = db.column(
                    "SELECT id FROM dropped_vectors WHERE collection = ? LIMIT ?", table, _BLOCK
                )
                rows = db.rows(
                    f"SELECT id, vector FROM {table} WHERE id > ? ORDER BY id LIMIT ?", until, _BLOCK
                )
                if not rows and not dropped:
                    return self._audit.go_on()
                self._index.change(
                    table, [id_ for id_, _ in rows], to_matrix(rows) if rows else None, dropped
                )
            db.execute(f"DELETE FROM dropped_vectors WHERE collection = ? AND id {AMONG}", table, dropped)

    def _best_visible(self, audience: Audience, cosines: dict[int, float], limit: int) -> dict[int, float]:
        """From vectors' ids to items. They are looked up best first, and only until there are enough."""
        sql = f"""SELECT v.item, v.id FROM json_each(?) AS one CROSS JOIN {self._table} v ON v.id = one.value
            {self._from_vector} WHERE +m.channel {AMONG}"""
        with closing(self._db.execute(sql, best_of(cosines, len(cosines)), audience.channels)) as cursor:
            return _first_of_each(((item, cosines[id_]) for item, id_ in cursor), limit)

    def _rank(self, query: Vectors, limit: int, sql: str, *parameters: Any) -> dict[int, float]:
        best: dict[int, float] = {}
        for rows in self._db.batches(_BLOCK, sql, *parameters):
            scores = to_matrix(rows) @ query
            found = _first_of_each(((rows[at][0], float(scores[at])) for at in np.argsort(-scores)), limit)
            best = best_of(_merged(best, found), limit)
        return best


def _first_of_each(ranked: Iterable[tuple[int, float]], limit: int) -> dict[int, float]:
    """An item is as near as its best passage."""
    found: dict[int, float] = {}
    for item, score in ranked:
        found.setdefault(item, score)
        if len(found) == limit:
            break
    return found


def _merged(first: dict[int, float], second: dict[int, float]) -> dict[int, float]:
    return first | {item: max(score, first.get(item, score)) for item, score in second.items()}


def best_of(scores: dict[int, float], limit: int) -> dict[int, float]:
    return dict(sorted(scores.items(), key=lambda pair: -pair[1])[:limit])
