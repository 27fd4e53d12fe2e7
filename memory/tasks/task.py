"""A task, and the parts that messages play in it.

Only steps are stored. A task is made from them as it is read, from those that its audience may see.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import NamedTuple

from memory.types import Message, Person


class Status(StrEnum):
    OPEN = "open"
    DONE = "done"
    DROPPED = "dropped"


class Doubt(StrEnum):
    MEANT = "meant"  # It may never have been a task.
    OWNER = "owner"
    STATUS = "status"  # Or its date.


class Role(StrEnum):
    ASKS = "asks"  # A request, which is a task only once someone accepts it.
    ASSIGNS = "assigns"
    PROMISES = "promises"
    ACCEPTS = "accepts"
    HANDS_OVER = "hands_over"
    REDATES = "redates"
    PROGRESS = "progress"
    DONE = "done"
    DROPS = "drops"
    REOPENS = "reopens"


GIVING = (Role.ASSIGNS, Role.PROMISES, Role.ACCEPTS, Role.HANDS_OVER)  # These say whose it is.
CLOSING = {Role.DONE: Status.DONE, Role.DROPS: Status.DROPPED}


class Step(NamedTuple):
    """What one message does to one task. Messages are given by `seq`."""

    message: int
    role: Role
    opener: int  # The message that made the task.
    part: int = 0  # From 1 for each action item, of which minutes can have several.
    owner: int | None = None  # A person. None in a step that gives the task to nobody who may have one.
    due: date | None = None
    sentence: int = 0  # The one that says most.
    request: int | None = None  # The earlier message that says what an opener's "on it" means.
    request_sentence: int = 0

    @property
    def task(self) -> tuple[int, int]:
        return self.opener, self.part


class Standing(NamedTuple):
    """The steps that last gave a task its owner, its date and its status."""

    given: Step
    dated: Step | None
    latest: Step

    @classmethod
    def after(cls, steps: Iterable[Step]) -> "Standing":
        """Oldest first, from the opener on."""
        given, *later = steps
        dated, latest = given, given
        for step in later:
            given = step if step.role in GIVING else given
            # "It will be late" leaves no date standing.
            dated = step if step.due or step.role is Role.REDATES else dated
            latest = latest if latest.role in CLOSING and step.role is Role.ACCEPTS else step
        return cls(given, dated if dated.due else None, latest)

    @property
    def due(self) -> date | None:
        return self.dated.due if self.dated else None

    @property
    def status(self) -> Status:
        return CLOSING.get(self.latest.role, Status.OPEN)


class Quote(NamedTuple):
    message: Message
    text: str


@dataclass(frozen=True)
class Task:
    key: tuple[int, int]  # As `Step.task`.
    owner: Person
    account: str  # The owner's, to which it was given.
    status: Status
    due: date | None
    quotes: tuple[Quote, ...]  # What is to be done: any request, and then the opener.
    events: tuple[tuple[Role, Message], ...]  # Oldest first.
    dated_by: Message | None
    marked: bool = False  # Its owner set its status with a button.
    doubt: Doubt | None = None  # This and `news` are set by `reports.doubts.checked`.
    news: tuple[Quote, ...] = ()  # The latest words that bear on it.

    @property
    def opener(self) -> Message:
        return self.quotes[-1].message

    @property
    def messages(self) -> list[Message]:
        return [message for _, message in self.events]

    @property
    def sources(self) -> list[Message]:
        return list(dict.fromkeys([*self.messages, *(one.message for one in self.news)]))

    @property
    def from_ids(self) -> list[str]:
        return [message.id for message in self.messages]

    @property
    def wordings(self) -> list[str]:
        """Each quote, under its speaker's name unless that is the owner."""
        return [
            f"“{text}”" if message.person == self.owner.id else f"{message.speaker}: “{text}”"
            for message, text in self.quotes
        ]

    @property
    def text(self) -> str:
        return " → ".join(self.wordings)

    def is_overdue(self, today: date) -> bool:
        return self.status is Status.OPEN and self.due is not None and self.due < today
