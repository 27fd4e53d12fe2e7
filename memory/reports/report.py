"""A report in the making. It quotes only what may be shown, and keeps the messages that it cites."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from math import sqrt

from memory.audience import Audience
from memory.chat.excerpts import LONGEST_QUOTE, to_quote
from memory.discussions.labels import LIKELY, Act, Annotation, Annotator, Matter, Part
from memory.discussions.outline import is_put_off
from memory.language.dates import short_date
from memory.language.text import commonness, content_words, shorten, stem, stems
from memory.query.anchor import Anchor, Asking
from memory.query.answer import Answer, Line, Span
from memory.query.separate import Ranking
from memory.reports.lines import MOST_NAMES
from memory.reports.task_lines import TaskLines
from memory.reports.vetting import Vetter
from memory.tasks.task import Status, Task
from memory.types import CORRECTION, Message

MOST_LINES = 18  # One screen.
QUOTE, SHORT_QUOTE = 150, 90
# Probabilities that a message is its matter's decision.
STANDS_ABOVE, MAY_REVISE_IT, MAY_STAND = 0.4, 0.15, 0.04
COMMON = 5.0  # The Zipf frequency of words that any two messages may share.
DOUBTED_VIEW = 0.15  # Below this, a view is on some other matter.


@dataclass
class Report(Vetter):
    anchor: Anchor
    ranking: Ranking
    asking: Asking
    # Where a topic was sought, the probability that each message is on it, and that it is a view of it.
    bearing: dict[Annotation, float] = field(default_factory=dict)
    viewing: dict[Annotation, float] = field(default_factory=dict)
    _sources: dict[str, Message] = field(default_factory=dict)
    _tasks: dict[Line, Task] = field(default_factory=dict)

    @property
    def annotator(self) -> Annotator:
        return self.ranking.ranker.annotator

    @property
    def zone(self) -> tzinfo:
        return self.asking.zone or self.anchor.zone

    @property
    def scope(self) -> Audience:
        """The audience, narrowed to any channels that the question names."""
        named = self.anchor.channels
        return replace(self.audience, channels=self.audience.channels & named) if named else self.audience

    def best(self, matter: Matter, part: Part, among: Iterable[Annotation] | None = None) -> list[Annotation]:
        """Those that may be shown, the likeliest to play that part first."""
        shown = filter(self.may_show, matter.annotations if among is None else among)
        return sorted(shown, key=lambda one: -self.chance(matter, part, one))

    def chance(self, matter: Matter, part: Part, one: Annotation) -> float:
        return matter.parts[part].get(one, 0) * sqrt(self.bearing.get(one, 1))

    def views(self, matter: Matter) -> list[Annotation]:
        """Oldest first, and without those that their speakers have since put right."""
        stated = {one.person: one.order for one in self.stated(matter)}
        return [
            one
            for one in matter.annotations
            if self.viewing.get(one, LIKELY * one.is_view) >= (DOUBTED_VIEW if one.is_view else LIKELY)
            and one.pasted < LIKELY
            and one.message.order >= stated.get(one.message.person, one.message.order)
        ]

    def stated(self, matter: Matter) -> list[Message]:
        """The corrections to rows of surveys on it. Some may be sensitive, and so not to be shown."""
        ids = {one.message.id for one in matter.annotations}
        return [one for one in self._stated if one.thread in ids or one.reply_to in ids]

    def decision(self, matter: Matter, *, presumed: bool = False) -> Annotation | None:
        """The one that stands, though it may not be shown. A question can presume that there is one."""
        likeliest = max(reversed(matter.annotations), key=lambda one: self.chance(matter, Part.DECISION, one))
        least = MAY_STAND if presumed else max(STANDS_ABOVE, matter.open)
        stands = self.chance(matter, Part.DECISION, likeliest) >= least
        return likeliest if stands and likeliest.pasted < LIKELY and not is_put_off(likeliest) else None

    def decided(self, matter: Matter, lead_in: str = "Decided: ", length: int = LONGEST_QUOTE) -> list[Span]:
        """Its decision, with what corrected it or may have revised it. Nothing, if that is held back."""
        if not (decision := self.decision(matter)):
            return []
        spans = [self.said(decision, lead_in, length)] if self.may_show(decision) else []
        if head := self.notebook.successor(decision.message):
            corrects = head.record is not None and head.record.model == CORRECTION
            since = "Corrected: " if corrects else "Later: " if spans else lead_in
            return [] if head.hidden else [*spans, self.quoted(head.message, since, length)]
        later = (one for one in matter.annotations if self._follows_on(one, decision))
        for one in [one for one in later if self.chance(matter, Part.DECISION, one) >= MAY_REVISE_IT][-1:]:
            return [*spans, self.said(one, "Later: ")] if spans and self.may_show(one) else []
        return spans

    def _follows_on(self, later: Annotation, decision: Annotation) -> bool:
        """A decision on something else may have strayed into the matter."""
        said, decided = later.message, decision.message
        telling = [
            word for word in content_words(f"{decided.text} {self.anchor.topic}") if commonness(word) < COMMON
        ]
        return said.order > decided.order and (
            later.parent == decided.seq
            or later.reversal >= LIKELY
            or (said.thread is not None and said.thread in (decided.thread, decided.id))
            or not stems(said.text).isdisjoint(map(stem, telling))
        )

    def said(self, one: Annotation, lead_in: str = "", length: int = QUOTE) -> Span:
        hearsay = "Hearsay: " if one.act is Act.HEARSAY else ""
        return self.quoted(one.message, lead_in + hearsay, length)

    def quoted(self, message: Message, lead_in: str = "", length: int = QUOTE) -> Span:
        words = self.words_of(message, length).removeprefix(lead_in)  # "Decided: " is said once.
        text = f"{lead_in}“{words}” ({message.speaker}, {self.date(message.ts)})"
        return self.cite(text, message)

    def words_of(self, message: Message, length: int = QUOTE) -> str:
        return shorten(to_quote(message, stems(self.anchor.topic), with_code=False), length)

    def cite(self, text: str, *messages: Message) -> Span:
        self._sources.update((one.id, one) for one in messages)
        return Span(text, tuple(dict.fromkeys(one.id for one in messages)))

    def names(self, messages: Sequence[Message]) -> list[Span]:
        """Each speaker, linked to their message."""
        named = [self.cite(one.speaker, one) for one in messages[:MOST_NAMES]]
        return named + [Span(f"and {len(messages) - MOST_NAMES:,} more")] * (len(messages) > MOST_NAMES)

    def task_line(self, task: Task) -> Line:
        line = TaskLines(self.zone, self.asking.now).line(task)
        self._sources.update((one.id, one) for one in task.sources)
        self._tasks |= {line: task} if task.status is Status.OPEN else {}
        return line

    def date(self, ts: float) -> str:
        return short_date(ts, self.zone, time.time())

    def answer(self, lines: Sequence[Line]) -> Answer:
        cited = dict.fromkeys(id_ for line in lines for id_ in line.from_ids)
        tasks = {at: self._tasks[line] for at, line in enumerate(lines) if line in self._tasks}
        return Answer(
            self.anchor, report=list(lines), evidence=[self._sources[id_] for id_ in cited], tasks=tasks
        )


def in_order(annotations: Iterable[Annotation]) -> list[Annotation]:
    return sorted(annotations, key=lambda one: one.message.order)
