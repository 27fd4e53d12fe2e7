"""What a Writer is given and what it returns. A job is self-contained, so it can run anywhere."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Protocol

from memory.language.speech import own_words
from memory.language.text import language_of
from memory.types import Kind, Message, Person, Record


@dataclass(frozen=True)
class Passage:
    """A message as the Writer reads it."""

    message: Message
    said: str  # The poster's own words, with relative dates pinned down.


@dataclass(frozen=True)
class Item:
    """A message to decide on, with what is needed to understand it."""

    passage: Passage
    parents: tuple[Passage, ...] = ()  # The thread's first message, then the one replied to.
    previous: tuple[Passage, ...] = ()  # What came just before, oldest first.
    named: tuple[Person, ...] = ()  # Others whom it names.
    addressed: frozenset[int] = frozenset()  # Those of them whom it only speaks to, and not about.

    @property
    def message(self) -> Message:
        return self.passage.message


@dataclass(frozen=True)
class Head:
    record: Record
    item: Item  # The message that made its claim.


@dataclass(frozen=True)
class Job:
    items: tuple[Item, ...]
    heads: tuple[Head, ...] = ()  # The few that these messages might update.
    person_records: bool = True

    @cached_property
    def language(self) -> str:
        return language_of(" ".join(own_words(item.message.text)[:300] for item in self.items))


class Operation(StrEnum):
    ADD = "ADD"
    UPDATE = "UPDATE"
    NOOP = "NOOP"


@dataclass(frozen=True)
class Action:
    """A Writer's proposal. The source, layer and time are not its to say: code derives them."""

    operation: Operation
    message: str
    owner: int | None = None  # None is the group.
    kind: Kind = Kind.FACT
    content: str = ""
    context: tuple[str, ...] = ()
    # For UPDATE: the id of one of the job's heads, or of the message behind an earlier action.
    target: str | None = None


@dataclass(frozen=True)
class Written:
    model: str
    actions: Sequence[Action]


class Writer(Protocol):
    def write(self, job: Job) -> Written: ...
