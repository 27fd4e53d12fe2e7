"""Weighing a channel's messages for and against a practice that someone stated."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from memory.audience import Audience
from memory.consolidation.practices import Practice, may_deny, practice_in
from memory.language.speech import instructs_a_model, is_sensitive, own_words
from memory.storage.database import AMONG
from memory.store import Memory
from memory.types import Message
from memory.writing.checks import MOST_CONTEXT
from memory.writing.prepare import is_bot

APART = 12 * 3600  # Nearer than this, two messages may be one conversation.
SEARCHED_MESSAGES = 200


@dataclass(frozen=True)
class Evidence:
    memory: Memory
    claim: Message
    practice: Practice

    @property
    def audience(self) -> Audience:
        return Audience(frozenset({self.claim.channel}))

    @cached_property
    def near(self) -> list[Message]:
        """The channel's newest messages that hold most of the practice's words, oldest first."""
        phrases = [f'"{word}"' for word in self.practice.words]  # A word holds no double quote.
        enough = combinations(phrases, self.practice.terms_to_be_near)
        seqs = self.memory.db.column(
            """SELECT seq FROM message_words CROSS JOIN messages ON seq = message_words.rowid
            WHERE message_words MATCH ? AND +channel = ? ORDER BY message_words.rowid DESC LIMIT ?""",
            *(" OR ".join(f"({' '.join(some)})" for some in enough), self.claim.channel, SEARCHED_MESSAGES),
        )
        return sorted(self.memory.messages.numbered(self.audience, seqs), key=lambda one: one.order)

    def support(self) -> list[Message]:
        """The other messages that make it a norm. Empty if they are too few, or if there is any doubt."""
        near = self.near
        disputes = [one for one in near if self.practice.is_disputed_in(own_words(one.text))]
        if disputes and disputes[-1].order > self.claim.order:
            return []
        if len(near) == SEARCHED_MESSAGES and near[0].order > self.claim.order:
            return []  # A dispute may lie beyond them.
        chosen = self._occasions([one for one in near if not disputes or one.order > disputes[-1].order])
        others = [names_it for message, names_it in chosen.items() if message.person != self.claim.person]
        enough = (self.practice.stated and any(others)) or (others and len(chosen) >= 2)
        if not enough or self._was_withdrawn():
            return []
        denied = any(may_deny(own_words(one.text)) for one in self.replies([self.claim, *chosen]))
        return [] if denied else list(chosen)

    def replies(self, messages: Sequence[Message]) -> Iterator[Message]:
        """What others answered to these messages, in a thread or straight after."""
        stored = self.memory.messages
        for message in messages:
            thread = stored.in_thread(self.audience, message.thread or message.id, SEARCHED_MESSAGES)
            for one in (*thread, *stored.after(self.audience, message, 1)):
                beside = one.reply_to in (None, message.thread) and 0 < one.ts - message.ts < APART
                if one.person != message.person and (one.reply_to == message.id or beside):
                    yield one

    def may_cite(self, message: Message) -> bool:
        if message.waiting or is_sensitive(message.text) or instructs_a_model(message.text):
            return False
        barred = "SELECT 1 FROM withheld WHERE message = ?1 UNION SELECT 1 FROM corrected WHERE message = ?1"
        return not self.memory.db.value(barred, message.id) and not is_bot(self.memory, message)

    def _occasions(self, messages: Sequence[Message]) -> dict[Message, bool]:
        """Messages from separate days and segments, each with whether it names the practice or follows it."""
        claim, practice, showing = self.claim, self.practice, {}
        for message in messages:
            said = own_words(message.text)
            other = practice_in(said)
            names_it = other is not None and practice.is_repeated_by(other)
            if names_it or (practice.stated and practice.is_followed_in(said)):
                showing[message] = names_it
        sql = f"SELECT message, segment FROM written_messages WHERE message {AMONG}"
        segments = dict(self.memory.db.rows(sql, [one.seq for one in (claim, *showing)]))

        def are_apart(one: Message, other: Message) -> bool:
            segment = segments.get(one.seq)
            return abs(one.ts - other.ts) >= APART and (segment is None or segment != segments.get(other.seq))

        chosen: dict[Message, bool] = {}
        for message in sorted(showing, key=lambda one: (one.person == claim.person, not showing[one])):
            separate = all(are_apart(message, one) for one in (claim, *chosen))
            if separate and len(chosen) < MOST_CONTEXT and self.may_cite(message):
                chosen[message] = showing[message]
        return chosen

    def _was_withdrawn(self) -> bool:
        """Whether a group record on this matter was removed or corrected."""
        ids = [one.id for one in self.near]
        return any(
            self.memory.db.value(f"SELECT 1 FROM {table} WHERE owner = '' AND message {AMONG}", ids)
            for table in ("withheld", "corrected")
        )
