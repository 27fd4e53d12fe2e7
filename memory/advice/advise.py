"""Answering a request for advice with the constraints that it has to respect."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from memory.advice.clauses import Clause, passages, private_words
from memory.advice.concerned import concerned
from memory.advice.judgement import ADVICE, Judge
from memory.advice.profile import Profiler
from memory.advice.requests import Request, read_request
from memory.audience import Audience
from memory.chat.mentions import find_mentions
from memory.language.name_use import Use
from memory.query.anchor import Anchor, Asking
from memory.query.answer import Answer, Row, Statement
from memory.store import Memory
from memory.types import Message, Person

SURELY_ASKS = 0.65  # Probability that a question asks for advice.
SURELY_SAID = 0.5  # Probability that memory holds an answer.


@dataclass(frozen=True)
class Advice:
    memory: Memory
    audience: Audience
    anchor: Anchor
    asking: Asking
    judge: Judge
    request: Request
    people: list[Person]

    @property
    def explanation(self) -> list[str]:
        request = self.request
        return [
            f"  asks for: {request.kind} ({request.sureness:.2f})",
            f"  calls for: {', '.join(sorted(request.facets))}",
            f"  people concerned: {len(self.people)}",
        ]

    def answer(self, ordinary: Callable[[], Answer]) -> Answer:
        """A question that may ask what was said gets the profile only if memory has no better answer."""
        if self.request.kind != ADVICE:
            recalled = ordinary()
            return (self._profile() or recalled) if recalled.abstained else recalled
        if self.request.sureness >= SURELY_ASKS:
            return self._profile() or self._discreet(ordinary())
        recalled = self._discreet(ordinary())
        if not recalled.abstained and recalled.confidence >= SURELY_SAID:
            return recalled
        return self._profile() or recalled

    def _profile(self) -> Answer | None:
        if not (willing := [one for one in self.people if one.advice]):
            return None
        asking, zone = self.asking, self.asking.zone or self.memory.policy.timezone
        by_name = all(one in self.anchor.named or one == asking.person for one in self.people)
        profiler = Profiler(self.memory, self.audience, self.request, self.judge, asking.now, zone)
        profile = profiler.profile(willing, by_name=by_name)
        rows = [Row(one.name, one, profile.get(one.id, [])) for one in self.people]
        evidence = [one.message for row in rows for one in row.own]
        return Answer(self.anchor, rows, evidence=evidence, is_advice=True) if evidence else None

    def _discreet(self, answer: Answer) -> Answer:
        """The ordinary answer quotes whole messages, so it must do without those that advice may not use."""
        speakers = self.memory.roster.get({one.person for one in answer.evidence})
        declined = {one.id for one in (*speakers, *self.people) if not one.advice}
        evidence = [one for one in answer.evidence if one.person not in declined and self._is_fit(one)]
        usable = {one.id for one in evidence}

        def kept(statements: list[Statement]) -> list[Statement]:
            return [one for one in statements if usable.issuperset(one.from_ids)]

        rows = [replace(row, own=kept(row.own), replaced=[], hearsay=[]) for row in answer.rows]
        answer = Answer(
            answer.anchor, rows, evidence=evidence, notice=answer.notice, confidence=answer.confidence
        )
        return answer.refused() if all(row.is_empty for row in rows) else answer

    def _is_fit(self, message: Message) -> bool:
        """It holds nothing private, and names nobody who has turned advice off."""
        named = find_mentions(self.memory.roster, self.memory.operator_audience(), message.text, Use.PERHAPS)
        if message.sensitive or any(not one.advice for each in named for one in each.people):
            return False
        texts = list(passages(message.text))
        readings = zip(texts, self.judge.statements(texts), strict=True)
        return not any(private_words(Clause(text, 0), reading) for text, reading in readings)


def advise(memory: Memory, audience: Audience, anchor: Anchor, asking: Asking, judge: Judge) -> Advice | None:
    """None leaves the question to the ordinary answer."""
    # A team that keeps no records on people wants no profiles of them either.
    if not memory.policy.person_records or anchor.language != "en":
        return None
    # A follow-up has been completed from the question before it.
    request = read_request(memory, audience, anchor.question, anchor.topic, judge)
    if request is None:
        return None
    anchor = replace(anchor, question=request.question, everyone=False, view=False)
    if request.kind == ADVICE:
        people = concerned(memory, audience, anchor, asking)
    elif anchor.people and not anchor.informant and not anchor.historical:
        people = list(anchor.people)
    else:
        return None
    return Advice(memory, audience, anchor, asking, judge, request, [p for p in people if not p.opted_out])
