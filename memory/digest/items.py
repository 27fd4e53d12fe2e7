"""A digest, before it is worded."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from memory.digest.notes import Note
from memory.tasks.task import Task
from memory.types import Message


class Section(StrEnum):
    DECISION = "decision"
    COMMITMENT = "commitment"
    CHANGE_OF_MIND = "change_of_mind"
    DISPUTE = "dispute"
    HEARSAY = "hearsay"  # Only ever shown to the person whom it is about.


class Role(Enum):
    NOW = auto()
    BEFORE = auto()
    LATEST = auto()
    SIDE = auto()  # One person's part in a dispute.
    OTHER_SIDE = auto()


@dataclass(frozen=True)
class Item:
    section: Section
    parts: tuple[tuple[Role, Note], ...]
    opener: Note | None = None  # Of the discussion that its views are in.
    task: Task | None = None  # Then the parts are its messages.

    @property
    def notes(self) -> list[Note]:
        return [note for _, note in self.parts]

    @property
    def newest(self) -> Message:
        return max((note.message for note in self.notes), key=lambda message: message.order)

    @property
    def fresh(self) -> bool:
        return any(note.fresh for note in self.notes)

    @property
    def grounds(self) -> list[Note]:
        return [*self.notes, *filter(None, [self.opener])]

    @property
    def sources(self) -> list[Message]:
        return [one for note in self.grounds for one in (note.message, *note.context)]


@dataclass(frozen=True)
class Digest:
    since: float
    items: tuple[Item, ...]  # Empty if nothing happened.
    covered: frozenset[int]  # The `seq` of each message that was news, whether or not it made an item.
    waiting: int  # Messages of the period that the Writer has yet to see.

    @property
    def sources(self) -> list[Message]:
        return [message for item in self.items for message in item.sources]
