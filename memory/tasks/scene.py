"""What the tracker is shown of a message. Most messages need little, so the rest is fetched on demand."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import NamedTuple, Protocol

from memory.audience import Audience
from memory.chat.mentions import Mention, find_mentions, spoken_about
from memory.discussions.labels import Annotation
from memory.language.dates import day_of, deadline_in
from memory.language.name_use import Use
from memory.language.text import WORD, commonness, fold
from memory.store import Memory
from memory.tasks.quotes import own_sentences
from memory.tasks.task import Standing, Step
from memory.types import Message
from memory.writing.assignments import assignments

EARLIER = 10
SHORTEST_NICKNAME = 3
A_WORD = 3.6  # A Zipf frequency, from which a nickname is more likely a word.
NAME = "xname"  # Stands for any member's.


class Naming(NamedTuple):
    person: int
    sentence: int
    addressed: bool
    before: str  # The rest of its sentence, with `NAME` for other names.
    after: str


@dataclass(frozen=True, eq=False)
class Said:
    labels: Annotation
    day: date  # Its speaker's.
    sentences: Sequence[str]  # The speaker's own, with `NAME` for each name.
    deadlines: Sequence[date | None]  # Of each sentence.
    named: Sequence[Naming]
    assigned: Sequence[tuple[int, int]]  # The person and the sentence of each action item.

    @property
    def message(self) -> Message:
        return self.labels.message


@dataclass(frozen=True, eq=False)
class Trail:
    """A task so far."""

    steps: Sequence[Step]  # Oldest first.
    said: Sequence[Said]  # Any request, and then each step's message.

    @cached_property
    def standing(self) -> Standing:
        return Standing.after(self.steps)


class Reader:
    """It reads each message once."""

    def __init__(self, memory: Memory) -> None:
        self.memory, self.everywhere = memory, memory.operator_audience().whole
        self._read: dict[int, Said] = {}

    def numbered(self, seqs: Iterable[int | None]) -> list[Said]:
        """Those that have been annotated, in the order given."""
        wanted, memory = list(filter(None, seqs)), self.memory
        if new := {seq for seq in wanted if seq not in self._read}:
            found = memory.annotations.of(memory.messages.numbered(self.everywhere, new))
            self._read |= {seq: self._to_said(labels) for seq, labels in found.items()}
        return [self._read[seq] for seq in wanted if seq in self._read]

    def _to_said(self, labels: Annotation) -> Said:
        roster, message = self.memory.roster, labels.message
        here = Audience(frozenset({message.channel}))
        day = day_of(message.ts, self.memory.zone_of(message.account))
        sentences = own_sentences(message.text)
        text = "\n".join(sentences)
        mentions = find_mentions(roster, here, text, Use.PERHAPS)
        mentions = mentions or self._nicknamed(here, text)
        subjects, pieces, done = spoken_about(text, mentions), [], 0
        for mention in mentions:
            pieces.append(text[done : mention.start].removesuffix("@"))
            done = mention.end
        pieces.append(text[done:])
        named = []
        for at, mention in enumerate(mentions, 1):
            if len(mention.people) == 1:
                before, after = NAME.join(pieces[:at]).split("\n"), NAME.join(pieces[at:]).partition("\n")[0]
                place = (len(before) - 1, mention not in subjects, before[-1], after)
                named.append(Naming(mention.people[0].id, *place))
        assigned: dict[int, int] = {}
        for item in (
            assignments(roster, here, text, message.person) if named or "action" in text.lower() else ()
        ):
            at = next((at for at, one in enumerate(sentences) if item.text in one or one in item.text), 0)
            assigned = dict.fromkeys(item.owners, at) | assigned
        deadlines = [deadline_in(one, day) for one in sentences]
        items = sorted(assigned.items(), key=lambda item: item[::-1])
        return Said(labels, day, NAME.join(pieces).splitlines(), deadlines, named, items)

    def _nicknamed(self, here: Audience, text: str) -> list[Mention]:
        """ "Pri, send it" is no promise of its speaker's. It opens with the start of one member's name."""
        first, roster = WORD.match(text), self.memory.roster
        if not first or len(first[0]) < SHORTEST_NICKNAME or commonness(fold(first[0])) >= A_WORD:
            return []
        people = roster.known_to(here, roster.starting_with(first[0], 20))
        return [Mention(*first.span(), tuple(people))] if people else []


class Scene:
    def __init__(self, reader: Reader, said: Said) -> None:
        self._reader, self.said = reader, said

    @cached_property
    def parent(self) -> Said | None:
        return next(iter(self._reader.numbered([self.said.labels.parent])), None)

    @cached_property
    def earlier(self) -> list[Said]:
        """Its parent and what came just before it in its channel, oldest first."""
        reader = self._reader
        before = reader.memory.messages.before(reader.everywhere, self.said.message, EARLIER)
        found = reader.numbered({self.said.labels.parent, *(one.seq for one in before)})
        return sorted(found, key=lambda one: one.message.order)

    @cached_property
    def trails(self) -> list[Trail]:
        """The tasks that it could be about, the latest first. Those of other channels are its speaker's."""
        reader, message, trails = self._reader, self.said.message, []
        tasks = [[one.step for one in theirs] for theirs in reader.memory.steps.before(message)]
        reader.numbered(seq for steps in tasks for one in steps for seq in (one.request, one.message))
        for steps in tasks:
            trail = Trail(steps, reader.numbered([steps[0].request, *(one.message for one in steps)]))
            if trail.said and (
                trail.said[-1].message.channel == message.channel
                or trail.standing.given.owner == message.person
            ):
                trails.append(trail)
        return sorted(trails, key=lambda one: (one.said[-1].message.order, one.steps[0].task), reverse=True)


class Tracker(Protocol):
    def steps(self, scene: Scene) -> list[Step]:
        """What the message does, if anything. No choice about one channel's tasks may rest on a third's."""
