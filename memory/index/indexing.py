"""Giving stored messages their vectors, after capture and off its path."""

import secrets
import time
from collections.abc import Sequence
from itertools import islice

from memory.errors import SaysoError
from memory.index.vectors import VectorStore
from memory.language.passages import is_long, passages
from memory.storage.database import AMONG, Database
from memory.types import Embedder, Vectors

BATCH = 256
_PENDING = "NOT embedded AND purpose = 'chat'"
_NO_VECTOR = "seq NOT IN (SELECT item FROM record_vectors)"
_TABLES = ("message_vectors", "record_vectors")
# How far making every vector again has come. It is kept in the database, so a kill loses no work.
_STAGE, _DROPPING, _RECORDS, _MESSAGES = "reindex", "dropping", "records", "messages"
_CHANGING = "(changing)"


class Indexing:
    def __init__(self, db: Database, embedder: Embedder, messages: VectorStore, records: VectorStore) -> None:
        self._db, self._embedder, self._messages, self._records = db, embedder, messages, records

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Embed with the configured embedder, which must be the one that made the stored vectors."""
        stored = self._check_embedder()
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}  # Chat repeats itself.
        vectors = self._embedder.embed(list(rows))
        if stored is None:
            self._db.set_setting("embedder", self._embedder.name)
        return vectors[[rows[text] for text in texts]]

    def pending(self) -> int:
        db = self._db
        records = self.is_embedding_again() and db.value(f"SELECT count(*) FROM records WHERE {_NO_VECTOR}")
        return int(db.value(f"SELECT count(*) FROM messages WHERE {_PENDING}") + records)

    def newest_pending(self, limit: int) -> list[int]:
        return self._db.column(f"SELECT seq FROM messages WHERE {_PENDING} ORDER BY seq DESC LIMIT ?", limit)

    def embed_batch(self) -> int:
        """Embed the newest messages that lack a vector, and say how many that was."""
        stage = self._db.setting(_STAGE)
        if stage == _RECORDS:
            if records := self._embed_records():
                return records
            self._db.execute(
                "UPDATE settings SET value = ? WHERE key = ? AND value = ?", _MESSAGES, _STAGE, _RECORDS
            )
        if texts := self._next_texts():
            embedded = iter(self.embed([text for theirs in texts.values() for text in theirs]))
            vectors = {seq: list(islice(embedded, len(theirs))) for seq, theirs in texts.items()}
            with self._db.transaction():
                self._check_embedder()
                # An edit gives a message a new `seq`, so those still there are unchanged.
                kept = self._db.column(
                    f"UPDATE messages SET embedded = 1 WHERE seq {AMONG} RETURNING seq", texts
                )
                self._messages.put_passages({seq: vectors[seq] for seq in kept})
        elif stage in (_RECORDS, _MESSAGES):
            self._db.execute("DELETE FROM settings WHERE key = ? AND value = ?", _STAGE, _MESSAGES)
        return len(texts)

    def update_index(self) -> None:
        self._messages.update_index()
        self._records.update_index()

    def catch_up(self) -> None:
        while self.embed_batch():
            pass
        self.update_index()

    def must_start_over(self) -> bool:
        """Whether the embedder has changed, or an earlier `start_over` was cut short."""
        db = self._db
        return db.setting("embedder") not in (None, self._embedder.name) or db.setting(_STAGE) == _DROPPING

    def is_embedding_again(self) -> bool:
        return self._db.setting(_STAGE) in (_RECORDS, _MESSAGES)

    def start_over(self) -> None:
        """Drop every vector, and queue each message and record for a new one. Capture goes on meanwhile."""
        db = self._db
        self._embedder.embed(["ready?"])  # Fail before anything is dropped.
        with db.transaction():
            db.set_setting(_STAGE, _DROPPING)
            if changed := db.setting("embedder") != self._embedder.name:
                db.set_setting("embedder", _CHANGING)  # Two embedders' vectors must never meet.
        for table in _TABLES:
            last = db.value(f"SELECT max(id) FROM {table}")
            while last and self._drop(table, last):
                time.sleep(0.02)  # Another process polls for the write lock, and would never find it free.
        with db.transaction():
            if changed:  # Whatever was being embedded as this began.
                db.execute("DELETE FROM record_vectors")
            db.set_setting("embedder", self._embedder.name)
            db.set_setting(_STAGE, _RECORDS)

    def disown_index(self) -> str:
        """Give the database a new identity, which no index has yet."""
        self._db.set_setting("index", identity := secrets.token_hex(8))
        return identity

    def _next_texts(self) -> dict[int, list[str]]:
        """Each message's text, and its passages if it is long. Long messages make for a batch of fewer."""
        texts, room = {}, 2 * BATCH
        sql = f"SELECT seq, text FROM messages WHERE {_PENDING} ORDER BY seq DESC LIMIT ?"
        for seq, text in self._db.rows(sql, BATCH):
            texts[seq] = [text, *passages(text)] if is_long(text) else [text]
            if (room := room - len(texts[seq])) <= 0:
                break
        return texts

    def _drop(self, table: str, last: int) -> bool:
        db = self._db
        with db.transaction():
            items = db.column(
                f"""DELETE FROM {table} WHERE item IN (SELECT item FROM {table} WHERE id <= ? LIMIT ?)
                RETURNING item""",
                *(last, 4 * BATCH),
            )
            if table == "message_vectors":
                db.execute(f"UPDATE messages SET embedded = 0 WHERE seq {AMONG}", items)
        return bool(items)

    def _embed_records(self) -> int:
        db = self._db
        contents = dict(db.rows(f"SELECT seq, content FROM records WHERE {_NO_VECTOR} LIMIT ?", BATCH))
        if contents:
            vectors = dict(zip(contents, self.embed(list(contents.values())), strict=True))
            with db.transaction():
                self._check_embedder()
                kept = db.column(f"SELECT seq FROM records WHERE seq {AMONG}", contents)
                self._records.put({seq: vectors[seq] for seq in kept})
        return len(contents)

    def _check_embedder(self) -> str | None:
        stored = self._db.setting("embedder")
        if stored == _CHANGING:
            raise SaysoError("The embedder is being changed. If `sayso reindex` has stopped, run it again.")
        if stored not in (None, self._embedder.name):
            raise SaysoError(
                f"The stored vectors come from {stored}, but models.embedder is {self._embedder.name}. "
                "Set it back, or run `sayso reindex`. If that has been run, restart Sayso."
            )
        return stored
