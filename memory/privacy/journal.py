"""What the bot itself has done: replies posted, notices given, admin actions. None of it is message text."""

import time
from collections import defaultdict
from collections.abc import Collection

from memory.privacy.ledger import mark_ledger_due
from memory.storage.database import AMONG, Database

_POSTPONED = 2  # In `replies.stale`.
HOME = ":home"  # After an account, the reference of its Home tab, which is kept like a reply.


class Journal:
    def __init__(self, db: Database) -> None:
        self._db = db

    def note_reply(
        self,
        reference: str,
        cited: Collection[str],
        about: Collection[str] = (),
        in_part: Collection[str] = (),
    ) -> None:
        """Remember what a posted reply cites now. `reference` starts with its platform's name.

        The accounts that it is about are kept among its citations, as erasing either withdraws it.
        `in_part` are the cited messages that were held back already, and so were not quoted whole.
        """
        with self._db.transaction():
            self.drop_reply(reference)
            if cited:
                self._db.execute("INSERT INTO replies (reference) VALUES (?)", reference)
                self._db.execute(
                    f"INSERT INTO reply_citations SELECT value, ?, value {AMONG} FROM json_each(?)",
                    *(reference, list(in_part), {*cited, *about}),
                )

    def mark_stale(self, references: Collection[str]) -> None:
        self._db.execute(f"UPDATE replies SET stale = 1 WHERE reference {AMONG}", list(references))

    def replies_citing(self, message_id: str) -> list[str]:
        return self._db.column("SELECT reply FROM reply_citations WHERE message = ?", message_id)

    def homes(self) -> list[str]:
        return self._db.column("SELECT reference FROM replies WHERE reference GLOB ?", f"*{HOME}")

    def stale_replies(self) -> list[str]:
        """Replies that cite something since erased, and so are due for redaction."""
        return self._db.column("SELECT reference FROM replies WHERE stale AND stale != ?", _POSTPONED)

    def postpone(self, reference: str) -> None:
        """Set aside a redaction that the platform refuses, until `mark_stale` queues it again."""
        self._db.execute("UPDATE replies SET stale = ? WHERE reference = ?", _POSTPONED, reference)

    def postponed_replies(self) -> list[str]:
        return self._db.column("SELECT reference FROM replies WHERE stale AND stale = ?", _POSTPONED)

    def cited_channels(self) -> dict[str, set[str]]:
        """For each reply that stands, the channels of the messages that it cites."""
        found = defaultdict(set)
        for reference, channel in self._db.rows(
            """SELECT DISTINCT reference, channel FROM replies CROSS JOIN reply_citations ON reply = reference
            CROSS JOIN messages ON id = message WHERE NOT stale"""
        ):
            found[reference].add(channel)
        return found

    def cited_as_sensitive(self, above: int) -> list[tuple[str, str]]:
        """Each reply that stands, with each message that it cites and the screen has put above a level."""
        return self._db.rows(
            """SELECT reference, id FROM replies CROSS JOIN reply_citations ON reply = reference
            CROSS JOIN messages ON id = reply_citations.message
            CROSS JOIN screenings ON screenings.message = seq
            WHERE NOT stale AND NOT in_part AND sensitivity > ?""",
            above,
        )

    def drop_reply(self, reference: str) -> None:
        self._db.execute("DELETE FROM replies WHERE reference = ?", reference)

    def first_time(self, key: str) -> bool:
        """True only once for each key, across restarts."""
        with self._db.transaction():  # Outside one, it would poll for the lock while capture holds it.
            return self._db.execute("INSERT OR IGNORE INTO done_once VALUES (?)", key).rowcount == 1

    def all_done(self, keys: Collection[str]) -> bool:
        return bool(self._db.value(f"SELECT count(*) FROM done_once WHERE key {AMONG}", keys) == len(keys))

    def undo(self, key: str) -> None:
        self._db.execute("DELETE FROM done_once WHERE key = ?", key)

    def log_admin_action(self, account: str, action: str) -> None:
        self._db.execute(
            "INSERT INTO admin_log (ts, account, action) VALUES (?, ?, ?)", time.time(), account, action
        )
        mark_ledger_due(self._db)

    def admin_log(self) -> list[tuple[float, str, str]]:
        return self._db.rows("SELECT ts, account, action FROM admin_log ORDER BY id")
