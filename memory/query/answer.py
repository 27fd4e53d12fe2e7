"""An answer, before any platform formats it."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING

from memory.query.anchor import Anchor
from memory.query.fixed_words import ENGLISH, phrases_in
from memory.tasks.task import Task
from memory.types import Message, Person, Record

if TYPE_CHECKING:
    from memory.query.second_reading import SurveyReader

NOTHING_FOUND = ENGLISH.nothing_found


class Force(StrEnum):
    """How a statement bears on a plan, in the word that advice gives it."""

    HARD = "Constraint"
    SOFT = "Preference"
    RECENT = "Lately"


@dataclass(frozen=True)
class Statement:
    """Something that one person said: a record of it, a model's wording of it, or the quote itself."""

    text: str
    message: Message  # The one that makes the claim.
    from_ids: tuple[str, ...]
    record: Record | None = None
    quoted: bool = False
    force: Force | None = None  # Only in advice.
    passed_on: bool = False  # Its speaker only forwarded or quoted it.
    may_decide: bool = True  # False if the annotator saw no decision in it, whatever its record says.

    @property
    def has_quote(self) -> bool:
        """A Writer that is unsure of its wording records the quote instead."""
        return self.quoted or self.text.startswith("“")


@dataclass
class Row:
    name: str
    person: Person | None = None  # None is the group.
    own: list[Statement] = field(default_factory=list)  # The current or best first.
    replaced: list[Statement] = field(default_factory=list)
    hearsay: list[Statement] = field(default_factory=list)
    stance: str | None = None  # The name of their side, in a survey and if that is sure.
    confidence: float = 1.0

    @property
    def statements(self) -> list[Statement]:
        return [*self.own, *self.replaced, *self.hearsay]

    @property
    def is_empty(self) -> bool:
        return not (self.own or self.replaced or self.hearsay)


@dataclass(frozen=True)
class Reactions:
    """Who reacted to a message, or voted in its poll. It is no view of theirs."""

    message: Message
    people: Mapping[str, Sequence[Person]]  # By emoji or by answer, the commonest first.


@dataclass(frozen=True)
class Span:
    text: str
    from_ids: tuple[str, ...] = ()
    context: str = ""  # If set, only the first message makes the claim, and this word marks the others.


class Style(StrEnum):
    PLAIN = "plain"
    LEAD = "lead"
    HEADING = "heading"  # Of the bullets after it.
    BULLET = "bullet"
    ASIDE = "aside"  # Small print, such as who was silent.


@dataclass(frozen=True)
class Line:
    spans: tuple[Span, ...]
    label: str = ""
    style: Style = Style.PLAIN

    @classmethod
    def of(cls, text: str, label: str = "", style: Style = Style.PLAIN) -> "Line":
        return cls((Span(text),), label, style)

    @property
    def from_ids(self) -> list[str]:
        return list(dict.fromkeys(id_ for span in self.spans for id_ in span.from_ids))


@dataclass
class Answer:
    anchor: Anchor
    rows: list[Row] = field(default_factory=list)  # Empty ones too, when several people were asked about.
    direct: Statement | None = None  # The one in the first row that answers the question, if that is sure.
    is_unsure: bool = False  # The likeliest messages were read, and none stood out.
    withheld: frozenset[str] = frozenset()  # Messages of which only the records that are left may show.
    verdict: bool | None = None  # What it makes of a question that takes a yes or a no.
    overtaken: list[Statement] = field(default_factory=list)  # Once the answer, though no record says so.
    nearest: list[Statement] = field(default_factory=list)  # Offered only in place of an answer.
    lead: list[Span] = field(default_factory=list)  # A model's direct answer, checked against its sources.
    # Opens the discussion answered about, if the match was a guess or the sides are for and against it.
    taken_as: Message | None = None
    reactions: list[Reactions] = field(default_factory=list)
    notice: str = ""  # Stands in for an answer: nothing found, declined, or a question back.
    evidence: list[Message] = field(default_factory=list)  # Everything retrieved, best first.
    confidence: float = 1.0
    explanation: list[str] = field(default_factory=list)
    is_advice: bool = False  # Its rows are a profile, and its evidence holds only the words that they quote.
    # Asks again, searching for these keywords too.
    search_again: Callable[[str], "Answer"] | None = field(default=None, compare=False, repr=False)
    # Answers again, with a model reading the discussions. It changes only rows of views.
    read_with: Callable[["SurveyReader"], "Answer"] | None = field(default=None, compare=False, repr=False)
    was_read: bool = False
    # A reply that is no set of rows, such as a summary or a list of tasks. `evidence` has all that it cites.
    report: list[Line] = field(default_factory=list)
    votes: Mapping[str, int] = field(default_factory=dict)  # The count, in the report of a vote.
    tasks: Mapping[int, Task] = field(default_factory=dict)  # The open ones in it, by their line's index.

    @property
    def abstained(self) -> bool:
        return bool(self.notice)

    @property
    def tally(self) -> dict[str, int]:
        """The largest side first."""
        return dict(Counter(self.votes or (row.stance for row in self.rows if row.stance)).most_common())

    def refused(self) -> "Answer":
        return replace(
            self,
            rows=[],
            direct=None,
            verdict=None,
            overtaken=[],
            lead=[],
            report=[],
            reactions=[],
            taken_as=None,
            notice=phrases_in(self.anchor.language).nothing_found,
        )

    def statements(self) -> Iterator[Statement]:
        yield from (statement for row in self.rows for statement in row.statements)
        yield from self.overtaken
