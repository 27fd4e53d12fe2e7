"""What a Writer is given and what it returns. A job is self-contained, so it can run anywhere."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import pairwise
from statistics import median
from typing import Protocol

from memory.discussions.labels import ACTS, UNKNOWN_ACTS, Act
from memory.language.speech import own_words
from memory.language.text import language_of, stems
from memory.types import Kind, Message, Person, Record
from memory.writing.assignments import MARKER_WORDS, Assignment

MOST_PASSAGES = 40  # Of one message, which is some 8,000 characters.
LIVE_MESSAGES, LIVE_SECONDS = 10, 90


@dataclass(frozen=True)
class Passage:
    """A message as the Writer reads it."""

    message: Message
    said: str  # The poster's own words, with relative dates pinned down.
    act: Act | None = None  # Of a parent that the annotator has understood.


@dataclass(frozen=True)
class Labels:
    """What a Writer needs of a message's stored annotation."""

    discussion: int
    act: Act
    parent: int | None = None  # The `seq` of the message that it answers.
    sensitive: bool = False
    understood: bool = True  # If not, the Writer gives a verdict on it.
    pasted: bool = False  # It has other people's words, which no layout marks off.
    acts: tuple[float, ...] = tuple(UNKNOWN_ACTS.tolist())  # A probability for each of `ACTS`.
    agreement: float = 0.0  # With its parent, from -1 to 1.

    def probability(self, *acts: Act) -> float:
        return sum(self.acts[ACTS.index(act)] for act in acts)


@dataclass(frozen=True)
class Item:
    """A message to decide on, or one passage of a long one, with what is needed to understand it."""

    passage: Passage
    parents: tuple[Passage, ...] = ()  # Its thread's or discussion's first message, then what it answers.
    previous: tuple[Passage, ...] = ()  # What came just before, oldest first.
    named: tuple[Person, ...] = ()  # Others whom it names.
    addressed: frozenset[int] = frozenset()  # Those of them whom it only speaks to, and not about.
    labels: Labels | None = None  # None until it is annotated.
    assignments: tuple[Assignment, ...] = ()

    @property
    def message(self) -> Message:
        return self.passage.message

    @property
    def known_labels(self) -> Labels | None:
        return self.labels if self.labels and self.labels.understood else None

    @property
    def states_its_parent(self) -> bool:
        """The platform says what it answers, so that is no guess."""
        return bool(self.message.thread or self.message.reply_to)

    @property
    def stems_beside_assignments(self) -> set[str]:
        return stems(self.passage.said) - stems(
            " ".join([MARKER_WORDS, *(one.text for one in self.assignments)])
        )

    @property
    def shown(self) -> tuple[Message, ...]:
        return tuple(one.message for one in (self.passage, *self.parents, *self.previous))


@dataclass(frozen=True)
class Head:
    record: Record
    item: Item  # The message that made its claim.


@dataclass(frozen=True)
class Naming:
    """A discussion to title, or an option to name."""

    sources: tuple[Message, ...]  # First the opener, or the view that put the option forward.
    of_option: bool = False
    backed: frozenset[str] = frozenset()  # The view's stems that the annotator takes for this option,
    rivals: frozenset[str] = frozenset()  # and for the others.


@dataclass(frozen=True)
class Job:
    items: tuple[Item, ...]
    heads: tuple[Head, ...] = ()  # The few that these messages might update.
    person_records: bool = True
    namings: tuple[Naming, ...] = ()

    @cached_property
    def language(self) -> str:
        return language_of(" ".join(own_words(item.message.text)[:300] for item in self.items))

    @cached_property
    def is_live(self) -> bool:
        """Whether people talk as in a meeting, with no threads, so that a message leans on its neighbours."""
        if any(item.states_its_parent for item in self.items):
            return False
        times = sorted({item.message.id: item.message.ts for item in self.items}.values())
        return len(times) >= LIVE_MESSAGES and median(b - a for a, b in pairwise(times)) < LIVE_SECONDS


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
class Name:
    message: str  # The id of its naming's first source.
    of_option: bool
    text: str  # Empty if the model was unsure.


@dataclass(frozen=True)
class Verdict:
    """A language model's labels for a message that the annotator did not understand."""

    message: str
    act: Act
    agreement: int  # With its parent: 1, -1, or 0 for neither.
    sensitive: bool


@dataclass(frozen=True)
class Written:
    model: str
    actions: Sequence[Action]
    names: Sequence[Name] = ()
    verdicts: Sequence[Verdict] = ()
    unanswered: int = 0  # Messages on which the model gave no usable reply.


class Writer(Protocol):
    def write(self, job: Job) -> Written: ...
