"""A survey's second opinion on a question about one person's view.

Asked what Bo thinks, the reader often prefers the proposal to Bo's "nah" beneath it, or takes a "nah" from
another discussion. A survey first finds the discussion, and then weighs each reply by its place there.
"""

from dataclasses import replace

from memory.query import phrasing
from memory.query.anchor import Anchor
from memory.query.answer import Answer
from memory.query.separate import Separated

SURE_ABOVE = 0.7  # An answer this likely needs no second opinion.
CLEAR_VIEW_ABOVE = 0.6
EVIDENCE_ABOVE = 0.1  # For the question as it was asked.
FEWEST_SPEAKERS = 3  # Surveys are no guide to a conversation between two.


def survey_for(answer: Answer, found: Separated) -> Anchor | None:
    """The survey that includes this question, if it asks for one person's view and its answer is in doubt."""
    anchor = answer.anchor
    about_one = len(anchor.people) == 1 and not (
        anchor.everyone or anchor.informant or anchor.has_several_parts
    )
    in_doubt = answer.abstained or answer.confidence < SURE_ABOVE or anchor.historical
    if not (about_one and found.was_read and in_doubt and phrasing.ABOUT_VIEW.search(anchor.question)):
        return None
    survey = replace(
        anchor, question=f"What does everyone think about {anchor.topic}?", everyone=True, people=()
    )
    return survey if len(found.by_person()) >= FEWEST_SPEAKERS else None


def in_light_of(surveyed: Answer, answer: Answer, found: Separated) -> Answer:
    """A topic that nobody discussed is refused, and a clear row replaces a refusal or older words."""
    if surveyed.abstained:
        return answer if answer.confidence >= SURE_ABOVE else answer.refused()
    row = next((one for one in surveyed.rows if one.person == answer.anchor.people[0] and one.own), None)
    if row is None or row.confidence < CLEAR_VIEW_ABOVE:
        return answer
    if any(one.message.order >= row.own[0].message.order for one in answer.statements()):
        return answer
    likely = {one.message.id for one in found.candidates if one.relevance >= EVIDENCE_ABOVE}
    if likely.isdisjoint(one.message.id for one in (*row.own, *row.replaced)):
        return answer
    cited = {id_ for statement in row.statements for id_ in statement.from_ids}
    theirs = [message for message in surveyed.evidence if message.id in cited]
    evidence = {one.id: one for one in (*theirs, *answer.evidence, *surveyed.evidence)}
    return replace(surveyed, anchor=answer.anchor, rows=[row], evidence=list(evidence.values()))
