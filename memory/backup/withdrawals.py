"""Carrying into a backup all that was erased, corrected or withdrawn after it was made.

The later state is attached as `later`. It is a database, a newer backup, or a ledger, which has no
messages or records. It is not migrated, so it may lack all but the first migration's tables and columns.
"""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from memory.backup.copies import read_only
from memory.chat.capture import Outcome
from memory.chat.messages import STATED_VIEW
from memory.chat.plain import SPACE
from memory.storage.database import AMONG, TEAM, Database
from memory.store import Memory
from memory.types import REMEMBERED, Account, Incoming, Purpose

_BATCH = 10_000
_OWNERS_MATCH = """(SELECT person FROM main.accounts WHERE id = r.owner)
    IS (SELECT person FROM main.accounts WHERE id = w.owner) AND (r.owner IS NULL) = (w.owner = '')"""
_WITHHELD_RECORDS = f"""SELECT r.id FROM main.withheld w JOIN main.messages m ON m.id = w.message
    JOIN main.records r ON r.message = m.seq AND {_OWNERS_MATCH}"""


def take_on(memory: Memory, later: Path) -> None:
    db = memory.db
    db.execute("ATTACH ? AS later", read_only(later))
    try:
        with db.transaction():
            _counters(db)
            # Under this name, `serve` finds and clears the jobs that were left in Redis.
            db.execute(
                "INSERT OR REPLACE INTO main.settings SELECT * FROM later.settings WHERE key = 'queue'"
            )
            _channels(memory)
            _accounts(memory)
            _advice_choices(memory)
            edited = _erased_messages(memory)
            _removed_records(memory)
            _rewordings(memory, edited)
            _digests(db)
            _task_marks(memory)
            _journal(db)  # Last, because later replies rightly cite the new words of an edited message.
            # A folder that was started afresh may have had a channel from an export, under an old id.
            for old, new in memory.channels.moves().items():
                memory.channels.change_id(old, new)
    finally:
        db.execute("DETACH later")


def withdraw_miscorrected(memory: Memory) -> int:
    """Remove each record that is known to have been corrected, where the correction's words are lost."""
    db = memory.db
    with db.transaction():
        chains = db.column(
            """SELECT DISTINCT chain FROM corrected WHERE (message LIKE '%:correction-%' OR instr(message, ?))
            AND message NOT IN (SELECT id FROM messages) AND message NOT IN (SELECT message FROM erased)""",
            STATED_VIEW,
        )
        db.execute(
            f"INSERT OR IGNORE INTO withheld SELECT message, owner FROM corrected WHERE chain {AMONG}", chains
        )
        wrong = db.column(f"{_WITHHELD_RECORDS} WHERE r.chain {AMONG}", chains)
        memory.erasure.records(wrong)
    return len(wrong)


def _later_columns(db: Database, table: str) -> list[str]:
    """Empty if the later state has no such table."""
    return db.column("SELECT name FROM pragma_table_info(?, 'later')", table)


def _counters(db: Database) -> None:
    """Numbers are not given out twice: a worker may still return a segment, or an admin type a #number."""
    db.execute(
        """INSERT INTO main.sqlite_sequence SELECT name, 0 FROM later.sqlite_sequence
        WHERE name NOT IN (SELECT name FROM main.sqlite_sequence)"""
    )
    db.execute(
        """UPDATE main.sqlite_sequence AS ours SET seq = theirs.seq FROM later.sqlite_sequence theirs
        WHERE theirs.name = ours.name AND theirs.seq > ours.seq"""
    )


def _channels(memory: Memory) -> None:
    db = memory.db
    if _later_columns(db, "moved_channels"):
        for old, new in db.rows("SELECT old_id, new_id FROM later.moved_channels"):
            memory.channels.change_id(old, new)
    for unknown in db.column(
        """SELECT id FROM main.channels WHERE id NOT IN (SELECT id FROM later.channels)
        AND space IN (SELECT space FROM later.channels) AND space != ?""",
        SPACE,
    ):
        memory.channels.seal(unknown)
    # The later readers replace ours. Keeping only those in both would let the channel quote more, not less.
    db.execute(
        """INSERT INTO main.channels (id, name, space, access, readers, outsiders, parent, listening,
        erased_until) SELECT id, name, space, access, readers, outsiders, parent, listening, erased_until
        FROM later.channels WHERE true ON CONFLICT DO UPDATE SET name = excluded.name, space = excluded.space,
        access = excluded.access, readers = excluded.readers, outsiders = excluded.outsiders,
        parent = excluded.parent, listening = coalesce(excluded.listening, listening),
        erased_until = coalesce(max(erased_until, excluded.erased_until), erased_until,
        excluded.erased_until)"""
    )
    memory.erasure.messages(
        db.column(
            """SELECT m.id FROM main.channels c CROSS JOIN main.messages m
            ON m.channel = c.id AND m.ts <= c.erased_until"""
        )
    )


def _accounts(memory: Memory) -> None:
    db, roster = memory.db, memory.roster
    for account, name, bot in db.rows(
        """SELECT id, name, bot FROM later.accounts WHERE id NOT IN (SELECT id FROM main.accounts)
        AND (erased_until IS NOT NULL OR opted_in OR id IN (SELECT owner FROM later.withheld)
        OR id IN (SELECT owner FROM later.corrected))"""
    ):
        roster.see(Account(account, name, bot=bool(bot)))
    erased = dict(
        db.rows(
            """SELECT id, coalesce(max(theirs.erased_until, ours.erased_until), theirs.erased_until)
            FROM later.accounts theirs JOIN main.accounts ours USING (id)
            WHERE theirs.erased_until > coalesce(ours.erased_until, 0)
            OR (theirs.opted_out_by IS NOT NULL AND ours.opted_out_by IS NULL)"""
        )
    )
    _names(memory, erased)
    for account in erased:
        person = roster.person_of(account)
        if person and not erased.keys() >= set(person.accounts):  # They have been unlinked since.
            roster.unlink(account)
    for person in roster.get(db.column(f"SELECT person FROM main.accounts WHERE id {AMONG}", erased)):
        memory.erasure.person(person)
    # What they have said since the erasure may be read from history again.
    db.execute_many("UPDATE main.accounts SET erased_until = ?2 WHERE id = ?1", erased.items())
    db.execute(
        f"""UPDATE main.accounts AS ours SET opted_out_by = NULL WHERE id {AMONG} AND EXISTS
        (SELECT 1 FROM later.accounts WHERE id IN (ours.id, ours.opted_out_by) AND opted_in)""",
        erased,
    )
    db.execute(
        """UPDATE main.accounts AS ours SET opted_out_by = coalesce(theirs.opted_out_by, ours.opted_out_by),
        opted_in = coalesce(theirs.opted_out_by, ours.opted_out_by) IS NULL
        AND (theirs.opted_in OR (ours.opted_in AND theirs.erased_until IS ours.erased_until)),
        guest = theirs.guest, has_left = theirs.has_left, admin = ours.admin AND theirs.admin
        FROM later.accounts theirs WHERE theirs.id = ours.id"""
    )


def _names(memory: Memory, erased: Collection[str]) -> None:
    """An erasure must take the same words for names as it did then. A removed alias stays removed."""
    db = memory.db
    known = _later_columns(db, "names")
    columns, removed = ", ".join(known), "standing = 'removed'" if "standing" in known else "false"
    for account, name in db.rows(
        f"""INSERT OR REPLACE INTO main.names ({columns}) SELECT {columns} FROM later.names
        WHERE NOT partial AND account IN (SELECT id FROM main.accounts) AND (account {AMONG} OR {removed})
        RETURNING account, name""",
        erased,
    ):
        memory.roster.names.index_parts(account, name)


def _advice_choices(memory: Memory) -> None:
    db = memory.db
    if "advice" not in _later_columns(db, "accounts"):
        return
    for account, advice in db.rows("SELECT id, advice FROM later.accounts WHERE advice IS NOT NULL"):
        _meet(memory, account)  # History will bring their messages back.
        memory.roster.set_advice([account], bool(advice))


def _erased_messages(memory: Memory) -> list[str]:
    """Returns the ids of the messages that went because they were edited."""
    db = memory.db
    db.execute(
        """INSERT INTO main.erased (message, kept_from) SELECT message, kept_from FROM later.erased WHERE true
        ON CONFLICT DO UPDATE SET kept_from = max(kept_from, excluded.kept_from)"""  # NULL, a deletion, wins.
    )
    if _later_columns(db, "erased_origins"):
        db.execute("INSERT OR IGNORE INTO main.erased_origins SELECT * FROM later.erased_origins")
    gone = db.rows(
        """SELECT id, kept_from FROM main.erased CROSS JOIN main.messages ON id = message
        WHERE kept_from IS NULL OR revision < kept_from"""
    )
    deleted = [message for message, kept_from in gone if kept_from is None]
    for start in range(0, len(deleted), _BATCH):
        memory.erasure.messages(deleted[start : start + _BATCH])
    edited = {message: kept_from for message, kept_from in gone if kept_from is not None}
    for message, kept_from in edited.items():
        memory.erasure.revision(message, kept_from)
    db.execute(
        """DELETE FROM main.reactions AS ours WHERE message IN (SELECT id FROM later.messages)
        AND NOT EXISTS (SELECT 1 FROM later.reactions
        WHERE message = ours.message AND account = ours.account AND emoji = ours.emoji)"""
    )
    return list(edited)


def _removed_records(memory: Memory) -> None:
    db = memory.db
    db.execute(
        "INSERT OR IGNORE INTO main.withheld (message, owner) SELECT message, owner FROM later.withheld"
    )
    db.execute(
        """INSERT OR REPLACE INTO main.corrected (message, owner, chain)
        SELECT message, owner, chain FROM later.corrected"""
    )
    memory.erasure.records(db.column(f"{_WITHHELD_RECORDS} WHERE r.id NOT IN (SELECT id FROM later.records)"))


def _rewordings(memory: Memory, edited: list[str]) -> None:
    """What history cannot bring back.

    Corrections and private notes exist on no platform, a scan may not reach back to an edited message, and
    it would take "remember that …" for a mere question.
    """
    db = memory.db
    same_embedder = db.setting("embedder") in (
        None,
        db.value("SELECT value FROM later.settings WHERE key = 'embedder'"),
    )
    for seq, *fields, purpose in db.rows(
        f"""SELECT seq, id, channel, account, ts, text, reply_to, thread, url, revision, purpose
        FROM later.messages WHERE (purpose = 'correction' OR id {AMONG}
            OR seq IN (SELECT message FROM later.records WHERE model = ?))
        AND id NOT IN (SELECT id FROM main.messages) ORDER BY seq""",
        *(edited, REMEMBERED),
    ):
        message = Incoming(*fields, purpose=Purpose(purpose))  # type: ignore[misc]
        _meet(memory, message.account)
        if memory.capture.store(message) is not Outcome.STORED:
            continue
        for id_, owner, *record, vector in db.rows(
            """SELECT r.id, owner, kind, content, chain, model, vector FROM later.records r
            LEFT JOIN later.record_vectors ON item = r.seq WHERE message = ? AND (? OR model = ?)""",
            *(seq, message.purpose is Purpose.CORRECTION, REMEMBERED),
        ):
            if owner:
                _meet(memory, owner)
            db.execute("UPDATE main.messages SET waiting = 0 WHERE id = ? AND waiting", message.id)
            added = db.value(
                """INSERT INTO main.records (id, owner, kind, content, chain, model, message)
                SELECT ?, ?, ?, ?, ?, ?, seq FROM main.messages WHERE id = ? RETURNING seq""",
                *(id_, owner, *record, message.id),
            )
            if vector and same_embedder:  # Otherwise `reindex` is due, and gives it one.
                memory.record_vectors.put({added: np.frombuffer(vector, "<f2").astype(np.float32)})


def _meet(memory: Memory, account: str) -> None:
    """It may have joined since the backup."""
    if memory.roster.account(account) is None:
        name = memory.db.value("SELECT name FROM later.accounts WHERE id = ?", account)
        memory.roster.see(Account(account, name))


def _digests(db: Database) -> None:
    if not _later_columns(db, "digests"):
        return
    db.execute(
        """INSERT INTO main.digests (channel, every, since, done_until, heading)
        SELECT channel, every, since, done_until, heading FROM later.digests WHERE true
        ON CONFLICT DO UPDATE SET every = excluded.every, since = excluded.since, heading = excluded.heading,
        done_until = max(done_until, excluded.done_until)"""
    )
    # A ledger has only the messages' numbers, which mean other messages in a folder that was started afresh.
    same_team = db.setting(TEAM) == db.value("SELECT value FROM later.settings WHERE key = ?", TEAM)
    db.execute(
        """INSERT OR IGNORE INTO main.digest_told SELECT told.channel, m.seq
        FROM later.digest_told told CROSS JOIN main.messages m ON m.id = coalesce(
            (SELECT id FROM later.messages WHERE seq = told.message),
            (SELECT id FROM main.messages WHERE seq = told.message AND ?))""",
        same_team,
    )


def _task_marks(memory: Memory) -> None:
    db = memory.db
    if not _later_columns(db, "task_marks"):
        return
    for account in db.column(
        "SELECT account FROM later.task_marks UNION SELECT account FROM later.task_reminders"
    ):
        _meet(memory, account)
    for table, choice in (("task_marks", "mark"), ("task_reminders", "wanted")):
        db.execute(
            f"""INSERT INTO main.{table} SELECT * FROM later.{table}
            WHERE ts > (SELECT coalesce(erased_until, 0) FROM main.accounts WHERE id = account)
            ON CONFLICT DO UPDATE SET {choice} = excluded.{choice}, ts = excluded.ts WHERE excluded.ts > ts"""
        )
    db.execute(
        """DELETE FROM main.task_marks
        WHERE message IN (SELECT message FROM main.erased WHERE kept_from IS NULL)"""
    )


def _journal(db: Database) -> None:
    db.execute("DELETE FROM main.replies WHERE reference IN (SELECT reference FROM later.replies)")
    for table, columns in (
        ("replies", "reference, stale"),
        ("reply_citations", "message, reply"),
        ("done_once", "key"),
    ):
        db.execute(f"INSERT OR IGNORE INTO main.{table} ({columns}) SELECT {columns} FROM later.{table}")
    db.execute(
        """INSERT INTO main.admin_log (ts, account, action) SELECT ts, account, action FROM later.admin_log
        EXCEPT SELECT ts, account, action FROM main.admin_log ORDER BY ts"""
    )
