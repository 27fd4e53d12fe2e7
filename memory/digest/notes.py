"""What a digest is made from: messages, each with its labels and any record of it."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from memory.audience import Audience
from memory.discussions.labels import Annotation
from memory.language.speech import own_words
from memory.language.text import shorten
from memory.storage.database import AMONG
from memory.store import Memory
from memory.types import CORRECTION, Kind, Message, Record

LONGEST_QUOTE = 240
_QUOTE = re.compile(r"“(.*?)”(?:, after .*)?$")  # How the Writer sets out a record that is a quote.


@dataclass(frozen=True, eq=False)
class Note:
    message: Message  # The claim.
    labels: Annotation | None
    record: Record | None  # Without one, it is its speaker's own words.
    context: tuple[Message, ...]
    fresh: bool  # It is news.
    hides: Callable[["Note"], bool]

    @cached_property
    def hidden(self) -> bool:
        """It may not be shown, though it can still supersede or settle what may."""
        return self.hides(self)

    @property
    def owner(self) -> int | None:
        return self.record.owner if self.record else self.message.person

    @cached_property
    def content(self) -> str:
        if self.record:
            return self.record.content
        return f"“{shorten(own_words(self.message.text), LONGEST_QUOTE)}”"

    @cached_property
    def quote(self) -> str | None:
        """The speaker's words, if it is a quote, without those of the message that it answers."""
        match = _QUOTE.match(self.content)
        return match[1] if match else None

    @property
    def gist(self) -> str:
        return self.quote or self.content


@dataclass(frozen=True)
class Chain:
    head: Record
    notes: Sequence[Note]  # Oldest first, so the last is the head's.


class Notebook:
    """The chains that these messages, or any from `start` on, gave a record to."""

    def __init__(
        self,
        memory: Memory,
        audience: Audience,
        annotations: Iterable[Annotation],
        start: float,
        is_fresh: Callable[[Message], bool],
        hides: Callable[[Note], bool],
    ) -> None:
        self._is_fresh, self._hides = is_fresh, hides
        self._labels = {one.message.seq: one for one in annotations}
        recent = memory.db.column(
            f"""SELECT m.seq FROM messages m CROSS JOIN records r ON r.message = m.seq
            WHERE m.channel {AMONG} AND m.ts >= ?""",
            *(audience.channels, start),
        )
        chains = memory.records.claimed_in(audience, {*recent, *self._labels})
        self._messages = memory.messages.get(
            audience, {id_ for chain in chains for one in chain for id_ in one.from_ids}
        )
        self._labels |= memory.annotations.of(
            one for one in self._messages.values() if one.seq not in self._labels
        )
        self.chains: list[Chain] = []
        # Messages. What was corrected was wrong, not an earlier state.
        self.corrected = memory.messages.disowned(audience, (one.message for one in self._labels.values()))
        self._heads: dict[str, Note] = {}
        for chain in chains:
            first = max((at for at, one in enumerate(chain) if one.model == CORRECTION), default=0)
            self.corrected.update(one.from_ids[0] for one in chain[:first])
            self.chains.append(Chain(chain[-1], list(map(self._of_record, chain[first:]))))
            if not chain[-1].hearsay:
                self._heads |= {one.from_ids[0]: self.chains[-1].notes[-1] for one in chain[:-1]}
        self._claims = {
            (note.message.seq, note.owner): (note, chain) for chain in self.chains for note in chain.notes
        }

    def of(self, labels: Annotation) -> Note:
        """The Writer's record of its speaker's view, or else the message itself."""
        message = labels.message
        note, _ = self._claims.get((message.seq, message.person), (None, None))
        if note and note.record and note.record.kind in (Kind.STANCE, Kind.PREFERENCE):
            return note
        return self.quote(labels)

    def quote(self, labels: Annotation) -> Note:
        return Note(labels.message, labels, None, (), self._is_fresh(labels.message), self._hides)

    def successor(self, message: Message) -> Note | None:
        """What has corrected or superseded its record."""
        head = self._heads.get(message.id)
        return head if head and head.message.id != message.id else None

    def is_outdated(self, view: Annotation, by_none_of: Collection[Annotation] = ()) -> bool:
        """Whether it was corrected, or its record has been superseded from some other message."""
        message = view.message
        _, chain = self._claims.get((message.seq, message.person), (None, None))
        moved = chain is not None and chain.notes[-1].labels not in (view, *by_none_of)
        return moved or message.id in self.corrected

    def is_decision(self, message: Message) -> bool:
        """Whether the Writer took it for one."""
        note, _ = self._claims.get((message.seq, None), (None, None))
        return bool(note and note.record and note.record.kind is Kind.DECISION)

    def _of_record(self, record: Record) -> Note:
        claim, *context = [self._messages[id_] for id_ in record.from_ids]
        labels = self._labels.get(claim.seq)
        return Note(claim, labels, record, tuple(context), self._is_fresh(claim), self._hides)
