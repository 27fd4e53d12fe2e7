"""The stored annotations, and the queue of messages that have none."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from memory.audience import Audience
from memory.chat.messages import Messages
from memory.discussions.labels import ACTS, UNKNOWN_ACTS, Act, Annotation
from memory.index.auditing import to_matrix
from memory.storage.database import AMONG, Database
from memory.types import Message, Policy, Vectors

RECALLED_DISCUSSIONS = 200
RECALLED_OF_EACH = 3
NEVER = -1e18  # The `latest` of a discussion that is only remarks.
MOST_FAILURES = 3  # Then a message is set aside.
_ONLY_A_REMARK = np.array([act is Act.REMARK for act in ACTS], np.float32)
SET_ASIDE = f"SELECT message FROM annotation_failures WHERE failures >= {MOST_FAILURES}"


class Annotations:
    def __init__(self, db: Database, messages: Messages, policy: Policy) -> None:
        self._db, self._messages, self._policy = db, messages, policy

    def of(self, messages: Iterable[Message]) -> dict[int, Annotation]:
        """By `seq`, for those that have been read. Whoever holds a message may see its labels.

        A message whose record was removed keeps its place, but reads as a remark: it is evidence of nothing.
        """
        by_seq = {message.seq: message for message in messages}
        rows = self._db.rows(
            f"""SELECT message, state, discussion, parent, acts, agreement, sensitive, pasted, understood,
            reversal, (SELECT person FROM accounts WHERE id = about)
            FROM annotations WHERE message {AMONG}""",
            by_seq,
        )
        withheld = {id_ for id_, _ in self._messages.withheld(by_seq[row[0]].id for row in rows)}
        states = to_matrix([row[:2] for row in rows]) if rows else ()
        found = (
            self._to_annotation(by_seq[row[0]], state, *row[2:])
            for row, state in zip(rows, states, strict=True)
        )
        return {one.message.seq: as_remark(one) if one.message.id in withheld else one for one in found}

    def in_discussions(self, audience: Audience, discussions: Iterable[int]) -> list[Annotation]:
        """Every message of these discussions, oldest first."""
        return self._numbered(audience, self.members(discussions))

    def discussions_of(self, seqs: Iterable[int]) -> dict[int, int]:
        sql = f"SELECT message, discussion FROM annotations WHERE message {AMONG}"
        return dict(self._db.rows(sql, list(seqs)))

    def members(self, discussions: Iterable[int]) -> list[int]:
        """The `seq` of each of their messages."""
        return self._db.column(f"SELECT message FROM annotations WHERE discussion {AMONG}", list(discussions))

    def discussions(self, audience: Audience, since: float | None = None) -> list[int]:
        """The latest first. With `since`, those with more than a remark from then on."""
        return self._db.column(
            f"SELECT id FROM discussions WHERE channel {AMONG} AND latest >= ? ORDER BY latest DESC, id DESC",
            *(audience.channels, NEVER if since is None else since),
        )

    def openings(self, channel: str, before: float) -> list[Annotation]:
        """How the discussions began that were a channel's latest at a time, or were still going on."""
        seqs = self._db.column(
            """SELECT a.message FROM (
                SELECT id FROM (SELECT id FROM discussions WHERE channel = ?1 AND latest > ?2 AND latest <= ?4
                    ORDER BY latest DESC LIMIT ?3)
                UNION ALL SELECT id FROM (SELECT id FROM discussions WHERE channel = ?1 AND latest > ?4
                    ORDER BY latest LIMIT ?3)
            ) d CROSS JOIN annotations a
            WHERE a.message IN (SELECT message FROM annotations WHERE discussion = d.id AND ts <= ?4
                ORDER BY ts LIMIT ?5)""",
            *(channel, NEVER, RECALLED_DISCUSSIONS, before, RECALLED_OF_EACH),
        )
        return self._numbered(Audience(frozenset({channel})).whole, seqs)

    def count_waiting(self, audience: Audience) -> int:
        sql = f"SELECT total(messages) FROM unannotated_counts WHERE channel {AMONG}"
        return int(self._db.value(sql, audience.channels)) - self.count_failed(audience)

    def newest_unread(self, audience: Audience, before: float) -> float | None:
        """The time of the latest waiting message that has never been read."""
        if not self.count_waiting(audience):
            return None
        ts: float | None = self._db.value(
            f"""SELECT u.ts FROM unannotated u CROSS JOIN messages ON seq = message
            WHERE u.ts < ? AND +channel {AMONG} AND message NOT IN ({SET_ASIDE})
            AND NOT EXISTS (SELECT 1 FROM annotations WHERE message = seq) ORDER BY u.ts DESC LIMIT 1""",
            *(before, audience.channels),
        )
        return ts

    def count_failed(self, audience: Audience) -> int:
        """How many messages kept failing and were set aside. They do not count as waiting."""
        sql = f"SELECT count(*) FROM messages WHERE seq IN ({SET_ASIDE}) AND +channel {AMONG}"
        return int(self._db.value(sql, audience.channels))

    def failures(self, seqs: Iterable[int]) -> dict[int, int]:
        sql = f"SELECT message, failures FROM annotation_failures WHERE message {AMONG}"
        return dict(self._db.rows(sql, list(seqs)))

    def note_failure(self, seqs: Collection[int]) -> None:
        self._db.execute(
            f"""INSERT INTO annotation_failures SELECT message, 1 FROM unannotated WHERE message {AMONG}
            ON CONFLICT DO UPDATE SET failures = failures + 1""",
            seqs,
        )

    def retry_failed(self) -> None:
        self._db.execute("UPDATE annotation_failures SET failures = 1")

    def first_waiting(self, since: float) -> tuple[int, str] | None:
        """The `seq` and channel of the oldest message from then on that is still to be read."""
        rows = self._db.rows(
            f"""SELECT seq, channel FROM unannotated u CROSS JOIN messages ON seq = message
            WHERE u.ts >= ? AND message NOT IN ({SET_ASIDE}) ORDER BY u.ts, message LIMIT 1""",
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

    def replies_to(self, messages: Sequence[Message]) -> list[int]:
        """The `seq` of each message that the platform says answers one of these. They are oldest first."""
        ids = [one.id for one in messages]
        return self._db.column(
            f"""SELECT seq FROM messages WHERE thread {AMONG} AND ts >= ?
            AND (+thread {AMONG} OR reply_to {AMONG})""",
            *({*ids, *(one.thread for one in messages if one.thread)}, messages[0].ts, ids, ids),
        )

    def queue_stale(self) -> None:
        """What followed a message in its discussion was read in its light, and is read again without it."""
        db = self._db
        if db.value("SELECT 1 FROM discussions WHERE stale_from IS NOT NULL"):
            with db.transaction():
                db.execute(
                    """INSERT OR IGNORE INTO unannotated SELECT message, ts FROM discussions
                    CROSS JOIN annotations ON discussion = id AND ts >= stale_from
                    WHERE stale_from IS NOT NULL"""
                )
                db.execute("UPDATE discussions SET stale_from = NULL WHERE stale_from IS NOT NULL")

    def put(self, annotations: Sequence[Annotation]) -> None:
        """Store one channel's annotations, oldest first."""
        db = self._db
        stored: dict[int, int] = {}
        seqs = [one.message.seq for one in annotations]
        left: dict[int, Message] = {}  # The first to leave each discussion.
        with db.transaction():
            was_in = dict(db.rows(f"SELECT message, discussion FROM annotations WHERE message {AMONG}", seqs))
            for one in annotations:
                message = one.message
                if one.discussion < 0 and one.discussion not in stored:
                    stored[one.discussion] = self._opened_by(message, stored.values())
                discussion = stored.get(one.discussion, one.discussion)
                if was_in.get(message.seq, discussion) != discussion:
                    left.setdefault(was_in[message.seq], message)
                db.execute(
                    """INSERT INTO annotations VALUES (?, ?, ?, ?, ?, 0, 0, ?, 0, NULL, 0, ?)
                    ON CONFLICT DO UPDATE
                    SET discussion = excluded.discussion, parent = excluded.parent, state = excluded.state""",
                    *(
                        message.seq,
                        message.ts,
                        discussion,
                        one.parent,
                        _to_blob(UNKNOWN_ACTS),
                        one.pasted,
                        _to_blob(one.state),
                    ),
                )
                if one.understood:  # Otherwise it keeps whatever labels a language model has given it.
                    self.relabel(one)
                if one.act is not Act.REMARK:
                    db.execute(
                        "UPDATE discussions SET latest = max(latest, ?) WHERE id = ?", message.ts, discussion
                    )
            # Only what is strictly later may follow it out, so reading again always ends.
            for discussion, message in left.items():
                db.execute(
                    """INSERT OR IGNORE INTO unannotated SELECT message, ts FROM annotations
                    WHERE discussion = ?1 AND ts >= ?2 AND (ts, message) > (?2, ?3)""",
                    *(discussion, *message.order),
                )
            db.execute(f"DELETE FROM unannotated WHERE message {AMONG}", seqs)

    def relabel(self, annotation: Annotation) -> None:
        """Replace what a stored message means, leaving its place in its discussion."""
        with self._db.transaction():
            self._db.execute(
                """UPDATE annotations SET acts = ?, agreement = ?, sensitive = ?, pasted = ?, understood = 1,
                reversal = ?, about = ? WHERE message = ?""",
                *(_to_blob(annotation.acts), annotation.agreement, annotation.sensitive, annotation.pasted),
                *(annotation.reversal, self.account_of_subject(annotation), annotation.message.seq),
            )

    def account_of_subject(self, annotation: Annotation) -> str | None:
        """None, unless it is about someone on whom the message may leave a note."""
        if annotation.about is None or not self._policy.person_records:
            return None
        account: str | None = self._db.value(
            """SELECT min(id) FROM accounts WHERE person = ?1 AND (opted_in OR NOT ?2)
            AND NOT EXISTS (SELECT 1 FROM withheld WHERE message = ?3) AND NOT EXISTS (SELECT 1 FROM accounts
            WHERE person = ?1 AND (opted_out_by IS NOT NULL OR erased_until >= ?4))""",
            *(annotation.about, self._policy.opt_in, annotation.message.id, annotation.message.ts),
        )
        return account

    def _opened_by(self, message: Message, taken: Collection[int]) -> int:
        """A message that is read again keeps the discussion that it opened."""
        own = self._db.value(
            """SELECT discussion FROM annotations a WHERE message = ?1 AND ?1 = (SELECT message
            FROM annotations WHERE discussion = a.discussion ORDER BY ts, message LIMIT 1)""",
            message.seq,
        )
        if own is not None and own not in taken:
            return int(own)
        # The channel's id may have changed since the message was read.
        sql = """INSERT INTO discussions (channel, latest) SELECT channel, ? FROM messages WHERE seq = ?
            RETURNING id"""
        return int(self._db.value(sql, NEVER, message.seq))

    def _numbered(self, audience: Audience, seqs: Iterable[int]) -> list[Annotation]:
        found = self.of(self._messages.numbered(audience, seqs))
        return sorted(found.values(), key=lambda one: one.message.order)

    def _to_annotation(self, message: Message, state: Vectors, *row: Any) -> Annotation:
        discussion, parent, acts, agreement, sensitive, pasted, understood, reversal, about = row
        return Annotation(
            *(message, discussion, parent, _to_vector(acts), agreement, sensitive, pasted, state),
            about if self._policy.person_records else None,
            *(bool(understood), reversal),
        )


def as_remark(annotation: Annotation) -> Annotation:
    return replace(annotation, acts=_ONLY_A_REMARK, agreement=0.0, reversal=0.0, about=None, understood=True)


def _to_blob(vector: Vectors) -> bytes:
    return vector.astype("<f2").tobytes()


def _to_vector(blob: bytes) -> Vectors:
    return np.frombuffer(blob, "<f2").astype(np.float32)
