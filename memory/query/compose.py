"""Step 4, Compose: an answer as lines, each with the messages behind it."""

import time
from collections.abc import Sequence
from datetime import tzinfo

from memory.language.dates import day_of, short_date
from memory.language.speech import negates, own_words
from memory.language.text import shorten, stems
from memory.query.answer import Answer, Line, Row, Span, Statement
from memory.query.camps import Camp, camp_of
from memory.query.fixed_words import ENGLISH, NOTHING_TO_GO_ON, phrases_in
from memory.types import CORRECTION, Kind, Message

MOST_ROWS = 12  # More people than this are grouped by stance.
MOST_NAMES = 8
SHOWN_PER_STANCE = 3
NAMED_PER_STANCE = 15
OPENER_QUOTE = 110
SHORT_QUOTE = 48  # A record of a message this short shows it too, since so much was inferred.


class Composer:
    def __init__(self, zone: tzinfo, language: str = "en") -> None:
        self._zone, self._now, self._words = zone, time.time(), phrases_in(language)

    def lines(self, answer: Answer) -> list[Line]:
        if answer.notice:
            return [Line.of(answer.notice)]
        lines = [Line(tuple(answer.lead))] if answer.lead else []
        if answer.is_advice:
            return lines + self._profile(answer.rows)
        if opener := answer.taken_as:  # Only the reader finds one, and it knows only English.
            quote = shorten(own_words(opener.text), OPENER_QUOTE)
            lines.append(Line((Span(f"I take this to be about {opener.speaker}'s “{quote}”", (opener.id,)),)))
        filled = [row for row in answer.rows if not row.is_empty]
        if len([row for row in filled if row.person]) <= MOST_ROWS:
            lines += [self.line(row, asked_for_view=answer.anchor.everyone) for row in filled]
        else:
            lines += [self.line(row) for row in filled if not row.person]
            lines += self._by_stance(answer, [row for row in filled if row.person])
        if silent := sorted(row.name for row in answer.rows if row.is_empty):
            lines.append(Line.of(self._words.nothing_from.format(self._listed(silent))))
        return lines

    def line(self, row: Row, *, asked_for_view: bool = False) -> Line:
        spans, words = [], self._words
        for statement in row.own:
            heading = statement.force or ("" if statement is row.own[0] else words.also)
            spans.append(self.span(statement, heading and f"{heading}: ", of_team=not row.person))
            chain = statement.record and statement.record.chain
            spans += [
                self.span(old, f"{words.before}: ")
                for old in row.replaced
                if old.record and old.record.chain == chain
            ]
        if asked_for_view and row.person and not row.own:
            spans.append(Span(words.no_own_view))
        for statement in row.hearsay:
            disputed = row.own and _disputes(row.own[0].message, statement.message)
            lead_in = words.conflicting_hearsay if disputed else words.hearsay
            spans.append(
                self.span(
                    statement,
                    f"{lead_in}: {words.says.format(statement.message.speaker)} "
                    + ("" if statement.has_quote or statement.text.startswith(row.name) else f"{row.name} "),
                )
            )
        for emoji, message in row.reactions:
            quote = shorten(own_words(message.text), SHORT_QUOTE)
            spans.append(
                Span(words.reacted.format(emoji=emoji, name=message.speaker, quote=quote), (message.id,))
            )
        return Line(tuple(spans), self._label(row))

    def span(self, statement: Statement, lead_in: str = "", *, of_team: bool = False) -> Span:
        message, record = statement.message, statement.record
        text = f"“{statement.text}”" if statement.quoted else statement.text
        if (
            not statement.has_quote
            and len(said := own_words(message.text)) <= SHORT_QUOTE
            and len(said) < len(text)
        ):
            text += f": “{said}”"
        when = self._date(message.ts)
        if record and record.model == CORRECTION:
            when = f"{self._words.corrected_by.format(message.speaker)}, {when}"
        elif of_team or (record and record.owner is None):
            when = f"{message.speaker}, {when}"
        return Span(f"{lead_in}{text} ({when})", statement.from_ids)

    def _profile(self, rows: Sequence[Row]) -> list[Line]:
        """Nobody is folded into a count, however large the team: one missed allergy is too many."""
        lines = [self.line(row) for row in rows if row.own]
        if unknown := sorted(row.name for row in rows if not row.own):
            lines.append(Line.of(NOTHING_TO_GO_ON.format(self._listed(unknown))))
        return lines

    def _label(self, row: Row) -> str:
        if row.person:
            return f"{row.name} ({self._words.has_left})" if row.person.left else row.name
        if not row.own:
            return self._words.team
        record = row.own[0].record  # Only a decision is quoted for the team without one.
        labels = {Kind.DECISION: self._words.decided, Kind.NORM: self._words.team_rule}
        return labels.get(record.kind, self._words.team) if record else self._words.decided

    def _date(self, ts: float) -> str:
        if self._words is ENGLISH:
            return short_date(ts, self._zone, self._now)
        return day_of(ts, self._zone).isoformat()

    def _by_stance(self, answer: Answer, rows: Sequence[Row]) -> list[Line]:
        words = self._words
        groups: dict[str, list[Row]] = {
            title: [] for title in (words.for_, words.against, words.other_views, words.indirect_only)
        }
        titles = {Camp.FOR: words.for_, Camp.AGAINST: words.against, None: words.other_views}
        for row in rows:
            groups[titles[camp_of(answer, row.own[0])] if row.own else words.indirect_only].append(row)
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
            more = [Span(words.more.format(len(rest) - len(named)))] if len(rest) > len(named) else []
            if rest:
                lines.append(Line((*([Span(f"{words.also}:")] if named else []), *named, *more)))
        return lines

    def _listed(self, names: Sequence[str]) -> str:
        if len(names) > MOST_NAMES:
            return self._words.others.format(f"{len(names):,}")
        return f" {self._words.or_} ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _disputes(own: Message, hearsay: Message) -> bool:
    related = own.order > hearsay.order or not stems(own.text).isdisjoint(stems(hearsay.text))
    return related and negates(own.text) != negates(hearsay.text)
