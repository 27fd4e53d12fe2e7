"""The stored titles of discussions, and names of options. Whoever may read a discussion may see them."""

from collections.abc import Iterable, Sequence

from memory.storage.database import AMONG, Database

_IN_DISCUSSION = "annotations a CROSS JOIN titles t ON t.message = a.message"


class Titles:
    def __init__(self, db: Database) -> None:
        self._db = db

    def title_of(self, discussion_id: int) -> str | None:
        title: str | None = self._db.value(
            f"SELECT text FROM {_IN_DISCUSSION} WHERE discussion = ? AND NOT of_option ORDER BY ts LIMIT 1",
            discussion_id,
        )
        return title

    def option_names(self, message_seqs: Iterable[int]) -> dict[int, str]:
        """By the `seq` of the view that first put each option forward."""
        sql = f"SELECT message, text FROM titles WHERE message {AMONG} AND of_option AND text IS NOT NULL"
        return dict(self._db.rows(sql, list(message_seqs)))

    def asked(self, message_seqs: Iterable[int], *, of_option: bool) -> set[int]:
        """Those for which the model has had its one try."""
        sql = f"SELECT message FROM titles WHERE message {AMONG} AND of_option = ?"
        return set(self._db.column(sql, list(message_seqs), of_option))

    def put(self, sources: Sequence[int], text: str | None, *, of_option: bool) -> None:
        """The first source is the opener, or the view. No text means that the model was unsure."""
        db = self._db
        with db.transaction():
            added = db.value(
                "INSERT OR IGNORE INTO titles (message, of_option, text) VALUES (?, ?, ?) RETURNING id",
                *(sources[0], of_option, text),
            )
            if added is not None:
                db.execute(
                    "INSERT INTO title_sources SELECT ?, value FROM json_each(?)", added, list(sources)
                )
