"""Rows that people have put right themselves. Their own word outranks whatever was inferred before it."""

from memory.audience import Audience
from memory.query.anchor import Anchor
from memory.query.answer import Row, Statement
from memory.query.separate import Separated
from memory.query.survey import MAY_BE_TOPICAL
from memory.store import Memory
from memory.types import CORRECTION, Message


def put_right(
    memory: Memory, audience: Audience, anchor: Anchor, found: Separated, rows: dict[int | None, Row]
) -> None:
    """A correction's thread is a message on the matter, and it replies to the one that was disowned."""
    shown = {one.message.id for row in rows.values() for one in row.statements}
    on_matter = shown | {one.message.id for one in found.candidates if one.topical >= MAY_BE_TOPICAL}
    stated = memory.messages.stated_views(audience.whole)
    known = memory.messages.get(audience, {id_ for one in stated for id_ in (one.id, one.thread) if id_})
    end = anchor.period.end if anchor.period and anchor.period.strict else None
    for one in stated:
        # The disowned message may truly be their view of some other matter.
        is_meant = (
            one.thread in on_matter if anchor.everyone and one.thread in known else one.reply_to in shown
        )
        is_asked = anchor.everyone or any(person.id == one.person for person in anchor.people)
        if not (is_meant and is_asked) or (end is not None and one.ts >= end):
            continue
        [person] = memory.roster.get([one.person])
        row = rows.setdefault(one.person, Row(person.name, person))
        row.own, row.replaced = (
            [said for said in statements if said.message.order > one.order]
            for statements in (row.own, row.replaced)
        )
        if not row.own:
            row.stance, row.confidence = None, 1.0
            if one.id in known:  # Otherwise it is held back as sensitive, and the row stays empty.
                row.own = [statement := _as_it_stands(memory, audience, known[one.id])]
                found.messages[statement.message.id] = statement.message


def _as_it_stands(memory: Memory, audience: Audience, message: Message) -> Statement:
    """Its record may have been corrected again since."""
    heads = [chain[-1] for chain in memory.records.claimed_in(audience, [message.seq])]
    record = next((head for head in heads if head.model == CORRECTION), None)
    if record:
        message = memory.messages.get(audience, record.from_ids).get(record.from_ids[0], message)
    return Statement(message.text, message, (message.id,), record, quoted=True)
