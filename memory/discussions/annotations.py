"""The stored annotations, and the queue of messages that have none."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from memory.audience import Audience
from memory.chat.messages import Messages
from memory.discussions.labels import UNKNOWN_ACTS, Act, Annotation
from memory.storage.database import AMONG, Database
from memory.types import Message, Vectors

RECALLED_DISCUSSIONS = 200
RECALLED_OF_EACH = 3
NEVER = -1e18  # The `latest` of a discussion that is only remarks.


class Annotations:
    def __init__(self, db: Database, messages: Messages, person_records: bool) -> None:
        self._db, self._messages, self._person_records = db, messages, person_records

    def of(self, messages: Iterable[Message]) -> dict[int, Annotation]:
        """By `seq`, for those that have been read. Whoever holds a message may see its labels."""
        by_seq = {message.seq: message for message in messages}
        rows = self._db.rows(
            f"""SELECT message, discussion, parent, acts, agreement, sensitive, pasted, understood, state,
            (SELECT person FROM accounts WHERE id = about) FROM annotations WHERE message {AMONG}""",
            by_seq,
        )
        return {row[0]: self._to_annotation(by_seq[row[0]], *row[1:]) for row in rows}

    def in_discussions(self, audience: Audience, discussions: Iterable[int]) -> list[Annotation]:
        """Every message of these discussions, oldest first."""
        seqs = self._db.column(f"SELECT message FROM annotations WHERE discussion {AMONG}", list(discussions))
        return self._numbered(audience, seqs)

    def discussions(self, audience: Audience, since: float | None = None) -> list[int]:
        """The latest first. With `since`, those with more than a remark from then on."""
        return self._db.column(
            f"SELECT id FROM discussions WHERE channel {AMONG} AND latest >= ? ORDER BY latest DESC, id DESC",
            *(audience.channels, NEVER if since is None else since),
        )

    def openings(self, channel: str, before: float) -> list[Annotation]:
        """How a channel's latest discussions began."""
        seqs = self._db.column(
            """SELECT a.message FROM (SELECT id FROM discussions WHERE channel = ?1 AND latest > ?2
                ORDER BY latest DESC LIMIT ?3) d CROSS JOIN annotations a
            WHERE a.message IN (SELECT message FROM annotations WHERE discussion = d.id AND ts <= ?4
                ORDER BY ts LIMIT ?5)""",
            *(channel, NEVER, RECALLED_DISCUSSIONS, before, RECALLED_OF_EACH),
        )
        return self._numbered(Audience(frozenset({channel})), seqs)

    def count_waiting(self, audience: Audience) -> int:
        sql = f"SELECT count(*) FROM unannotated CROSS JOIN messages ON seq = message WHERE +channel {AMONG}"
        return int(self._db.value(sql, audience.channels))

    def first_waiting(self, since: float) -> tuple[int, str] | None:
        """The `seq` and channel of the oldest message from then on that is still to be read."""
        rows = self._db.rows(
            """SELECT seq, channel FROM unannotated u CROSS JOIN messages ON seq = message
            WHERE u.ts >= ? ORDER BY u.ts, message LIMIT 1""",
            since,
        )
        return rows[0] if rows else None

    def waiting_among(self, seqs: Iterable[int]) -> set[int]:
        return set(self._db.column(f"SELECT message FROM unannotated WHERE message {AMONG}", list(seqs)))

    def read_again(self, seqs: Collection[int]) -> None:
        self._db.execute(
            f"INSERT OR IGNORE INTO unannotated SELECT message, ts FROM annotations WHERE message {AMONG}",
            seqs,
        )

    def queue_stale(self) -> None:
        """What followed a message in its discussion was read in its light, and is read again without it."""
        db = self._db
        if db.value("SELECT 1 FROM discussions WHERE stale_from IS NOT NULL"):
            with db.transaction():
                db.execute(
                    """INSERT OR IGNORE INTO unannotated SELECT message, ts FROM discussions
                    CROSS JOIN annotations ON discussion = id AND ts >= stale_from WHERE stale_from IS NOT NULL"""
                )
                db.execute("UPDATE discussions SET stale_from = NULL WHERE stale_from IS NOT NULL")

    def put(self, annotations: Sequence[Annotation]) -> None:
        """Store one channel's annotations, oldest first."""
        db, stored = self._db, {}
        with db.transaction():
            for one in annotations:
                message = one.message
                if one.discussion < 0 and one.discussion not in stored:
                    stored[one.discussion] = self._opened_by(message, stored.values())
                discussion = stored.get(one.discussion, one.discussion)
                db.execute(
                    """INSERT INTO annotations VALUES (?, ?, ?, ?, ?, 0, 0, 0, NULL, 0, ?) ON CONFLICT DO UPDATE
                    SET discussion = excluded.discussion, parent = excluded.parent, state = excluded.state""",
                    *(
                        message.seq,
                        message.ts,
                        discussion,
                        one.parent,
                        _to_blob(UNKNOWN_ACTS),
                        _to_blob(one.state),
                    ),
                )
                if one.understood:  # Otherwise it keeps whatever labels a language model has given it.
                    self.relabel(one)
                if one.act is not Act.REMARK:
                    db.execute(
                        "UPDATE discussions SET latest = max(latest, ?) WHERE id = ?", message.ts, discussion
                    )
            db.execute(
                f"DELETE FROM unannotated WHERE message {AMONG}", [one.message.seq for one in annotations]
            )

    def relabel(self, annotation: Annotation) -> None:
        """Replace what a stored message means, leaving its place in its discussion."""
        self._db.execute(
            """UPDATE annotations SET acts = ?, agreement = ?, sensitive = ?, pasted = ?, understood = 1,
            about = (SELECT min(id) FROM accounts WHERE person = ?) WHERE message = ?""",
            *(_to_blob(annotation.acts), annotation.agreement, annotation.sensitive, annotation.pasted),
            *(annotation.about if self._person_records else None, annotation.message.seq),
        )

    def _opened_by(self, message: Message, taken: Collection[int]) -> int:
        """A message that is read again keeps the discussion that it opened."""
        own = self._db.value(
            """SELECT discussion FROM annotations a WHERE message = ?1 AND ?1 = (SELECT message
            FROM annotations WHERE discussion = a.discussion ORDER BY ts, message LIMIT 1)""",
            message.seq,
        )
        if own is not None and own not in taken:
            return int(own)
        sql = "INSERT INTO discussions (channel, latest) VALUES (?, ?) RETURNING id"
        return int(self._db.value(sql, message.channel, NEVER))

    def _numbered(self, audience: Audience, seqs: Iterable[int]) -> list[Annotation]:
        found = self.of(self._messages.numbered(audience, seqs))
        return sorted(found.values(), key=lambda one: one.message.order)

    def _to_annotation(self, message: Message, *row: Any) -> Annotation:
        discussion, parent, acts, agreement, sensitive, pasted, understood, state, about = row
        return Annotation(
            *(message, discussion, parent, _to_vector(acts), agreement, sensitive, pasted, _to_vector(state)),
            about if self._person_records else None,
            bool(understood),
        )


def _to_blob(vector: Vectors) -> bytes:
    return vector.astype("<f2").tobytes()


def _to_vector(blob: bytes) -> Vectors:
    return np.frombuffer(blob, "<f2").astype(np.float32)
