"""The stored steps, and the queue of messages that the tracker has yet to read."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from memory.audience import Audience
from memory.storage.database import AMONG, Database
from memory.tasks.task import GIVING, Role, Step
from memory.types import CORRECTION, Message, Policy

HORIZON = 60 * 86_400  # Seconds for which a quiet task can still be spoken of.
LATEST_HERE = 40  # Steps, whose tasks a message is compared with.
LATEST_OWN = 20
FOLLOWERS = 24
OWNERS_NEXT = 100
# A message whose record was removed or corrected is evidence of nothing.
_STANDS = f"""NOT EXISTS (SELECT 1 FROM withheld WHERE message = m.id) AND NOT EXISTS (SELECT 1
    FROM corrected c CROSS JOIN records r USING (chain) WHERE c.message = m.id AND model = '{CORRECTION}')"""
_COLUMNS = "s.message, s.role, opener, part, a.person, due, sentence, request, request_sentence"
_OWNED = "task_steps s LEFT JOIN accounts a ON a.id = s.owner"


class Stored(NamedTuple):
    step: Step
    account: str | None  # The owner's.
    id: str  # The message's, as are the rest.
    channel: str
    ts: float


class Steps:
    def __init__(self, db: Database, policy: Policy) -> None:
        self._db, self._policy = db, policy

    def of_tasks(self, channels: Collection[str], openers: Iterable[int]) -> list[list[Stored]]:
        """Each task's steps in these channels, oldest first. Without its opener there is no task."""
        found = defaultdict(list)
        for *row, account, id_, channel, ts in self._db.rows(
            f"""SELECT {_COLUMNS}, s.owner, m.id, s.channel, s.ts FROM {_OWNED}
            CROSS JOIN messages m ON m.seq = s.message
            WHERE opener {AMONG} AND +s.channel {AMONG} AND {_STANDS} ORDER BY s.ts, s.message""",
            *(list(openers), channels),
        ):
            step = _to_step(row)
            found[step.task].append(Stored(step, account, id_, channel, ts))
        return [theirs for (opener, _), theirs in found.items() if theirs[0].step.message == opener]

    def before(self, message: Message) -> list[list[Stored]]:
        """The channel's latest tasks and the speaker's own, as they stood by their own channels' steps."""
        lately = "ts BETWEEN ?1 AND ?2 ORDER BY ts DESC LIMIT"
        rows = self._db.rows(
            f"""SELECT * FROM (SELECT opener, channel FROM task_steps WHERE channel = ?3 AND {lately} ?4)
            UNION SELECT * FROM (SELECT opener, channel FROM task_steps
                WHERE owner IN (SELECT id FROM accounts WHERE person = ?5) AND {lately} ?6)""",
            *(message.ts - HORIZON, message.ts, message.channel, LATEST_HERE, message.person, LATEST_OWN),
        )
        tasks = (
            [
                one
                for one in theirs
                if one.channel == theirs[0].channel and (one.ts, one.step.message) < message.order
            ]
            for theirs in self.of_tasks({channel for _, channel in rows}, {opener for opener, _ in rows})
        )
        return list(filter(None, tasks))

    def of_messages(self, seqs: Iterable[int]) -> dict[int, set[Step]]:
        found = defaultdict(set)
        for row in self._db.rows(f"SELECT {_COLUMNS} FROM {_OWNED} WHERE s.message {AMONG}", list(seqs)):
            found[row[0]].add(_to_step(row))
        return found

    def put(self, message: Message, steps: Sequence[Step]) -> bool:
        """Replace a message's steps. False if something that they rest on was erased meanwhile."""
        db = self._db
        cited = {message.seq, *(seq for one in steps for seq in (one.opener, one.request) if seq)}
        with db.transaction():
            if db.value(f"SELECT count(*) FROM messages WHERE seq {AMONG}", cited) < len(cited):
                return False
            old = self.of_messages([message.seq]).get(message.seq, set())
            db.execute("DELETE FROM task_steps WHERE message = ?", message.seq)
            for step in steps:
                due = step.due.isoformat() if step.due else None
                db.execute(
                    """INSERT INTO task_steps
                    SELECT ?, ?, ?, ?, ?, ?, ?, ?, ?, channel, ts FROM messages WHERE seq = ?1""",
                    *(*step[:4], self._account_of(step.owner, message), due, *step[6:]),
                )
            self._queue_what_follows(message, old ^ self.of_messages([message.seq]).get(message.seq, set()))
        return True

    def waiting(self, since: float, limit: int) -> dict[int, int]:
        """The turn of each of the oldest messages from then on that are still to be read, by `seq`."""
        sql = "SELECT message, turn FROM untracked WHERE ts >= ? ORDER BY ts, message LIMIT ?"
        return dict(self._db.rows(sql, since, limit))

    def finish(self, turns: Mapping[int, int]) -> None:
        with self._db.transaction():
            self._db.execute_many("DELETE FROM untracked WHERE message = ? AND turn = ?", turns.items())

    def count_waiting(self) -> int:
        return int(self._db.value("SELECT count(*) FROM untracked"))

    def are_behind(self, audience: Audience) -> bool:
        sql = f"SELECT 1 FROM untracked CROSS JOIN messages ON seq = message WHERE +channel {AMONG} LIMIT 1"
        return self._policy.person_records and bool(self._db.value(sql, audience.channels))

    def _account_of(self, person: int | None, message: Message) -> str | None:
        """None for someone on whom the message may leave no note."""
        account: str | None = self._db.value(
            """SELECT id FROM accounts WHERE person = ?1 AND NOT bot AND (opted_in OR NOT ?2) AND NOT EXISTS
            (SELECT 1 FROM accounts WHERE person = ?1 AND (opted_out_by IS NOT NULL OR erased_until >= ?3))
            ORDER BY id != ?4, id NOT LIKE substr(?4, 1, instr(?4, ':')) || '%', id""",
            *(person, self._policy.opt_in, message.ts, message.account),
        )
        return account

    def _queue_what_follows(self, message: Message, changed: Collection[Step]) -> None:
        """History can arrive in any order. Only what is strictly later is read again, so that this ends."""
        if not changed:
            return
        later = "ts >= ?1 AND (ts, seq) > (?1, ?2) AND ts <= ?3 ORDER BY ts LIMIT"
        self._db.execute(
            f"""INSERT OR IGNORE INTO untracked (message, ts) SELECT message, ts FROM annotations
            WHERE (ts, message) > (?1, ?2) AND message IN (
                SELECT seq FROM (SELECT seq FROM messages WHERE channel = ?4 AND {later} {FOLLOWERS})
                UNION ALL SELECT m.seq FROM accounts a CROSS JOIN messages m WHERE person {AMONG}
                    AND m.seq IN (SELECT seq FROM messages WHERE account = a.id AND {later} {OWNERS_NEXT})
                UNION ALL SELECT message FROM task_steps WHERE opener {AMONG})""",
            *(*message.order, message.ts + HORIZON, message.channel),
            {one.owner for one in changed if one.role in GIVING} | {message.person},
            {one.opener for one in changed},
        )


def _to_step(row: Sequence[Any]) -> Step:
    message, role, opener, part, owner, due, *quoted = row
    return Step(message, Role(role), opener, part, owner, due and date.fromisoformat(due), *quoted)
