"""Giving stored messages their vectors, after capture and off its path."""

from collections.abc import Sequence

from memory.database import AMONG, Database
from memory.errors import SaysoError
from memory.types import Embedder, Vectors
from memory.vectors import VectorStore

BATCH = 256
_PENDING = "NOT embedded AND purpose = 'chat'"


class Indexing:
    def __init__(self, db: Database, embedder: Embedder, messages: VectorStore, records: VectorStore) -> None:
        self._db, self._embedder, self._messages, self._records = db, embedder, messages, records

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Embed with the configured embedder, which must be the one that made the stored vectors."""
        stored = self._db.setting("embedder")
        if stored not in (None, self._embedder.name):
            raise SaysoError(
                f"The stored vectors come from {stored}, but models.embedder is {self._embedder.name}. "
                "Set it back, or run `sayso reindex`."
            )
        vectors = self._embedder.embed(texts)
        if stored is None:
            self._db.set_setting("embedder", self._embedder.name)
        return vectors

    def pending(self) -> int:
        return int(self._db.value(f"SELECT count(*) FROM messages WHERE {_PENDING}"))

    def newest_pending(self, limit: int) -> list[int]:
        return self._db.column(f"SELECT seq FROM messages WHERE {_PENDING} ORDER BY seq DESC LIMIT ?", limit)

    def embed_batch(self) -> int:
        """Embed the newest messages that lack a vector, and say how many that was."""
        texts = dict(
            self._db.rows(f"SELECT seq, text FROM messages WHERE {_PENDING} ORDER BY seq DESC LIMIT ?", BATCH)
        )
        if texts:
            vectors = dict(zip(texts, self.embed(list(texts.values())), strict=True))
            with self._db.transaction():
                # An edit gives a message a new `seq`, so those still there are unchanged.
                kept = self._db.column(
                    f"UPDATE messages SET embedded = 1 WHERE seq {AMONG} RETURNING seq", texts
                )
                self._messages.put({seq: vectors[seq] for seq in kept})
        return len(texts)

    def update_index(self) -> None:
        self._messages.update_index()
        self._records.update_index()

    def catch_up(self) -> None:
        while self.embed_batch():
            pass
        self.update_index()

    def start_over(self) -> None:
        """Replace every record's vector with the configured embedder's, and queue every message for one."""
        db = self._db
        self._embedder.embed(["ready?"])  # Fail before anything is dropped.
        with db.transaction():
            db.execute("DELETE FROM message_vectors")
            db.execute("DELETE FROM record_vectors")
            db.execute("DELETE FROM dropped_vectors")
            db.execute("UPDATE messages SET embedded = 0")
            db.execute("DELETE FROM settings WHERE key IN ('embedder', 'index')")
            cursor = db.execute("SELECT seq, content FROM records")
            while contents := dict(cursor.fetchmany(BATCH)):
                self._records.put(dict(zip(contents, self.embed(list(contents.values())), strict=True)))
