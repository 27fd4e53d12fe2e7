"""Weighing a channel's messages for and against a practice that someone stated."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from memory.audience import Audience
from memory.consolidation.practices import Practice, practice_in
from memory.discussions.labels import LIKELY, Act, Annotation
from memory.language.speech import instructs_a_model, own_words
from memory.storage.database import AMONG
from memory.store import Memory
from memory.types import Message
from memory.writing.checks import MOST_CONTEXT
from memory.writing.prepare import is_bot

APART = 12 * 3600  # Nearer than this, two messages may be one conversation.
SEARCHED_MESSAGES = 200
# What tells how things are. A wish is a proposal, a complaint a view, and a joke a remark.
TELLS = (Act.FACT, Act.DECISION, Act.COMMITMENT, Act.DONE)
MAY_OPPOSE = -0.3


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

    @cached_property
    def _labels(self) -> dict[int, Annotation]:
        return self.memory.annotations.of([self.claim, *self.near])

    def tells(self, message: Message) -> bool:
        """Whether the claim, or a message near it, says how things are. One that is unread does not."""
        labels = self._labels.get(message.seq)
        return labels is not None and labels.probability(*TELLS) >= LIKELY

    def decides(self, message: Message) -> bool:
        labels = self._labels.get(message.seq)
        return labels is not None and labels.act is Act.DECISION

    def support(self) -> list[Message]:
        """The other messages that make it a norm. Empty if they are too few, or if there is any doubt."""
        near = self.near
        if not self.tells(self.claim) or any(one.seq not in self._labels for one in near):
            return []
        disputes = [
            one
            for one in near
            if self.practice.is_disputed_in(own_words(one.text), decides=self.decides(one))
        ]
        if disputes and disputes[-1].order > self.claim.order:
            return []
        if len(near) == SEARCHED_MESSAGES and near[0].order > self.claim.order:
            return []  # A dispute may lie beyond them.
        chosen = self._occasions([one for one in near if not disputes or one.order > disputes[-1].order])
        others = [names_it for message, names_it in chosen.items() if message.person != self.claim.person]
        enough = (self.practice.stated and any(others)) or (others and len(chosen) >= 2)
        if not enough or self._was_withdrawn():
            return []
        doubted = any(
            (one.agreement <= MAY_OPPOSE or one.act is Act.QUESTION) and one.message not in chosen
            for one in self.replies([self.claim, *chosen])
        )
        return [] if doubted else list(chosen)

    def replies(self, messages: Sequence[Message]) -> list[Annotation]:
        """What others answered to these messages, oldest first."""
        speakers = {one.seq: one.person for one in messages}
        seqs = self.memory.db.column(f"SELECT message FROM annotations WHERE parent {AMONG}", list(speakers))
        found = self.memory.annotations.of(self.memory.messages.numbered(self.audience, seqs)).values()
        others = [one for one in found if one.parent and speakers[one.parent] != one.message.person]
        return sorted(others, key=lambda one: one.message.order)

    def may_cite(self, message: Message) -> bool:
        labels = self.memory.annotations.of([message]).get(message.seq)
        if labels is None or labels.about or max(labels.sensitive, labels.pasted) >= LIKELY:
            return False
        if message.waiting or message.sensitive or instructs_a_model(message.text):
            return False
        barred = "SELECT 1 FROM withheld WHERE message = ?1 UNION SELECT 1 FROM corrected WHERE message = ?1"
        return not self.memory.db.value(barred, message.id) and not is_bot(self.memory, message)

    def _occasions(self, messages: Sequence[Message]) -> dict[Message, bool]:
        """Messages from separate days and segments, each with whether it names the practice or follows it."""
        claim, practice, showing = self.claim, self.practice, {}
        for message in filter(self.tells, messages):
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
