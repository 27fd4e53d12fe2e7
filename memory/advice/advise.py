"""Answering a request for advice with the constraints that it has to respect."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from memory.advice.classifier import shipped_classifier
from memory.advice.concerned import concerned
from memory.advice.profile import Profiler, Request
from memory.advice.requests import CALLS_FOR, MAY_CALL_FOR, Plan, asks_for_advice, plans_named
from memory.audience import Audience
from memory.dates import day_of
from memory.query import phrasing
from memory.query.anchor import Anchor, Asking
from memory.query.answer import Answer, Row
from memory.store import Memory


@dataclass(frozen=True)
class Advice:
    answer: Answer | None = None  # None leaves the question to the ordinary answer.
    declined: Collection[int] = ()  # Those concerned who have turned advice off.
    explanation: list[str] = field(default_factory=list)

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
    if asking.earlier and phrasing.FOLLOWS_UP.match(question) and not asks_for_advice(question):
        question = f"{asking.earlier[-1]} {question}"
    # A team that keeps no records on people wants no profiles of them either.
    if not memory.policy.person_records or not asks_for_advice(question):
        return Advice()
    anchor = replace(anchor, question=question, everyone=False, language="en")
    classifier = shipped_classifier(memory.embedder.name)
    asked, topic = memory.indexing.embed([question, anchor.topic or question])
    plans = plans_named(question, bool(anchor.named)) or {classifier.plan(asked)}
    people = [one for one in concerned(memory, audience, anchor, asking, plans) if not one.opted_out]
    zone = asking.zone or memory.policy.timezone
    request = Request(
        question,
        anchor.topic,
        topic,
        {facet for plan in plans for facet in CALLS_FOR[plan]},
        {facet for plan in plans for facet in MAY_CALL_FOR.get(plan, ())},
        day_of(asking.now, zone),
        zone,
    )
    willing = [one for one in people if one.advice]
    profile = Profiler(memory, audience, request, classifier).profile(willing) if willing else {}
    rows = [Row(one.name, one, profile.get(one.id, [])) for one in people]
    explanation = [
        f"  plan: {', '.join(sorted(plans))}",
        f"  calls for: {', '.join(sorted(request.facets)) or 'what is close to the question'}",
        f"  people concerned: {len(people)}",
    ]
    if not (evidence := [one.message for row in rows for one in row.own]):
        declined = [one.id for one in people if not one.advice and plans != {Plan.OTHER}]
        return Advice(None, declined, explanation)
    return Advice(Answer(anchor, rows, evidence=evidence, is_advice=True), (), explanation)
