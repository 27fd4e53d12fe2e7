"""Step 3, Resolve: what holds now, what it replaced, and what is only hearsay."""

from dataclasses import replace
from itertools import islice

from memory.audience import Audience
from memory.discussions.labels import Annotator
from memory.language.speech import negates
from memory.query.anchor import Anchor
from memory.query.answer import Answer, Row, Statement
from memory.query.findings import add_findings
from memory.query.rows import Rows
from memory.query.separate import Separated
from memory.query.stated_views import put_right
from memory.query.survey import add_survey, asked_about, reactions_in
from memory.store import Memory
from memory.types import Message, Purpose

RESPONDS_WITHIN = 2 * 86_400
MOST_NEAREST = 3
NEAR_ENOUGH = 0.45  # A match in meaning and words.


def resolve(
    memory: Memory, audience: Audience, anchor: Anchor, found: Separated, annotator: Annotator
) -> Answer:
    rows = Rows(memory, audience, anchor, found)
    answer = Answer(anchor, confidence=found.answerable, withheld=found.withheld)
    if anchor.everyone:
        answer.taken_as = add_survey(memory, rows, anchor, found, annotator)
        answer.reactions = reactions_in(memory, audience, found)
        voted = {one.id for each in answer.reactions for who in each.people.values() for one in who}
        rows.add_silent([one for one in asked_about(memory, audience, anchor) if one.id not in voted])
    else:
        answer.direct, answer.overtaken = add_findings(rows, anchor, found)
        answer.is_unsure = found.was_read and not answer.direct
    for row in [row for row in rows.by_owner.values() if not row.is_empty]:
        if row.hearsay:
            _add_response(rows, row, anchor, found)
        for statements in (row.replaced, row.hearsay):
            statements.sort(key=lambda statement: statement.message.order, reverse=True)
    if anchor.everyone or anchor.view:
        put_right(memory, audience, anchor, found, rows.by_owner)
    answer.rows = list(rows.by_owner.values())
    answer.nearest = _nearest(rows, found)
    return answer


def _nearest(rows: Rows, found: Separated) -> list[Statement]:
    near = [one for one in found.candidates if one.match >= NEAR_ENOUGH and not one.is_sensitive]
    near.sort(key=lambda one: -one.match - one.view)
    quotes = (rows.quote(one) for one in near if one.message.purpose is Purpose.CHAT)
    return [replace(one, from_ids=one.from_ids[:1]) for one in islice(filter(None, quotes), MOST_NEAREST)]


def _add_response(rows: Rows, row: Row, anchor: Anchor, found: Separated) -> None:
    """What someone answered to hearsay about them is shown, however little it says of the topic."""
    responses = [
        one
        for one in found.candidates
        if row.person
        and one.message.person == row.person.id
        and _responds(one.message, row.hearsay[0].message)
    ]
    response = min(responses, key=lambda one: one.message.order, default=None)
    if response is None or any(statement.message == response.message for statement in row.statements):
        return
    shown, row.own = row.own, []
    rows.add(response, [chain for record, chain in response.claims if not record.hearsay and record.owner], 0)
    row.own = list(dict.fromkeys(shown + row.own if anchor.everyone else row.own + shown))


def _responds(message: Message, hearsay: Message) -> bool:
    if message.channel != hearsay.channel or not 0 < message.ts - hearsay.ts <= RESPONDS_WITHIN:
        return False
    beside_it = message.thread in (hearsay.thread, hearsay.id)
    return message.reply_to == hearsay.id or (beside_it and negates(message.text))
