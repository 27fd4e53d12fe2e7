"""Step 4, Compose: an answer as lines, each with the messages behind it."""

import re
import time
from collections.abc import Sequence
from datetime import tzinfo

from memory.dates import short_date
from memory.query.answer import Answer, Line, Row, Span, Statement
from memory.speech import negates, own_words
from memory.text import shorten
from memory.types import CORRECTION, Kind

MOST_ROWS = 12  # More people than this are grouped by stance.
MOST_NAMES = 8
SHOWN_PER_STANCE = 3
NAMED_PER_STANCE = 15
SHORT_QUOTE = 48  # A record of a message this short shows it too, since so much was inferred.
_GROUP_LABELS = {Kind.DECISION: "Decided", Kind.NORM: "Team rule"}
_STANCES = {
    "Against": re.compile(
        r"(now |still )?(oppos|is against|dislikes|rejects|objects|disagrees|does not (want|like|support))"
        r"|“?(-1\b|(no|nope|nah)[.!]*(”|$)|(i'?m|i am) against)",
        re.I,
    ),
    "For": re.compile(
        r"(now |still )?(supports|is (for|in favou?r)|backs|likes)\b"
        r"|“?(\+1\b|(yes|yep|agreed)[.!]*(”|$)|(i'?m|i am) (all )?for)",
        re.I,
    ),
}


class Composer:
    def __init__(self, zone: tzinfo) -> None:
        self._zone, self._now = zone, time.time()

    def lines(self, answer: Answer) -> list[Line]:
        if answer.notice:
            return [Line.of(answer.notice)]
        lines = [Line(tuple(answer.lead))] if answer.lead else []
        filled = [row for row in answer.rows if not row.is_empty]
        if len([row for row in filled if row.person]) <= MOST_ROWS:
            lines += [self.line(row, asked_for_view=answer.anchor.everyone) for row in filled]
        else:
            lines += [self.line(row) for row in filled if not row.person]
            lines += self._by_stance([row for row in filled if row.person])
        if silent := sorted(row.name for row in answer.rows if row.is_empty):
            lines.append(Line.of(f"Nothing found from {_listed(silent)}."))
        return lines

    def line(self, row: Row, *, asked_for_view: bool = False) -> Line:
        spans = []
        for statement in row.own:
            spans.append(self.span(statement, "" if statement is row.own[0] else "Also: "))
            chain = statement.record and statement.record.chain
            spans += [
                self.span(old, "Before: ") for old in row.replaced if old.record and old.record.chain == chain
            ]
        if asked_for_view and row.person and not row.own:
            spans.append(Span("No view of their own found."))
        for statement in row.hearsay:
            disputed = row.own and negates(row.own[0].message.text) != negates(statement.message.text)
            lead_in = "Conflicting hearsay" if disputed else "Hearsay"
            spans.append(
                self.span(
                    statement,
                    f"{lead_in}: {statement.message.speaker} says "
                    + ("" if statement.has_quote else f"{row.name} "),
                )
            )
        for emoji, message in row.reactions:
            quote = shorten(own_words(message.text), SHORT_QUOTE)
            spans.append(Span(f"reacted {emoji} to {message.speaker}'s “{quote}”", (message.id,)))
        return Line(tuple(spans), self._label(row))

    def span(self, statement: Statement, lead_in: str = "") -> Span:
        message, record = statement.message, statement.record
        text = f"“{statement.text}”" if statement.quoted else statement.text
        if (
            not statement.has_quote
            and len(said := own_words(message.text)) <= SHORT_QUOTE
            and len(said) < len(text)
        ):
            text += f": “{said}”"
        when = short_date(message.ts, self._zone, self._now)
        if record and record.model == CORRECTION:
            when = f"corrected by {message.speaker}, {when}"
        elif record and record.owner is None:
            when = f"{message.speaker}, {when}"
        return Span(f"{lead_in}{text} ({when})", statement.from_ids)

    def _label(self, row: Row) -> str:
        if row.person:
            return f"{row.name} (has left)" if row.person.left else row.name
        record = row.own[0].record if row.own else None
        return _GROUP_LABELS.get(record.kind, "Team") if record else "Team"

    def _by_stance(self, rows: Sequence[Row]) -> list[Line]:
        groups: dict[str, list[Row]] = {
            "For": [],
            "Against": [],
            "Other views": [],
            "Reactions or hearsay only": [],
        }
        for row in rows:
            stances = (name for name, opening in _STANCES.items() if opening.match(row.own[0].text))
            groups[next(stances, "Other views") if row.own else "Reactions or hearsay only"].append(row)
        lines = []
        for stance, members in groups.items():
            if not members:
                continue
            lines.append(Line((), f"{stance} ({len(members)})"))
            shown, rest = members[:SHOWN_PER_STANCE], members[SHOWN_PER_STANCE:]
            lines += [
                Line((self.span(row.own[0]),), self._label(row)) if row.own else self.line(row)
                for row in shown
            ]
            named = [
                Span(self._label(row), row.own[0].from_ids[:1]) for row in rest[:NAMED_PER_STANCE] if row.own
            ]
            more = [Span(f"and {len(rest) - len(named)} more")] if len(rest) > len(named) else []
            if rest:
                lines.append(Line((*([Span("Also:")] if named else []), *named, *more)))
        return lines


def _listed(names: Sequence[str]) -> str:
    if len(names) > MOST_NAMES:
        return f"{len(names):,} others"
    return " or ".join(filter(None, (", ".join(names[:-1]), names[-1])))
