"""Commands that show what memory holds."""

from collections.abc import Sequence
from dataclasses import replace

from bot.chat.commands.call import Call
from bot.chat.commands.spec import PERSON, RECORD, TOPIC, Command
from bot.chat.view import Button, View
from bot.service.status import status_lines
from memory.errors import SaysoError
from memory.language.text import one_line, stems
from memory.privacy.declining import refusal_about
from memory.query.answer import NOTHING_FOUND, Line, Span, Statement, Style
from memory.records.chains import Chain
from memory.types import CORRECTION, REMEMBERED, Kind, Person, Record

ON_TOPIC = 0.35
MOST_LISTED = 500
RECORDS_ONLY = Line.of(
    "This lists records only. Your messages may still be stored, and can be quoted.", style=Style.ASIDE
)


def about(call: Call) -> View:
    return _about(call, call.person())


def me(call: Call) -> View:
    return _about(call, call.me)


def _about(call: Call, person: Person) -> View:
    is_me = person.id == call.me.id
    if person.opted_out:
        raise SaysoError(
            "You have opted out, so I hold nothing about you. /sayso optin starts again from now."
            if is_me
            else refusal_about([person])
        )
    if not is_me and not call.memory.policy.person_records:
        raise SaysoError("This team keeps no records about people. /sayso ask still finds what was said.")
    heads = _heads(call, call.discreet(call.memory.records.owned_by(call.audience, person.id)))
    who = "you" if is_me else person.name
    sections = {
        f"What {who} said": [head for head in heads if not head.hearsay],
        f"What others said about {who} (hearsay)": [head for head in heads if head.hearsay],
    }
    view = _listing(
        call, f"{person.name} (has left)" if person.left else person.name, sections, editable=is_me
    )
    return replace(view, lines=(*view.lines, RECORDS_ONLY)) if is_me and not heads else view


def decisions(call: Call) -> View:
    chains = call.memory.records.owned_by(call.audience, None)
    heads = _heads(call, [chain for chain in chains if any(record.kind is Kind.DECISION for record in chain)])
    return _listing(call, "Decisions", {"": heads}, editable=call.admin)


def history(call: Call) -> View:
    chain = call.chain()
    return _listing(call, f"History: {chain[-1].owner_name}", {"Now": chain[-1:], "Before": chain[-2::-1]})


def why(call: Call) -> View:
    chain = call.chain()
    record = next((one for one in chain if one.id in call.arguments["record"].lower()), chain[-1])
    view = _listing(call, "Why I hold this", {"": [record]})
    quotes = [
        Line(
            (call.composer.span(Statement(one_line(one.text), one, (one.id,), quoted=True)),),
            f"{one.speaker} in #{one.channel_name}",
        )
        for one in sorted(view.sources.values(), key=lambda one: one.order)
        if one.id == record.from_ids[0] or one.account == call.account or not one.sensitive
    ]
    written_by = (
        []
        if record.model in (CORRECTION, REMEMBERED)
        else [Line.of(f"Worded by {record.model}.", style=Style.ASIDE)]
    )
    return replace(view, lines=(*view.lines, *quotes, *written_by))


def show_status(call: Call) -> View:
    lines = [Line.of(text, label) for label, text in status_lines(call.engine, call.audience).items()]
    return View(tuple(lines), "In the channels that you can read")


def _heads(call: Call, chains: Sequence[Chain]) -> list[Record]:
    """Newest first, and only those on the topic if one was given."""
    if topic := call.text("topic"):
        query, wanted = call.memory.indexing.embed([topic])[0], stems(topic)
        vectors = call.memory.record_vectors.get(record.seq for chain in chains for record in chain)
        near = {seq for seq, vector in vectors.items() if vector @ query >= ON_TOPIC}
        chains = [
            chain
            for chain in chains
            if any(one.seq in near or (wanted and wanted <= stems(one.content)) for one in chain)
        ]
    return sorted((chain[-1] for chain in chains), key=lambda head: -head.ts)


def _listing(call: Call, title: str, sections: dict[str, list[Record]], *, editable: bool = False) -> View:
    shown = {heading: records[:MOST_LISTED] for heading, records in sections.items() if records}
    cited = {id_ for records in shown.values() for record in records for id_ in record.from_ids}
    sources, composer = call.memory.messages.get(call.audience, cited), call.composer
    lines: list[Line] = []
    buttons: dict[int, tuple[Button, ...]] = {}
    for heading, records in shown.items():
        lines += [Line((), heading, Style.HEADING)] if heading else []
        for record in records:
            statement = Statement(
                record.content,
                sources[record.from_ids[0]],
                record.from_ids,
                record,
                record.model == CORRECTION,
            )
            lead_in = f"{record.source_name} says {record.owner_name} " if record.hearsay else ""
            if editable and (record.owner is None or record.id in call.own_records):
                buttons[len(lines)] = (
                    call.button("Correct", "correct", asks="What is right?", record=record.id),
                    call.button("Remove", "remove", record=record.id),
                )
            lines.append(
                Line((composer.span(statement, lead_in), Span(f"· {record.id}")), style=Style.BULLET)
            )
        if older := len(sections[heading]) - len(records):
            lines.append(
                Line.of(
                    f"{older:,} older records are not listed. Add a topic to find them.", style=Style.ASIDE
                )
            )
    return replace(
        View.citing(lines or [Line.of(NOTHING_FOUND)], sources.values(), title), line_buttons=buttons
    )


COMMANDS = (
    Command("about", "What someone said, and what others said about them", about, (PERSON, TOPIC)),
    Command("me", "What I hold about you, with buttons to correct or remove it", me, (TOPIC,)),
    Command("decisions", "What the team has decided", decisions, (TOPIC,)),
    Command("history", "How a record changed over time", history, (RECORD,)),
    Command("why", "The messages behind a record", why, (RECORD,)),
    Command("status", "How much I remember, and how much is waiting", show_status),
)
