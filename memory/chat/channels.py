"""The stored channels: who reads each, whether the bot listens, and how far its history is scanned."""

import json
import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from memory.audience import Access, Channel
from memory.privacy.ledger import mark_ledger_due
from memory.storage.database import Database


@lru_cache(maxsize=1024)
def _readers(stored: str) -> frozenset[str]:
    # Parsing thousands of members for every question would cost more than the search.
    return frozenset(json.loads(stored))


def _to_channel(row: Any) -> Channel:
    channel_id, name, space, access, readers, outsiders, parent = row
    return Channel(channel_id, name, space, Access(access), _readers(readers), bool(outsiders), parent)


_COLUMNS = "id, name, space, access, readers, outsiders, parent"
_CHANGED = "channels_changed"


class Channels:
    def __init__(self, db: Database, erase: Callable[[list[str]], object]) -> None:
        self._db, self._erase = db, erase

    def save(self, channel: Channel) -> None:
        self._change(
            f"""INSERT INTO channels ({_COLUMNS}) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE
            SET name = ?2, space = ?3, access = ?4, readers = ?5, outsiders = ?6, parent = ?7
            WHERE ({_COLUMNS}) IS NOT (?1, ?2, ?3, ?4, ?5, ?6, ?7)""",
            *(channel.id, channel.name, channel.space, channel.access),
            *(sorted(channel.readers), channel.outsiders, channel.parent),
        )

    def get(self, channel_id: str) -> Channel | None:
        rows = self._db.rows(f"SELECT {_COLUMNS} FROM channels WHERE id = ?", channel_id)
        return _to_channel(rows[0]) if rows else None

    def all(self) -> dict[str, Channel]:
        return {row[0]: _to_channel(row) for row in self._db.rows(f"SELECT {_COLUMNS} FROM channels")}

    def seal(self, channel_id: str) -> None:
        """Make a channel visible only in itself, because who reads it is no longer known."""
        self._change(
            "UPDATE channels SET access = ?, readers = '[]', outsiders = 1, parent = NULL WHERE id = ?",
            *(Access.PRIVATE, channel_id),
        )

    def last_change(self) -> str | None:
        """A value that differs whenever a channel was added, renamed, or given other readers."""
        return self._db.setting(_CHANGED)

    def _change(self, sql: str, *parameters: object) -> None:
        with self._db.transaction():
            if self._db.execute(sql, *parameters).rowcount:
                self._db.set_setting(_CHANGED, str(time.time_ns()))

    def switch(self, channel_id: str, listening: bool) -> None:
        self._db.execute("UPDATE channels SET listening = ? WHERE id = ?", listening, channel_id)

    def switched(self, channel_id: str) -> bool | None:
        """An admin's choice for the channel, or else for its parent. None if there has been none."""
        choice = self._db.value(
            """SELECT coalesce(channel.listening, parent.listening) FROM channels channel
            LEFT JOIN channels parent ON parent.id = channel.parent WHERE channel.id = ?""",
            channel_id,
        )
        return None if choice is None else bool(choice)

    def scan_progress(self, channel_id: str) -> tuple[float | None, dict[str, Any]]:
        """When the last finished history scan began, and the state of an unfinished one."""
        rows = self._db.rows("SELECT scanned_until, scan_state FROM channels WHERE id = ?", channel_id)
        return (rows[0][0], json.loads(rows[0][1] or "{}")) if rows else (None, {})

    def save_scan_state(self, channel_id: str, state: dict[str, Any]) -> None:
        self._db.execute("UPDATE channels SET scan_state = ? WHERE id = ?", json.dumps(state), channel_id)

    def finish_scan(self, channel_id: str, until: float) -> None:
        self._db.execute(
            "UPDATE channels SET scanned_until = ?, scan_state = NULL WHERE id = ?", until, channel_id
        )

    def moves(self) -> dict[str, str]:
        """Map each id that a channel once had to the one that it has now."""
        return dict(self._db.rows("SELECT old_id, new_id FROM moved_channels"))

    def change_id(self, old: str, new: str) -> None:
        """Follow a platform that gave a channel a new id. Ids of its messages start with the channel's."""
        db = self._db
        with db.transaction():
            moves, stored = self.moves(), self.get(old)
            if old == new or (old in moves and not stored):
                return
            if moves.get(new, old) != old:  # A later change was heard of first.
                new = moves[new]
            # Noted even for a channel that is not stored, since an export may bring it under its old id.
            db.execute("DELETE FROM moved_channels WHERE old_id = ?", new)
            db.execute("UPDATE moved_channels SET new_id = ? WHERE new_id = ?", new, old)
            db.execute("INSERT OR REPLACE INTO moved_channels VALUES (?, ?)", old, new)
            mark_ledger_due(db)
            if stored and self.get(new):
                # Heard under its new id first: that row knows the readers, the old one the rest.
                db.execute(
                    """UPDATE channels SET (listening, erased_until, scanned_until) =
                    (SELECT coalesce(channels.listening, old.listening),
                    coalesce(max(channels.erased_until, old.erased_until), channels.erased_until,
                    old.erased_until), old.scanned_until
                    FROM channels old WHERE old.id = ?1) WHERE id = ?2""",
                    *(old, new),
                )
                for table in ("messages", "segments", "discussions", "task_steps"):
                    db.execute(f"UPDATE {table} SET channel = ? WHERE channel = ?", new, old)
                db.execute("UPDATE OR REPLACE digests SET channel = ? WHERE channel = ?", new, old)
                db.execute("DELETE FROM channels WHERE id = ?", old)
            else:
                db.execute("UPDATE channels SET id = ? WHERE id = ?", new, old)
            db.execute("UPDATE channels SET parent = ? WHERE parent = ?", new, old)
            db.execute("DELETE FROM speakers WHERE channel IN (?, ?)", old, new)
            db.execute(
                """INSERT INTO speakers SELECT channel, account, count(*) FROM messages
                WHERE channel = ? AND purpose = 'chat' GROUP BY account""",
                new,
            )
            for table, column in (
                *(("messages", column) for column in ("id", "reply_to", "thread")),
                *((table, "message") for table in ("erased", "withheld", "corrected", "reply_citations")),
                ("task_marks", "message"),
                ("replies", "reference"),
                ("digests", "heading"),
            ):
                db.execute(
                    f"""UPDATE OR IGNORE {table} SET {column} = ?2 || substr({column}, length(?1) + 1)
                    WHERE substr({column}, 1, length(?1)) = ?1""",
                    *(f"{old}:", f"{new}:"),
                )
            # What kept its old id is stored under both. What was erased under either id goes under both.
            self._erase(
                db.column(
                    """SELECT id FROM messages WHERE channel = ?1 AND (substr(id, 1, length(?2)) = ?2
                    OR ts <= (SELECT erased_until FROM channels WHERE id = ?1)
                    OR id IN (SELECT message FROM erased WHERE kept_from IS NULL))""",
                    *(new, f"{old}:"),
                )
            )
