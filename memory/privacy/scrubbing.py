"""Clearing what was erased from the files. It falls due in the erasure's own transaction."""

import time

from memory.index.chroma import ChromaIndex
from memory.storage.database import Database

# Chroma keeps deleted vectors until it is rebuilt, which takes longer the more it holds.
REBUILD_AFTER_SECONDS, AND_FOR_EACH_MESSAGE = 3600, 0.5
_SCRUB_DUE, _REBUILD_AT = "scrub_due", "rebuild_at"


class Scrubber:
    def __init__(self, db: Database, index: ChromaIndex) -> None:
        self._db, self._index = db, index

    def schedule(self) -> None:
        db = self._db
        db.set_setting(_SCRUB_DUE, str(time.time_ns()))
        if db.setting(_REBUILD_AT) is None:
            stored = db.value("SELECT total(messages) FROM speakers")
            wait = REBUILD_AFTER_SECONDS + AND_FOR_EACH_MESSAGE * stored
            db.set_setting(_REBUILD_AT, str(time.time() + wait))

    def hurry(self) -> None:
        """Have the next scrub clear erased vectors too."""
        self._db.execute("UPDATE settings SET value = '0' WHERE key = ?", _REBUILD_AT)

    def scrub(self) -> bool:
        """False if a reader is in the way."""
        is_clear = self._scrub_text()
        self._scrub_vectors()
        return is_clear

    def _scrub_text(self) -> bool:
        db, due = self._db, self._db.setting(_SCRUB_DUE)
        if due is None:
            return True
        # FTS5 keeps deleted words until their pages are merged. Small merges let capture go on between them.
        pages, changes = -500, 2
        while changes >= 2:
            with db.transaction():
                before = db.value("SELECT total_changes()")
                db.execute("INSERT INTO message_words (message_words, rank) VALUES ('merge', ?)", pages)
                pages, changes = 500, db.value("SELECT total_changes()") - before
        if not db.empty_log():
            return False
        db.execute("DELETE FROM settings WHERE key = ? AND value = ?", _SCRUB_DUE, due)
        return True

    def _scrub_vectors(self) -> None:
        db = self._db
        if float(db.setting(_REBUILD_AT) or "inf") <= time.time():
            with db.transaction():  # Or an erasure could fall between these two steps.
                self._index.rebuild_as(db.setting("index") or "")
                db.execute("DELETE FROM settings WHERE key = ?", _REBUILD_AT)
        self._index.remove_if_unwanted()
