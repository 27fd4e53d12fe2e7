"""The data as JSON Lines, all of it or one person's. The keys are a public interface."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from memory.audience import Audience
from memory.discussions.annotations import Annotations
from memory.language.dates import iso
from memory.language.spelling import spelling_key
from memory.records.chains import Records
from memory.storage.database import AMONG
from memory.storage.folder import check_destination, drafting
from memory.store import Memory
from memory.tasks.tasks import Tasks
from memory.types import Person, Policy, Purpose

Row = dict[str, Any]
_BATCH = 500


def export(
    memory: Memory, target: Path, person: Person | None = None, *, all_channels: bool = False
) -> dict[str, int]:
    """Write one consistent state to a new folder, a row at a time, and count the rows of each file.

    It is for handing over, so what others said of a person comes only from channels that they can read.
    """
    check_destination(target, memory.db.folder)
    counts = {}
    with drafting(target) as draft, memory.db.snapshot():
        draft.mkdir()
        for name, rows in _Export(memory, person, all_channels).files().items():
            counts[name] = 0
            with (draft / f"{name}.jsonl").open("w", encoding="utf-8") as file:
                for row in rows:
                    file.write(json.dumps(row, ensure_ascii=False) + "\n")
                    counts[name] += 1
    return counts


def count_hidden_from(memory: Memory, person: Person) -> int:
    """How many records of what others said about someone come from channels that they cannot read."""
    return int(
        memory.db.value(
            f"""SELECT count(*) FROM records r CROSS JOIN messages m ON m.seq = r.message
            WHERE r.owner {AMONG} AND m.account NOT {AMONG} AND m.channel NOT {AMONG}""",
            *(person.accounts, person.accounts, memory.private_audience(person.accounts).channels),
        )
    )


class _Export:
    def __init__(self, memory: Memory, person: Person | None, all_channels: bool) -> None:
        self._db, self._person = memory.db, person
        self._people = [person] if person else memory.roster.everyone()
        self._accounts = [account for one in self._people for account in one.accounts]
        self._channels, self._everything = memory.channels.all(), memory.operator_audience().whole
        limited = person and not all_channels
        self._readable = (memory.private_audience(self._accounts) if limited else self._everything).channels
        # Records that `privacy.person_records` hides are still held, and so are exported.
        self._held = Records(memory.db, memory.messages, memory.record_vectors, person_records=True)
        self._messages_held, self._labels = memory.messages, Annotations(memory.db, memory.messages, Policy())
        self._tasks_held = Tasks(memory.db, memory.messages, memory.roster, memory.steps, Policy())
        self._reminded = set(memory.tasks.marks.reminded())
        # An import knows channels and speakers by name, so two that shared one would share their readers.
        self._channel_names = _distinct({id_: one.name for id_, one in self._channels.items()})
        self._speakers = _distinct(
            dict(self._db.rows("SELECT a.id, p.name FROM accounts a JOIN people p ON p.id = person"))
        )

    def files(self) -> dict[str, Iterator[Row]]:
        files = {
            "messages": self._messages(Purpose.CHAT),
            # Apart, or an import would make them evidence.
            "bot_questions": self._messages(Purpose.QUESTION),
            "corrections": self._messages(Purpose.CORRECTION),
            "reactions": self._reactions(),
            "records": self._records(),
            "annotations": self._annotations(),
            "tasks": self._tasks(),
            "task_marks": self._task_marks(),
            "people": self._roster(),
        }
        if self._person:
            return files
        return files | {"titles": self._titles(), "channels": self._channel_rows(), "admin_log": self._log()}

    def _place(self, channel: str) -> Row:
        private = not self._channels[channel].open_to_all
        return {"channel": self._channel_names[channel], "channel_id": channel, "private": private}

    def _messages(self, purpose: Purpose) -> Iterator[Row]:
        for id_, channel, account, ts, text, reply_to, thread, url in self._db.execute(
            f"""SELECT id, channel, account, ts, text, reply_to, thread, url FROM messages
            WHERE purpose = ? AND +account {AMONG} ORDER BY seq""",
            *(purpose, self._accounts),
        ):
            yield {
                "id": id_,
                **self._place(channel),
                "speaker": self._speakers[account],
                "account": account,
                "ts": iso(ts),
                "text": text,
                "reply_to": reply_to or (None if thread == id_ else thread),
                "url": url,
            }

    def _reactions(self) -> Iterator[Row]:
        sql = f"SELECT message, account, emoji FROM reactions WHERE account {AMONG}"
        for message, account, emoji in self._db.execute(sql, self._accounts):
            yield {"message": message, "account": account, "emoji": emoji}

    def _records(self) -> Iterator[Row]:
        stored = self._db.batches(
            _BATCH,
            f"""SELECT r.seq, r.owner, m.account FROM records r CROSS JOIN messages m ON m.seq = r.message
            WHERE ? OR (+r.owner {AMONG} AND (+m.account {AMONG} OR +m.channel {AMONG})) ORDER BY r.seq""",
            *(self._person is None, self._accounts, self._accounts, self._readable),
        )
        for batch in stored:
            chains = self._held.numbered(self._everything, (seq for seq, _, _ in batch))
            records = {record.seq: record for chain in chains for record in chain}
            for seq, owner, source in batch:
                record = records[seq]
                yield {
                    "id": record.id,
                    "owner": record.owner_name,
                    "owner_account": owner,
                    "source": record.source_name,
                    "source_account": source,
                    "scope": record.scope,
                    "layer": record.layer,
                    "kind": record.kind,
                    "content": record.content,
                    "from_ids": record.from_ids,
                    "chain": record.chain,
                    "supersedes": record.supersedes,
                    "ts": iso(record.ts),
                    **self._place(record.channel),
                    "model": record.model,
                }

    def _annotations(self) -> Iterator[Row]:
        stored = self._db.batches(
            _BATCH,
            f"""SELECT a.message, about, (SELECT id FROM messages WHERE seq = a.parent)
            FROM annotations a CROSS JOIN messages m ON m.seq = a.message
            WHERE +m.account {AMONG} OR (+about {AMONG} AND +m.channel {AMONG}) ORDER BY a.message""",
            *(self._accounts, self._accounts, self._readable),
        )
        for batch in stored:
            labels = self._labels.of(
                self._messages_held.numbered(self._everything, (row[0] for row in batch))
            )
            for seq, about, parent in batch:
                one = labels[seq]
                yield {
                    "message": one.message.id,
                    **self._place(one.message.channel),
                    "discussion": one.discussion,
                    "answers": parent,
                    "act": one.act if one.understood else None,
                    "agreement": round(one.agreement, 2),
                    "sensitive": round(one.sensitive, 2),
                    "pasted": round(one.pasted, 2),
                    "reversal": round(one.reversal, 2),
                    "about_account": about,
                }

    def _tasks(self) -> Iterator[Row]:
        """One person's are screened as for them, since a task quotes other people."""
        audience = (
            Audience(self._readable, readers=frozenset(self._accounts)) if self._person else self._everything
        )
        for task in self._tasks_held.find(audience, owners=[self._person] if self._person else None):
            yield {
                "owner": task.owner.name,
                "owner_account": task.account,
                "text": task.text,
                "due": task.due.isoformat() if task.due else None,
                "status": task.status,
                "from_ids": task.from_ids,
                **self._place(task.opener.channel),
            }

    def _task_marks(self) -> Iterator[Row]:
        sql = f"SELECT message, account, mark, ts FROM task_marks WHERE account {AMONG}"
        for message, account, mark, ts in self._db.execute(sql, self._accounts):
            yield {"message": message, "account": account, "mark": mark, "ts": iso(ts)}

    def _titles(self) -> Iterator[Row]:
        for message, of_option, text in self._db.execute(
            """SELECT m.id, of_option, t.text FROM titles t CROSS JOIN messages m ON m.seq = t.message
            WHERE t.text IS NOT NULL"""
        ):
            yield {"message": message, "of_option": bool(of_option), "text": text}

    def _roster(self) -> Iterator[Row]:
        flags = ("guest", "bot", "admin", "opted_in")
        for one in self._people:
            accounts = self._db.rows(
                f"SELECT id, name, timezone, {', '.join(flags)} FROM accounts WHERE person = ?", one.id
            )
            yield {
                "id": one.id,
                "name": one.name,
                "aliases": one.aliases,
                "role": one.role,
                "left": one.left,
                "opted_out": one.opted_out,
                "advice": one.advice,
                "reminders": not self._reminded.isdisjoint(one.accounts),
                "accounts": [
                    {
                        "id": id_,
                        "name": name,
                        "timezone": zone,
                        **dict(zip(flags, map(bool, rest), strict=True)),
                    }
                    for id_, name, zone, *rest in accounts
                ],
            }

    def _channel_rows(self) -> Iterator[Row]:
        for one in self._channels.values():
            yield {**self._place(one.id), "space": one.space, "readers": sorted(one.readers)}

    def _log(self) -> Iterator[Row]:
        for ts, account, action in self._db.execute("SELECT ts, account, action FROM admin_log ORDER BY id"):
            yield {"ts": iso(ts), "account": account, "action": action}


def _distinct(names: Mapping[str, str]) -> dict[str, str]:
    """The name for each id, followed by the id itself wherever it would be taken for another's."""
    plain = {id_: " ".join(name.split()).lstrip("# ") or id_ for id_, name in names.items()}
    uses = Counter(map(spelling_key, [*plain.values(), *(f"{name} ({id_})" for id_, name in plain.items())]))
    return {id_: name if uses[spelling_key(name)] == 1 else f"{name} ({id_})" for id_, name in plain.items()}
