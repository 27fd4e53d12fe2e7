"""Step 4, Compose: an answer as lines, each with the messages behind it."""

import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import tzinfo

from memory.language.dates import day_of, short_date
from memory.language.speech import negates, own_words
from memory.language.text import shorten, stems
from memory.query.answer import Answer, Line, Reactions, Row, Span, Statement, Style
from memory.query.fixed_words import ENGLISH, NOTHING_TO_GO_ON, UNSURE, phrases_in
from memory.types import Kind, Message, Purpose

MOST_ROWS = 12  # With more people than this, only the first few of each side are quoted.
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
            return [Line.of(answer.notice), *self._nearest(answer)]
        if answer.report:
            return answer.report
        lines = [Line(tuple(answer.lead), style=Style.LEAD)] if answer.lead else []
        if answer.is_advice:
            return lines + self._profile(answer.rows)
        filled = [row for row in answer.rows if not row.is_empty]
        lines += self._survey(answer, filled) if answer.anchor.everyone else self._findings(answer, filled)
        lines += map(self._reactions, answer.reactions)
        if silent := sorted(row.name for row in answer.rows if row.is_empty):
            lines.append(Line.of(self._words.nothing_from.format(self._listed(silent)), style=Style.ASIDE))
        return lines

    def lead(self, answer: Answer) -> str:
        """The direct answer that opens the reply, without what only supports it."""
        if answer.lead:
            return " ".join(span.text for span in answer.lead)
        leads = [line for line in self.lines(answer) if line.style is Style.LEAD]
        first = next((row for row in answer.rows if not row.is_empty), None)
        if first and not (answer.report or answer.anchor.everyone or first.hearsay or self._history(answer)):
            leads = [replace(line, spans=line.spans[:1]) for line in leads]
        return " ".join(map(_text_of, leads))

    def _findings(self, answer: Answer, rows: Sequence[Row]) -> list[Line]:
        if first := self._history(answer):
            rest, leads = [replace(row, own=[], replaced=[]) for row in rows if row.hearsay], True
        elif rows:
            first, rest = self._first_line(answer, rows[0]), list(rows[1:])
            leads = bool(answer.direct or answer.anchor.view) and not answer.lead
        else:
            return []
        style = Style.LEAD if leads else Style.BULLET if rest or answer.lead else Style.PLAIN
        doubt = [Line.of(UNSURE, style=Style.ASIDE)] * (answer.is_unsure and not (leads or answer.lead))
        return [*doubt, replace(first, style=style), *map(self.line, rest), *self._taken_as(answer)]

    def _survey(self, answer: Answer, rows: Sequence[Row]) -> list[Line]:
        """It opens with the standing decision and the tally, where there are any."""
        words, people = self._words, [row for row in rows if row.person]
        team = [self.line(row) for row in rows if not row.person]
        decided = next((line for line in team if line.label == words.decided), None)
        lead = Line(tuple(self._tally(answer, people)), words.tally, Style.LEAD)
        if decided:
            said = [replace(one, text=one.text.replace(f"“{words.decided}: ", "“")) for one in decided.spans]
            lead = Line((*said, *(Span(f"· {one.text}") for one in lead.spans)), words.decided, Style.LEAD)
        lines = [*([lead] if lead.spans else []), *self._taken_as(answer)]
        lines += [line for line in team if line is not decided]
        if answer.tally or len(people) > MOST_ROWS:
            return lines + self._by_stance(answer, people)
        return lines + [self.line(row, asked_for_view=True) for row in people]

    def _tally(self, answer: Answer, people: Sequence[Row]) -> list[Span]:
        if sum(answer.tally.values()) < 2:
            return []
        counts = [self._counted(side, count) for side, count in answer.tally.items()]
        if others := sum(bool(row.own) and not row.stance for row in people):
            english = f"{others:,} with {'another view' if others == 1 else 'other views'}"
            counts.append(english if self._words is ENGLISH else f"{self._words.other_views} {others:,}")
        return [Span(f"{', '.join(counts)}.")]

    def _counted(self, side: str, count: int) -> str:
        if self._words is not ENGLISH:
            return f"{side} {count:,}"
        is_fixed = side in (ENGLISH.for_, ENGLISH.against) or side.startswith(ENGLISH.with_.format(""))
        return f"{count:,} {side[0].lower()}{side[1:]}" if is_fixed else f"{count:,} for {side}"

    def _taken_as(self, answer: Answer) -> list[Line]:
        if (opener := answer.taken_as) is None:
            return []
        quote = shorten(own_words(opener.text), OPENER_QUOTE)
        text = self._words.taken_as.format(name=opener.speaker, quote=quote)
        return [Line((Span(text, (opener.id,)),), style=Style.ASIDE)]

    def _first_line(self, answer: Answer, row: Row) -> Line:
        words, line = self._words, self.line(row)
        spans = [
            *line.spans,
            *(self.span(old, f"{words.before}: ", of_team=True) for old in answer.overtaken),
        ]
        if row.person and not row.own:
            spans.append(Span(words.unconfirmed.format(row.name)))
        if answer.verdict is None or answer.lead:
            return Line(tuple(spans), line.label)
        verdict = "Yes." if answer.verdict else "No."  # Only English gets one.
        return Line((replace(spans[0], text=f"{verdict} {line.label}: {spans[0].text}"), *spans[1:]))

    def _history(self, answer: Answer) -> Line | None:
        """Everything said at first hand, in order, where the question asks how things went."""
        told = {one.message.id: (row, one) for row in answer.rows for one in (*row.own, *row.replaced)}
        if not answer.anchor.historical or answer.anchor.everyone or answer.anchor.view or len(told) < 2:
            return None
        spans: list[Span] = []
        for row, statement in sorted(told.values(), key=lambda pair: pair[1].message.order):
            whose = f", {row.name}" if row.person else ""
            spans.append(self.span(statement, f"{self._words.then if spans else self._words.first}{whose}: "))
        return Line(tuple(spans))

    def _nearest(self, answer: Answer) -> list[Line]:
        quotes = [Line((self.span(one, of_team=True),), style=Style.BULLET) for one in answer.nearest]
        return [Line((), self._words.nearest, Style.HEADING), *quotes] if quotes else []

    def line(self, row: Row, *, asked_for_view: bool = False) -> Line:
        spans, words = [], self._words
        for statement in row.own:
            heading = statement.force or ("" if statement is row.own[0] else words.also)
            spans.append(self.span(statement, heading and f"{heading}: ", of_team=not row.person))
            spans += [
                self.span(old, f"{words.before}: ")
                for old in row.replaced
                if _successor(old, row) is statement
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
        return Line(tuple(spans), self._label(row), Style.BULLET)

    def span(self, statement: Statement, lead_in: str = "", *, of_team: bool = False) -> Span:
        message, record = statement.message, statement.record
        text = f"“{statement.text}”" if statement.quoted else statement.text
        if statement.passed_on:
            text = f"{self._words.passed_on}: {text}"
        if (
            not statement.has_quote
            and len(said := own_words(message.text)) <= SHORT_QUOTE
            and len(said) < len(text)
        ):
            text += f": “{said}”"
        when = self._date(message.ts)
        if message.purpose is Purpose.CORRECTION:
            when = f"{self._words.corrected_by.format(message.speaker)}, {when}"
        elif of_team or (record and record.owner is None):
            when = f"{message.speaker}, {when}"
        return Span(f"{lead_in}{text} ({when})", statement.from_ids, self._words.context)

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
        if record is None or (record.kind is Kind.DECISION and row.own[0].may_decide):
            return self._words.decided
        return self._words.team_rule if record.kind is Kind.NORM else self._words.team

    def _date(self, ts: float) -> str:
        if self._words is ENGLISH:
            return short_date(ts, self._zone, self._now)
        return day_of(ts, self._zone).isoformat()

    def _by_stance(self, answer: Answer, rows: Sequence[Row]) -> list[Line]:
        words = self._words
        groups: dict[str, list[Row]] = {side: [] for side in answer.tally}
        lines = []
        for row in sorted(rows, key=lambda row: not row.own):
            unsided = words.other_views if row.own else words.hearsay
            groups.setdefault(row.stance or unsided, []).append(row)
        most = MOST_ROWS if len(rows) <= MOST_ROWS else SHOWN_PER_STANCE
        for stance, members in groups.items():
            lines.append(Line((), f"{stance} ({len(members):,})", Style.HEADING))
            shown, rest = members[:most], members[most:]
            lines += [self.line(row, asked_for_view=True) for row in shown]
            named = [
                Span(self._label(row), row.own[0].from_ids[:1]) for row in rest[:NAMED_PER_STANCE] if row.own
            ]
            more = [Span(words.more.format(len(rest) - len(named)))] if len(rest) > len(named) else []
            if rest:
                also = [Span(f"{words.also}:")] if named else []
                lines.append(Line((*also, *named, *more), style=Style.BULLET))
        return lines

    def _reactions(self, reactions: Reactions) -> Line:
        message = reactions.message
        counts = "; ".join(
            f"{choice} {len(people):,}"
            + (f" ({', '.join(one.name for one in people)})" if len(people) <= MOST_NAMES else "")
            for choice, people in reactions.people.items()
        )
        quote = shorten(own_words(message.text), SHORT_QUOTE)
        return Line((Span(f"“{quote}” ({message.speaker}): {counts}", (message.id,)),), self._words.reactions)

    def _listed(self, names: Sequence[str]) -> str:
        if len(names) > MOST_NAMES:
            return self._words.others.format(f"{len(names):,}")
        return f" {self._words.or_} ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _text_of(line: Line) -> str:
    return " ".join([*([f"{line.label}:"] if line.label else []), *(span.text for span in line.spans)])


def _successor(old: Statement, row: Row) -> Statement:
    """The statement that took its place: its chain's head, or else the person's current one."""
    heads = (one for one in row.own if one.record and old.record and one.record.chain == old.record.chain)
    return next(heads, row.own[0])


def _disputes(own: Message, hearsay: Message) -> bool:
    related = own.order > hearsay.order or not stems(own.text).isdisjoint(stems(hearsay.text))
    return related and negates(own.text) != negates(hearsay.text)
