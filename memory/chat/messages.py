"""System 1: reading the verbatim messages. Questions put to the bot are never among them."""

import math
from collections.abc import Collection, Iterable, Mapping
from itertools import pairwise, takewhile
from typing import Any

from memory.audience import Audience
from memory.chat.screening import Screening
from memory.index.vectors import Among, best_of
from memory.language.passages import LONG, Passages
from memory.language.text import stem
from memory.storage.database import AMONG, Database, any_phrase
from memory.types import Message, Purpose

ANY = Among()
MOST_LONG = 30  # Long messages that one search reads through.
VERY_COMMON = 1500  # Messages that hold a word, beyond which they are not counted.
SPELL_ENDS_AFTER = 3 * 3600
STATED_VIEW = ":view-"  # Follows the channel in the id of a correction to a row of a survey.
_SELECT = """SELECT m.seq, m.id, m.channel, channels.name, m.account, people.id, people.name, m.ts, m.text,
    m.reply_to, m.thread, m.url, m.revision, m.waiting, m.purpose, accounts.bot AND accounts.has_left
    FROM messages m CROSS JOIN channels ON channels.id = m.channel
    CROSS JOIN accounts ON accounts.id = m.account CROSS JOIN people ON people.id = accounts.person"""


class Messages:
    def __init__(self, db: Database, screening: Screening) -> None:
        self._db, self._screening = db, screening

    def get(self, audience: Audience, ids: Iterable[str]) -> dict[str, Message]:
        return {message.id: message for message in self._read(audience, f"m.id {AMONG}", list(ids))}

    def numbered(self, audience: Audience, seqs: Iterable[int]) -> list[Message]:
        return self._read(audience, f"m.seq {AMONG}", list(seqs))

    def in_segment(self, audience: Audience, segment: int) -> list[Message]:
        return self._read(audience, "m.segment = ? ORDER BY m.ts, m.seq", segment)

    def in_thread(
        self, audience: Audience, thread: str, limit: int, until: float = math.inf
    ) -> list[Message]:
        """A thread's latest replies, oldest first."""
        latest = "m.thread = ? AND m.ts <= ? ORDER BY m.ts DESC, m.seq DESC LIMIT ?"
        return self._read(audience, latest, thread, until, limit)[::-1]

    def stated_views(self, audience: Audience) -> list[Message]:
        """What people gave as their views when a survey had them wrong, oldest first."""
        by_id = """m.seq IN (SELECT seq FROM json_each(?) AS one CROSS JOIN messages
            ON messages.id > one.value AND messages.id < one.value || '~') AND m.purpose = 'correction'"""
        prefixes = [one + STATED_VIEW for one in audience.channels]
        return self._read(audience, f"{by_id} ORDER BY m.ts, m.seq", prefixes)

    def disowned(self, audience: Audience, messages: Iterable[Message]) -> set[str]:
        """The ids of those whose own speakers have said that they are not their views."""
        stated = {(one.reply_to, one.person) for one in self.stated_views(audience.whole)}
        return {one.id for one in messages if (one.id, one.person) in stated}

    def before(self, audience: Audience, message: Message, limit: int) -> list[Message]:
        """What was said just before a message in its channel, oldest first."""
        condition, parameters = _beside(message, -limit)
        return self._read(audience, condition, *parameters)[::-1]

    def after(self, audience: Audience, message: Message, limit: int) -> list[Message]:
        condition, parameters = _beside(message, limit)
        return self._read(audience, condition, *parameters)

    def spell(self, audience: Audience, message: Message, reach: int) -> list[int]:
        """The `seq` of what follows a message up to a long silence, or with a negative reach precedes it."""
        condition, parameters = _beside(message, reach)
        sql = f"SELECT seq, ts FROM messages m WHERE +m.channel {AMONG} AND {condition}"
        rows = [(message.seq, message.ts), *self._db.rows(sql, audience.channels, *parameters)]
        steps = takewhile(lambda two: abs(two[1][1] - two[0][1]) < SPELL_ENDS_AFTER, pairwise(rows))
        return [seq for _, (seq, _) in steps]

    def seqs_in_threads(self, audience: Audience, threads: Collection[str]) -> list[int]:
        sql = f"SELECT seq FROM messages WHERE thread {AMONG} AND +channel {AMONG}"
        return self._db.column(sql, threads, audience.channels)

    def times(self, audience: Audience, seqs: Iterable[int]) -> dict[int, float]:
        sql = f"SELECT seq, ts FROM messages WHERE seq {AMONG} AND +channel {AMONG}"
        return dict(self._db.rows(sql, list(seqs), audience.channels))

    def latest(self, audience: Audience, among: Among, limit: int) -> list[Message]:
        """The newest first."""
        condition, parameters = among.to_sql()
        sql = f"SELECT seq FROM messages m WHERE channel {AMONG} AND {condition} ORDER BY ts DESC LIMIT ?"
        found = self.numbered(audience, self._db.column(sql, audience.channels, *parameters, limit))
        return sorted(found, key=lambda one: one.order, reverse=True)

    def neighbours(self, audience: Audience, seqs: Iterable[int]) -> dict[int, tuple[int | None, ...]]:
        """The `seq` of the message before and after each of these."""
        beside = ", ".join(
            f"""(SELECT seq FROM messages n WHERE n.channel = m.channel AND n.purpose = 'chat'
            AND n.ts {side}= m.ts AND (n.ts, n.seq) {side} (m.ts, m.seq)
            ORDER BY n.ts {order}, n.seq {order} LIMIT 1)"""
            for side, order in (("<", "DESC"), (">", "ASC"))
        )
        sql = f"SELECT seq, {beside} FROM messages m WHERE seq {AMONG} AND +channel {AMONG}"
        return {row[0]: row[1:] for row in self._db.rows(sql, list(seqs), audience.channels)}

    def matching(
        self,
        audience: Audience,
        terms: Collection[str],
        limit: int,
        *,
        newest_first: bool = False,
        among: Among = ANY,
        weights: Mapping[str, float] | None = None,
    ) -> dict[int, float]:
        """BM25 scores of the best messages that hold any of the words, by `seq`. See `weights_of`."""
        if not terms:
            return {}
        any_term = any_phrase(terms)
        narrowed, narrowing = among.to_sql()
        scores = dict(
            self._db.rows(
                f"""SELECT seq, -rank FROM message_words CROSS JOIN messages m ON seq = message_words.rowid
                WHERE message_words MATCH ? AND +channel {AMONG} AND {narrowed}
                ORDER BY {"message_words.rowid DESC" if newest_first else "rank"} LIMIT ?""",
                *(any_term, audience.channels, *narrowing, limit),
            )
        )
        if newest_first:
            return scores
        # BM25 holds a message's length against it, so long ones are sought apart and scored by passage.
        long = self._db.rows(
            f"""SELECT seq, m.text FROM message_words CROSS JOIN messages m INDEXED BY long_messages
            ON seq = message_words.rowid WHERE message_words MATCH ? AND length(m.text) > {LONG}
            AND +channel {AMONG} AND {narrowed} ORDER BY bm25(message_words) LIMIT ?""",
            *(any_term, audience.channels, *narrowing, min(limit, MOST_LONG)),
        )
        weights = weights or (self.weights_of(audience, terms) if long else {})
        for seq, text in long:
            split = Passages(text)
            scores[seq] = max([scores.get(seq, 0), *(split.weigh(run, weights) for run in split.runs)])
        return best_of(scores, limit)

    def weights_of(self, audience: Audience, terms: Iterable[str]) -> dict[str, float]:
        counts = {term: self.count_holding(audience, term, VERY_COMMON) for term in terms}
        return to_weights(counts, self.count(audience))

    def count_holding(self, audience: Audience, term: str, most: int) -> int:
        return int(
            self._db.value(
                f"""SELECT count(*) FROM (SELECT 1 FROM message_words CROSS JOIN messages
                ON seq = message_words.rowid WHERE message_words MATCH ? AND +channel {AMONG} LIMIT ?)""",
                *(any_phrase([term]), audience.channels, most),
            )
        )

    def count(self, audience: Audience) -> int:
        """How many messages can serve as evidence."""
        return int(
            self._db.value(f"SELECT total(messages) FROM speakers WHERE channel {AMONG}", audience.channels)
        )

    def count_stored(self, audience: Audience) -> int:
        return int(self._db.value(f"SELECT count(*) FROM messages WHERE channel {AMONG}", audience.channels))

    def latest_time(self, audience: Audience) -> float | None:
        return max(self.latest_times(audience).values(), default=None)

    def earliest_time(self, audience: Audience) -> float | None:
        earliest: float | None = self._db.value(
            """SELECT min((SELECT ts FROM messages WHERE channel = value AND purpose = 'chat'
            ORDER BY ts LIMIT 1)) FROM json_each(?)""",
            audience.channels,
        )
        return earliest

    def latest_times(self, audience: Audience) -> dict[str, float]:
        """When each channel last spoke."""
        rows = self._db.rows(
            """SELECT value, (SELECT ts FROM messages WHERE channel = value AND purpose = 'chat'
            ORDER BY ts DESC LIMIT 1) FROM json_each(?)""",
            audience.channels,
        )
        return {channel: ts for channel, ts in rows if ts is not None}

    def reactions(self, audience: Audience, ids: Iterable[str]) -> list[tuple[str, int, str]]:
        """(message id, person, emoji) for each reaction to these messages."""
        return self._db.rows(
            f"""SELECT message, person, emoji FROM reactions CROSS JOIN messages ON messages.id = message
            CROSS JOIN accounts ON accounts.id = reactions.account
            WHERE message {AMONG} AND +channel {AMONG}""",
            *(list(ids), audience.channels),
        )

    def withheld(self, ids: Iterable[str]) -> set[tuple[str, int | None]]:
        """(message id, person or None for the group) wherever a removal bars a message as evidence."""
        return set(
            self._db.rows(
                f"""SELECT message, person FROM withheld LEFT JOIN accounts ON accounts.id = owner
                WHERE message {AMONG}""",
                list(ids),
            )
        )

    def questions_in(self, audience: Audience, thread: str, before: float, limit: int) -> list[str]:
        """The latest questions put to the bot in a thread, oldest first, for reading a follow-up."""
        return self._db.column(
            f"""SELECT text FROM messages WHERE (thread = ?1 OR id = ?1) AND purpose = 'question'
            AND +channel {AMONG} AND ts < ? ORDER BY ts DESC LIMIT ?""",
            *(thread, audience.channels, before, limit),
        )[::-1]

    def _read(self, audience: Audience, condition: str, *parameters: Any) -> list[Message]:
        # The plus keeps SQLite from scanning the audience's channels instead of using the condition's index.
        sql = f"{_SELECT} WHERE +m.channel {AMONG} AND m.purpose != 'question' AND {condition}"
        rows = self._db.rows(sql, audience.channels, *parameters)
        found = [Message(*row, Purpose(purpose), bool(anonymous)) for *row, purpose, anonymous in rows]  # type: ignore[call-arg]
        return self._screening.shown(audience, found)


def to_weights(counts: Mapping[str, int], total: int) -> dict[str, float]:
    """By stem, what BM25 gives in a text of ordinary length for a word that so many messages hold."""
    return {stem(term): max(math.log((total - n + 0.5) / (n + 0.5)), 1e-6) for term, n in counts.items()}


def _beside(message: Message, reach: int) -> tuple[str, tuple[Any, ...]]:
    """The condition for the nearest messages of its channel. A negative reach goes back."""
    side, order = (">", "ASC") if reach > 0 else ("<", "DESC")
    condition = f"""m.channel = ? AND m.purpose = 'chat' AND m.ts {side}= ? AND (m.ts, m.seq) {side} (?, ?)
        ORDER BY m.ts {order}, m.seq {order} LIMIT ?"""
    return condition, (message.channel, message.ts, *message.order, abs(reach))
