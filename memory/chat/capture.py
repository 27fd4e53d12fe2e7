"""Writing to System 1. It waits for no model, and keeps out whatever was erased."""

import time
from collections.abc import Sequence
from enum import StrEnum
from itertools import chain

from memory.language.text import searchable, storable
from memory.privacy.erasure import Erasure
from memory.storage.database import AMONG, Database
from memory.types import Incoming, Policy, Purpose

SECONDS_A_DAY = 86_400
MOST_AT_ONCE = 512  # Rows of one statement, whose parameters are limited.
_ROW = f"({', '.join('?' * 12)})"


class Outcome(StrEnum):
    STORED = "stored"
    EDITED = "edited"
    DUPLICATE = "already stored"
    CONFLICT = "id taken"
    ERASED = "erased earlier"
    NO_CONSENT = "author has not consented"
    TOO_OLD = "older than the retention period"
    EMPTY = "no text"


class Capture:
    def __init__(self, db: Database, erasure: Erasure, policy: Policy) -> None:
        self._db, self._erasure, self._policy = db, erasure, policy

    def store(self, message: Incoming) -> Outcome:
        """Commit a message or a newer revision of one. Its account and channel must be known."""
        db = self._db
        with db.transaction():
            if refusal := self._refusal(message):
                if refusal is Outcome.NO_CONSENT and message.revision:
                    # It may have been stored before the team chose opt-in mode.
                    self._erasure.revision(message.id, message.revision)
                return refusal
            stored = db.rows(
                "SELECT channel, account, ts, text, revision FROM messages WHERE id = ?", message.id
            )
            if not stored:
                if message.revision:  # An edit to no text leaves nothing else to refuse the original.
                    self._erasure.revision(message.id, message.revision)
                self._insert([message])
                return _outcome_of_new(message)
            channel, account, ts, text, revision = stored[0]
            if (channel, account) != (message.channel, message.account) or abs(ts - message.ts) >= 1:
                return Outcome.CONFLICT
            if message.revision <= revision:
                same = text == storable(message.text) or message.revision < revision
                return Outcome.DUPLICATE if same else Outcome.CONFLICT
            if text == storable(message.text):
                db.execute("UPDATE messages SET revision = ? WHERE id = ?", message.revision, message.id)
                return Outcome.DUPLICATE
            # Reactions go too: they were to the earlier words.
            self._erasure.revision(message.id, message.revision)
            self._insert([message])
            return Outcome.EDITED

    def store_all(self, messages: Sequence[Incoming]) -> list[Outcome]:
        """As `store` for each in turn. New ones go in together, which spares the word index most work."""
        db, outcomes = self._db, []
        with db.transaction():
            known = set(db.column(f"SELECT id FROM messages WHERE id {AMONG}", [one.id for one in messages]))
            new: list[Incoming] = []
            for one in messages:
                if one.revision or one.id in known or len(new) == MOST_AT_ONCE:
                    self._insert(new)
                    new = []
                    outcomes.append(self.store(one))
                else:
                    outcomes.append(self._refusal(one) or _outcome_of_new(one))
                    new += [one] if outcomes[-1] is Outcome.STORED else []
                known.add(one.id)
            self._insert(new)
        return outcomes

    def take_as_chat(self, message_id: str, revision: float) -> None:
        """A message to the bot has turned out to tell it something, and is from now on evidence."""
        with self._db.transaction():
            for row in self._db.rows(
                """DELETE FROM messages WHERE id = ? AND revision = ? AND purpose = 'question'
                RETURNING id, channel, account, ts, text, reply_to, thread, url, revision""",
                *(message_id, revision),
            ):
                self._insert([Incoming(*row)])

    def react(self, message_id: str, account: str, emoji: str) -> None:
        with self._db.transaction():
            if self.consents(account):
                self._db.execute(
                    """INSERT OR IGNORE INTO reactions SELECT m.id, a.id, ? FROM messages m, accounts a
                    WHERE m.id = ? AND a.id = ? AND m.ts > coalesce(a.erased_until, m.ts - 1)""",
                    *(emoji, message_id, account),
                )

    def unreact(self, message_id: str, account: str | None = None, emoji: str | None = None) -> None:
        """Remove reactions. Leaving out the account or the emoji matches any."""
        self._db.execute(
            """DELETE FROM reactions
            WHERE message = ? AND account = coalesce(?, account) AND emoji = coalesce(?, emoji)""",
            *(message_id, account, emoji),
        )

    def last_seq(self) -> int:
        return int(self._db.value("SELECT coalesce(max(seq), 0) FROM messages"))

    def stored_between(self, channel: str, start: float, end: float, last_seq: int) -> dict[str, str | None]:
        """Map the ids of a channel's platform messages to their threads, for comparing with its history."""
        return dict(
            self._db.rows(
                """SELECT id, thread FROM messages WHERE channel = ? AND ts BETWEEN ? AND ?
                AND +seq <= ? AND purpose != 'correction'""",
                *(channel, start, end, last_seq),
            )
        )

    def consents(self, account: str) -> bool:
        return bool(
            self._db.value(
                # A deleted person's account passes for a bot that has left.
                """SELECT opted_out_by IS NULL AND (opted_in OR (bot AND NOT has_left) OR NOT ?)
                FROM accounts WHERE id = ?""",
                *(self._policy.opt_in, account),
            )
        )

    def everyone_consents(self) -> bool:
        return not (self._policy.opt_in or self._db.value("SELECT count(opted_out_by) FROM accounts"))

    def was_erased(self, message_id: str) -> bool:
        """Whether all of it was, and not only an earlier revision."""
        return bool(self._db.value("SELECT kept_from IS NULL FROM erased WHERE message = ?", message_id))

    def _refusal(self, message: Incoming) -> Outcome | None:
        if not self.consents(message.account):
            return Outcome.NO_CONSENT
        if self._db.value(
            """SELECT 1 FROM erased WHERE message = ?1 AND (kept_from IS NULL OR ?2 < kept_from)
            UNION ALL SELECT 1 FROM accounts WHERE id = ?3 AND ?5 <= erased_until
            UNION ALL SELECT 1 FROM channels WHERE id = ?4 AND ?5 <= erased_until""",
            *(message.id, message.revision, message.account, message.channel, message.ts),
        ):
            return Outcome.ERASED
        days = self._policy.retention_days
        return Outcome.TOO_OLD if days and message.ts < time.time() - days * SECONDS_A_DAY else None

    def _insert(self, messages: Sequence[Incoming]) -> None:
        threads: dict[str, str | None] = {}
        rows = []
        for message in (one for one in messages if one.text.strip()):
            text, thread, parent = storable(message.text), message.thread, message.reply_to
            if thread is None and parent:
                sql = "SELECT thread FROM messages WHERE id = ?"
                thread = threads.get(parent) or self._db.value(sql, parent) or parent
            threads[message.id], indexed = thread, searchable(text)
            rows.append(
                (
                    *(message.id, message.channel, message.account, message.ts, text),
                    *(None if indexed in (text, text.lower()) else indexed, parent, thread, message.url),
                    *(message.revision, message.purpose, message.purpose is Purpose.CHAT),
                )
            )
        if rows:
            self._db.execute(
                f"""INSERT INTO messages (id, channel, account, ts, text, spaced, reply_to, thread, url,
                revision, purpose, waiting) VALUES {", ".join([_ROW] * len(rows))}""",
                *chain.from_iterable(rows),
            )


def _outcome_of_new(message: Incoming) -> Outcome:
    return Outcome.STORED if message.text.strip() else Outcome.EMPTY
