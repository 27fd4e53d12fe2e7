"""The one exception to append-only: removing text for good, with everything that rests on it."""

import logging
import math
import sqlite3
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass

from memory.chat.roster import Roster
from memory.privacy.aboutness import cited_about, records_about, titles_about
from memory.privacy.forwards import without_forwards_of
from memory.privacy.ledger import Ledger, mark_ledger_due
from memory.privacy.origins import note_origins
from memory.privacy.scrubbing import Scrubber
from memory.records.chains import CONSOLIDATION
from memory.storage.database import AMONG, Database
from memory.types import REMEMBERED, Incoming, Person

logger = logging.getLogger(__name__)

CLOCK_SKEW = 300
_LATEST = "latest_erasure"


@dataclass(frozen=True)
class Erased:
    messages: int
    records: int


class Erasure:
    """Each method takes effect at once for every read. `scrub` then clears the bytes from the files."""

    def __init__(
        self, db: Database, roster: Roster, scrubber: Scrubber, store: Callable[[Incoming], object]
    ) -> None:
        self._db, self._roster, self.scrubber, self._store = db, roster, scrubber, store
        self.ledger = Ledger(db)

    def messages(self, ids: Collection[str]) -> Erased:
        """Erase messages, even ones that have not arrived yet."""
        if not ids:
            return Erased(0, 0)
        with self._db.transaction():
            mark_ledger_due(self._db)
            self._redact_replies(ids)  # After a restore, a reply can cite a message that is not stored.
            self._db.execute("INSERT OR REPLACE INTO erased SELECT value, NULL FROM json_each(?)", list(ids))
            self._db.execute(f"DELETE FROM reactions WHERE message {AMONG}", list(ids))
            self._db.execute(f"DELETE FROM task_marks WHERE message {AMONG}", list(ids))
            return self._remove(ids)

    def revision(self, message_id: str, replaced_by: float) -> None:
        """Erase the earlier revisions of an edited message, even ones that have not arrived yet."""
        with self._db.transaction():
            mark_ledger_due(self._db)
            self._db.execute(
                "INSERT INTO erased VALUES (?1, ?2) ON CONFLICT DO UPDATE SET kept_from = max(kept_from, ?2)",
                *(message_id, replaced_by),
            )
            if self._db.value(
                "SELECT 1 FROM messages WHERE id = ? AND revision < ?", message_id, replaced_by
            ):
                self._db.execute("DELETE FROM reactions WHERE message = ?", message_id)
                self._redact_replies([message_id])
                self._remove([message_id])

    def older_than(self, ts: float) -> Erased:
        return self._where("channel IN (SELECT id FROM channels) AND ts < ?", ts)

    def channel(self, channel_id: str) -> Erased:
        """Erase a channel and its private threads."""
        with self._db.transaction():
            ids = self._db.column(
                "UPDATE channels SET erased_until = ?1 WHERE id = ?2 OR parent = ?2 RETURNING id",
                *(time.time(), channel_id),
            )
            mark_ledger_due(self._db)
            return self._where(f"channel {AMONG}", ids)

    def person(self, person: Person) -> Erased:
        """Erase what someone wrote, forwards of it, and every record that is about them or names them."""
        db = self._db
        with db.transaction():
            # A platform's clock may be ahead of ours, but a mistyped year must not silence them for good.
            latest = db.value("SELECT max(ts) FROM messages WHERE ts < ?", time.time() + CLOCK_SKEW)
            until = max(time.time(), latest or 0)
            db.execute("UPDATE accounts SET erased_until = ? WHERE person = ?", until, person.id)
            self._redact_replies(person.accounts)
            mark_ledger_due(db)
            self._redact_replies(
                db.column(f"DELETE FROM reactions WHERE account {AMONG} RETURNING message", person.accounts)
            )
            for table, column in (("annotations", "about"), ("task_steps", "owner")):
                self._redact_replies(
                    db.column(
                        f"""UPDATE {table} SET {column} = NULL WHERE {column} {AMONG}
                        RETURNING (SELECT id FROM messages WHERE seq = message)""",
                        person.accounts,
                    )
                )
            for table in ("task_marks", "task_reminders"):
                db.execute(f"DELETE FROM {table} WHERE account {AMONG}", person.accounts)
            for forwarding in without_forwards_of(db, self._roster, person):
                self.revision(forwarding.id, forwarding.revision)
                self._store(forwarding)
            written = self._where(f"account {AMONG}", person.accounts)
            about = self._about(person, math.inf)
        return Erased(written.messages, written.records + about)

    def records_naming(self, person: Person) -> None:
        """Extend someone's earlier erasure, if they had one, to the names that they are known by now."""
        until = self._db.value("SELECT max(erased_until) FROM accounts WHERE person = ?", person.id)
        if until is not None:
            self._about(person, math.inf if person.opted_out else until)

    def opt_out(self, person: Person, account: str) -> Erased:
        with self._db.transaction():
            self._db.execute(
                """UPDATE accounts SET opted_in = 0,
                opted_out_by = iif(id = ?1, ?1, coalesce(opted_out_by, ?1)) WHERE person = ?2""",
                *(account, person.id),
            )
            return self.person(person)

    def opt_in(self, account: str) -> None:
        """Consent from now on, and lift this account's own opt-out from those linked to it."""
        with self._db.transaction():
            self._db.execute(
                """UPDATE accounts SET opted_out_by = NULL, erased_until = ?1
                WHERE opted_out_by = ?2 OR (id = ?2 AND opted_out_by IS NOT NULL)""",
                *(time.time(), account),
            )
            self._db.execute("UPDATE accounts SET opted_in = 1 WHERE id = ?", account)
            mark_ledger_due(self._db)

    def records(self, ids: Collection[str]) -> None:
        db = self._db
        with db.transaction():
            claims = db.column(
                f"SELECT m.id FROM records r JOIN messages m ON m.seq = r.message WHERE r.id {AMONG}",
                list(ids),
            )
            self._redact_replies(claims)
            if db.execute(f"DELETE FROM records WHERE id {AMONG}", list(ids)).rowcount:
                self.scrubber.schedule()
                mark_ledger_due(db)

    def rewrite(self, records: Collection[str]) -> None:
        """Erase records, and have the Writer read their messages again."""
        db = self._db
        claims = db.column(
            f"SELECT message FROM records WHERE id {AMONG} AND model != ?", records, CONSOLIDATION
        )
        # Written again as a chain of its own, a superseded claim would pass for current.
        db.execute(
            f"""INSERT OR IGNORE INTO corrected SELECT m.id, coalesce(r.owner, ''), r.chain
            FROM records r JOIN messages m ON m.seq = r.message WHERE r.id {AMONG} AND EXISTS (
                SELECT 1 FROM records later JOIN messages n ON n.seq = later.message
                WHERE later.chain = r.chain AND (n.ts, n.seq) > (m.ts, m.seq))""",
            records,
        )
        self.records(records)
        db.execute(
            f"UPDATE messages SET waiting = 1, segment = NULL WHERE seq {AMONG} AND purpose = 'chat'", claims
        )

    def latest(self) -> str | None:
        """A value that differs after every erasure."""
        return self._db.setting(_LATEST)

    def scrub(self) -> bool:
        """Save the ledger, and clear what was erased from the files. False if a reader is in the way."""
        self.ledger.keep_up()
        return self.scrubber.scrub()

    def finish_interrupted(self) -> None:
        """Do what a process that was killed after an erasure left undone. A full disk stops no read."""
        try:
            self.ledger.save_if_due()
            self.scrubber.scrub()
        except (sqlite3.OperationalError, OSError) as error:
            logger.warning("Could not clear erased text from the files yet (%s).", error)

    def _about(self, person: Person, until: float) -> int:
        db = self._db
        self._redact_replies(cited_about(db, self._roster, person, until))
        records = records_about(db, self._roster, person, until)
        # A note that was posted in no channel is its record over again, and nobody could remove it later.
        notes = db.column(
            f"""SELECT m.id FROM records r JOIN messages m ON m.seq = r.message
            WHERE r.id {AMONG} AND model = ? AND purpose = 'correction'""",
            *(records, REMEMBERED),
        )
        self.records(records)
        self.messages(notes)
        if db.execute(
            f"DELETE FROM titles WHERE id {AMONG}", titles_about(db, self._roster, person, until)
        ).rowcount:
            self.scrubber.schedule()
        return len(records)

    def _where(self, condition: str, parameter: object) -> Erased:
        with self._db.transaction():
            return self.messages(self._db.column(f"SELECT id FROM messages WHERE {condition}", parameter))

    def _remove(self, ids: Collection[str]) -> Erased:
        db = self._db
        seqs = db.column(f"SELECT seq FROM messages WHERE id {AMONG}", list(ids))
        if not seqs:
            return Erased(0, 0)
        resting = db.column(
            f"""SELECT id FROM records
            WHERE message {AMONG} OR seq IN (SELECT record FROM record_context WHERE message {AMONG})""",
            *(seqs, seqs),
        )
        self.rewrite(resting)  # A claim that only lost its context still stands.
        note_origins(db, seqs)
        db.execute(f"DELETE FROM messages WHERE seq {AMONG}", seqs)
        self.scrubber.schedule()
        return Erased(len(seqs), len(resting))

    def _redact_replies(self, message_ids: Collection[str]) -> None:
        self._db.set_setting(_LATEST, str(time.time_ns()))
        self._db.execute(
            f"""UPDATE replies SET stale = 1
            WHERE reference IN (SELECT reply FROM reply_citations WHERE message {AMONG})""",
            list(message_ids),
        )
