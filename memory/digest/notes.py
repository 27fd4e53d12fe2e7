"""The records that a digest is made from, each with its messages."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

from memory.audience import Audience
from memory.chat.mentions import find_mentions, refers_to
from memory.language.speech import is_sensitive, own_words
from memory.language.text import commonness, content_words, stem, words
from memory.storage.database import AMONG
from memory.store import Memory
from memory.types import CORRECTION, Message, Record

TELLING = 5.3  # Words with a Zipf frequency above this, such as "think" and "good", name no subject.
_QUOTE = re.compile(r"“(.*?)”(?:, after .*)?$")
_PERSONAL = frozenset({"i", "i'm", "im", "i've", "i'll", "i'd", "my", "me", "he", "his", "him", "she", "her"})
_FRAMING = frozenset(map(stem, words("prefer support oppose suggest agree decide believe favour favor imo")))


@dataclass(frozen=True, eq=False)
class Note:
    record: Record
    message: Message  # The claim.
    context: tuple[Message, ...]
    fresh: bool  # It is news.
    hides: Callable[["Note"], bool]

    @cached_property
    def hidden(self) -> bool:
        """It may not be shown, though it can still supersede or settle what may."""
        return self.hides(self)

    @cached_property
    def quote(self) -> str | None:
        """The speaker's words, if the record is a quote, without those of the message that it answers."""
        match = _QUOTE.match(self.record.content)
        return match[1] if match else None

    @property
    def gist(self) -> str:
        return self.quote or self.record.content

    @cached_property
    def said(self) -> str:
        return own_words(self.message.text).replace("’", "'")

    @cached_property
    def subject(self) -> set[str]:
        return subject_of(self.record.content)

    @cached_property
    def conversation(self) -> set[str]:
        """Its message, and those that it answers."""
        return {*self.record.from_ids, *filter(None, (self.message.thread, self.message.reply_to))}

    def follows(self, other: "Note") -> bool:
        return self.message.order > other.message.order


Notes = list[Note]  # One chain, oldest first.


def subject_of(text: str) -> set[str]:
    telling = (word for word in content_words(text) if word.isdigit() or commonness(word) < TELLING)
    return set(map(stem, telling)) - _FRAMING


def read_notes(
    memory: Memory,
    audience: Audience,
    start: float,
    since: float,
    told: Collection[int],
    own: Collection[str],
) -> list[Notes]:
    """Each chain with a record from `start` on. Those from `since` on are fresh, unless already `told`."""
    seqs = memory.db.column(
        f"""SELECT r.seq FROM messages m CROSS JOIN records r ON r.message = m.seq
        WHERE m.channel {AMONG} AND m.ts >= ?""",
        *(audience.channels, start),
    )
    chains = memory.records.numbered(audience, seqs)
    messages = memory.messages.get(
        audience, {id_ for chain in chains for one in chain for id_ in one.from_ids}
    )
    opted_out = set(memory.db.column("SELECT person FROM accounts WHERE opted_out_by IS NOT NULL"))

    def hides(note: Note) -> bool:
        record, cited = note.record, (note.message, *note.context)
        concerned = {record.owner, *(one.person for one in cited)}
        everything = "\n".join([record.content, *(one.text for one in cited)])
        if opted_out and (
            concerned & opted_out or refers_to(memory.roster, everything, opted_out, concerned)
        ):
            return True
        text = f"{record.content}\n{cited[0].text}"
        if record.id in own or not is_sensitive(text):
            return False
        # A team's policy on sick leave is about nobody. "I am sick, so the launch moves" is.
        return bool(
            record.owner or _PERSONAL & set(words(text)) or find_mentions(memory.roster, audience, text)
        )

    def to_note(record: Record) -> Note:
        claim, *context = [messages[id_] for id_ in record.from_ids]
        fresh = claim.ts >= since and claim.seq not in told
        return Note(record, claim, tuple(context), fresh, hides)

    # What was corrected was wrong, not an earlier state.
    starts = [max((at for at, one in enumerate(c) if one.model == CORRECTION), default=0) for c in chains]
    return [list(map(to_note, chain[first:])) for chain, first in zip(chains, starts, strict=True)]
