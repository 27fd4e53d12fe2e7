"""What owners say of their tasks with a button, and who wants reminders. None of it is message text."""

import time
from collections import defaultdict
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from memory.privacy.ledger import mark_ledger_due
from memory.storage.database import AMONG, Database
from memory.tasks.task import GIVING, Task


class Mark(StrEnum):
    DONE = "done"
    OPEN = "open"  # Takes back either of the others, or a wrong reading of the chat.
    NOT_MINE = "not_mine"


class Marked(NamedTuple):
    ts: float
    mark: Mark


class Marks:
    def __init__(self, db: Database) -> None:
        self._db = db

    def put(self, task: Task, mark: Mark) -> None:
        """On each message that opened or gave it, since a new reading may find its start in another."""
        own = [one.id for role, one in task.events if role in GIVING]
        with self._db.transaction():
            self._db.execute(
                f"""INSERT OR REPLACE INTO task_marks SELECT m.id, a.id, ?, ? FROM messages m, accounts a
                WHERE m.id {AMONG} AND a.id = ? AND m.ts > coalesce(a.erased_until, m.ts - 1)""",
                *(mark, time.time(), own, task.account),
            )
            mark_ledger_due(self._db)

    def on(self, message_ids: Iterable[str]) -> dict[tuple[str, int | None], list[Marked]]:
        """By message id and person."""
        found = defaultdict(list)
        for message, person, ts, mark in self._db.rows(
            f"""SELECT message, person, ts, mark FROM task_marks CROSS JOIN accounts ON id = account
            WHERE message {AMONG}""",
            list(message_ids),
        ):
            found[message, person].append(Marked(ts, Mark(mark)))
        return dict(found)

    def set_reminders(self, account: str, wanted: bool) -> None:
        with self._db.transaction():
            self._db.execute(
                """INSERT OR REPLACE INTO task_reminders SELECT id, ?, ? FROM accounts
                WHERE id = ? AND opted_out_by IS NULL""",
                *(wanted, time.time(), account),
            )
            mark_ledger_due(self._db)

    def reminded(self) -> list[str]:
        """The accounts that want reminders."""
        return self._db.column("SELECT account FROM task_reminders WHERE wanted")
