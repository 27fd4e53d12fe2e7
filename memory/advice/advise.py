"""Answering a request for advice with the constraints that it has to respect."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import partial

from memory.advice.classifier import ADVICE, shipped_classifier
from memory.advice.concerned import concerned
from memory.advice.profile import Profiler
from memory.advice.requests import Request, read_request
from memory.audience import Audience
from memory.mentions import find_mentions
from memory.query import phrasing
from memory.query.anchor import Anchor, Asking
from memory.query.answer import Answer, Row
from memory.store import Memory
from memory.text import one_line
from memory.types import Person

SURELY_SAID = 0.5  # Odds that memory holds an answer.


@dataclass(frozen=True)
class Advice:
    answer: Answer | None = None  # None leaves the question to the ordinary answer.
    declined: Collection[int] = ()  # Those concerned who have turned advice off.
    explanation: list[str] = field(default_factory=list)
    # For a question that may ask what was said. It counts if the ordinary answer is no surer than so.
    second_look: Callable[[], Answer | None] | None = None
    yields_above: float = 0.0

    def without_decliners(self, answer: Answer) -> Answer:
        """The ordinary answer to a request for advice must not bring their words back in."""
        if not self.declined:
            return answer
        rows = [row for row in answer.rows if not (row.person and row.person.id in self.declined)]
        cited = {id_ for row in rows for one in row.statements for id_ in one.from_ids}
        cited |= {message.id for row in rows for _, message in row.reactions}
        evidence = [one for one in answer.evidence if one.person not in self.declined or one.id in cited]
        kept = replace(answer, rows=rows, evidence=evidence, taken_as=None, reconsider=None)
        return kept.refused() if all(row.is_empty for row in rows) else kept


def advise(memory: Memory, audience: Audience, anchor: Anchor, question: str, asking: Asking) -> Advice:
    # A team that keeps no records on people wants no profiles of them either.
    if not memory.policy.person_records or anchor.language != "en":
        return Advice()
    request = _request(memory, audience, anchor, question)
    if request is None and asking.earlier and phrasing.FOLLOWS_UP.match(question):
        request = _request(memory, audience, anchor, f"{asking.earlier[-1]} {question}")
    if request is None:
        return Advice()
    anchor = replace(anchor, question=request.question, everyone=False)
    explanation = [f"  asks for: {request.kind}", f"  calls for: {', '.join(sorted(request.facets))}"]
    if request.kind != ADVICE:
        if not anchor.people or anchor.informant or anchor.historical:
            return Advice()
        return Advice(
            explanation=explanation,
            second_look=lambda: _profile(memory, audience, anchor, asking, request, list(anchor.people)),
        )
    people = [one for one in concerned(memory, audience, anchor, asking, request.facets) if not one.opted_out]
    explanation.append(f"  people concerned: {len(people)}")
    profile = partial(_profile, memory, audience, anchor, asking, request, people)
    if request.may_be_recall:
        return Advice(explanation=explanation, second_look=profile, yields_above=SURELY_SAID)
    answer = profile()
    declined = [] if answer else [one.id for one in people if not one.advice]
    return Advice(answer, declined, explanation)


def _request(memory: Memory, audience: Audience, anchor: Anchor, question: str) -> Request | None:
    question, classifier = one_line(question), shipped_classifier(memory.embedder.name)
    mentions = find_mentions(memory.roster, audience, question)
    return read_request(question, anchor.topic, mentions, classifier, memory.indexing)


def _profile(
    memory: Memory, audience: Audience, anchor: Anchor, asking: Asking, request: Request, people: list[Person]
) -> Answer | None:
    if not (willing := [one for one in people if one.advice]):
        return None
    classifier, zone = shipped_classifier(memory.embedder.name), asking.zone or memory.policy.timezone
    by_name = all(one in anchor.named or one == asking.person for one in people)
    profile = Profiler(memory, audience, request, classifier, asking.now, zone).profile(
        willing, by_name=by_name
    )
    rows = [Row(one.name, one, profile.get(one.id, [])) for one in people]
    evidence = [one.message for row in rows for one in row.own]
    return Answer(anchor, rows, evidence=evidence, is_advice=True) if evidence else None
