"""What the annotator makes of a message."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, Protocol

import numpy as np

from memory.language.speech import own_words
from memory.language.text import one_line
from memory.types import Message, Vectors

LIKELY = 0.5


class Act(StrEnum):
    PROPOSAL = "proposal"
    VIEW = "view"
    QUESTION = "question"
    DECISION = "decision"
    COMMITMENT = "commitment"
    DONE = "done"
    HEARSAY = "hearsay"
    FACT = "fact"
    REMARK = "remark"


ACTS = tuple(Act)
VIEWS = (Act.PROPOSAL, Act.VIEW)  # Those that give the speaker's own position.
UNKNOWN_ACTS = np.full(len(ACTS), 1 / len(ACTS), np.float32)


@dataclass(frozen=True, eq=False)
class Annotation:
    message: Message
    discussion: int  # Negative until it is stored.
    parent: int | None  # The `seq` of the message that it answers: the platform's word, or else inferred.
    acts: Vectors  # A probability for each of `ACTS`.
    agreement: float  # With its parent, from -1 (surely opposes) to 1 (surely agrees).
    sensitive: float  # The probability that it touches someone's health, family, faith, pay or the like.
    pasted: float  # The probability that its words are mostly other people's.
    state: Vectors  # What the annotator needs of it to read later messages. Nothing else looks inside.
    about: int | None = None  # The person whom hearsay speaks of, or who is given a task.
    understood: bool = True  # False in a language that the annotator does not know, until a model labels it.
    reversal: float = 0.0  # The probability that its speaker leaves a position that they held.

    @property
    def act(self) -> Act:
        """The likeliest. Proposals and views are close kin, so they count together."""
        if not self.understood:
            return Act.FACT
        among = VIEWS if self.is_view else [act for act in ACTS if act not in VIEWS]
        return max(among, key=self.probability)

    @property
    def is_view(self) -> bool:
        return self.probability(*VIEWS) >= LIKELY > self.pasted

    @property
    def hides_a_paste(self) -> bool:
        """It has other people's words, and `own_words` cannot tell which they are."""
        return self.pasted >= LIKELY and own_words(self.message.text) == one_line(self.message.text)

    def probability(self, *acts: Act) -> float:
        return sum(float(self.acts[ACTS.index(act)]) for act in acts)


@dataclass(frozen=True)
class Side:
    """Views that back the same thing."""

    views: tuple[Annotation, ...]  # Oldest first.
    name: str = ""  # What they back, in their own words, where those are clear.
    backs_proposal: bool | None = None  # Whether they are for what was first put forward. None if unsure.


class Part(StrEnum):
    """What a message can be to its matter."""

    KEY = "key"  # It belongs in a summary.
    DECISION = "decision"  # It is the one that stands.
    REASON = "reason"  # It helps to explain that decision.
    KNOWLEDGE = "knowledge"  # Its speaker answered, fixed or took on something.


@dataclass(frozen=True, eq=False)
class Matter:
    """The messages on one matter, from whichever discussions and channels. Numbers are probabilities."""

    annotations: Sequence[Annotation]  # Oldest first.
    open: float  # That there is something to decide, and the team has yet to.
    parts: Mapping[Part, Mapping[Annotation, float]]


class Backing(NamedTuple):
    """Probabilities. A view may do neither."""

    backs: float
    opposes: float


class Annotator(Protocol):
    def annotate(self, window: Sequence[Message], known: Mapping[int, Annotation]) -> list[Annotation]:
        """Read the messages that are not `known` by `seq`. The window is one channel's, oldest first.

        A message that starts a discussion gives it the negative of its own `seq`.
        """

    def recall(self, messages: Sequence[Message], earlier: Sequence[Annotation]) -> list[Annotation]:
        """Those of the earlier messages to which these may be coming back."""

    def sides(self, views: Sequence[Annotation]) -> list[Side]:
        """Group the views of one matter. A view that is in doubt is on no side."""

    def matters(self, annotations: Sequence[Annotation]) -> list[Matter]:
        """Join the discussions that are on one matter."""

    def as_matter(self, annotations: Sequence[Annotation]) -> Matter:
        """Weigh messages that are known to be on one matter. They are oldest first."""

    def backing(self, views: Sequence[Annotation], topic: str, decision: Annotation | None) -> list[Backing]:
        """How each view stands to what the topic names, or else to what was decided."""
