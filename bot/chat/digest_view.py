"""A digest as lines, each with the messages behind it."""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import tzinfo
from itertools import groupby

from bot.chat.view import View
from memory.digest.items import Digest, Item, Role, Section
from memory.digest.notes import Note
from memory.language.dates import short_date
from memory.language.speech import own_words
from memory.language.text import shorten
from memory.query.answer import Line, Span, Statement, Style
from memory.query.compose import OPENER_QUOTE, Composer
from memory.reports.task_lines import TaskLines

MOST_POSTED = 20
HEADINGS = {
    Section.DECISION: "Decisions",
    Section.COMMITMENT: "Tasks",
    Section.CHANGE_OF_MIND: "Changed their mind",
    Section.DISPUTE: "Still disputed",
    Section.HEARSAY: "Said about you",
}
NOTHING_HAPPENED = "I found no decision, task, change of mind or new dispute since {}."


class DigestWording:
    def __init__(self, digest: Digest, zone: tzinfo, here: str | None = None) -> None:
        self._digest, self._here, self._composer = digest, here, Composer(zone)
        self._tasks = TaskLines(zone, time.time())
        self.since = short_date(digest.since, zone, time.time())

    def whole(self, title: str, first: Collection[Item] = ()) -> View:
        """Every item. Those that concern the reader go `first`."""
        items, chosen = self._digest.items, set(first)
        lines = self._sections([item for item in items if item in chosen], "For you: ")
        lines += self._sections([item for item in items if item not in chosen])
        return self._view(lines or [Line.of(NOTHING_HAPPENED.format(self.since))], title)

    def fitted(self, title: str, fits: Callable[[View], bool]) -> View:
        """As many items as one message holds. The sections take turns, so that none crowds out the rest."""
        items = self._digest.items
        sections = [list(group) for _, group in groupby(items, lambda item: item.section)]
        turn = {item: at for section in sections for at, item in enumerate(section)}
        kept: list[Item] = []
        for item in sorted(items, key=lambda item: (not item.fresh, turn[item]))[:MOST_POSTED]:
            if fits(self._shortened([*kept, item], title)):
                kept.append(item)
        return self._shortened(kept, title)

    def line(self, item: Item) -> Line:
        if item.task:
            line = self._tasks.line(item.task)
            spans = [Span(f"{line.label}:"), *line.spans]
        else:
            spans = [self._span(item, role, note) for role, note in item.parts]
        if Role.OTHER_SIDE in (roles := [role for role, _ in item.parts]):
            spans.insert(roles.index(Role.OTHER_SIDE), Span("versus"))
        if item.opener and all(note.message != item.opener.message for note in item.notes):
            opener = item.opener.message
            quote = shorten(own_words(opener.text), OPENER_QUOTE)
            spans.insert(0, Span(f"On {opener.speaker}'s “{quote}”", (opener.id,)))
        if item.newest.channel != self._here:
            spans.append(Span(f"in #{item.newest.channel_name}"))
        return Line(tuple(spans))

    def _span(self, item: Item, role: Role, note: Note) -> Span:
        record, text = note.record, note.content
        cited = record.from_ids if record else (note.message.id,)
        # What a quote answers need be shown only once.
        if note.quote and (item.opener or (item.parts[0][1] is not note and _answers_same(note, item))):
            text, cited = f"“{note.quote}”", cited[:1]
        owner = "" if note.owner is None else record.owner_name if record else note.message.speaker
        if record and record.hearsay:
            named = "" if note.quote or text.startswith(owner) else f"{owner} "
            lead_in = f"Hearsay about {owner}: {record.source_name} says {named}"
        elif item.section is Section.CHANGE_OF_MIND:
            lead_in = {Role.BEFORE: f"{owner}, before: ", Role.NOW: "Now: "}.get(role, "Latest: ")
        elif role is Role.BEFORE:
            lead_in = "Before: "
        else:
            lead_in = f"{owner}: " if owner else ""
        return self._composer.span(Statement(text, note.message, cited, record), lead_in)

    def _sections(self, items: Sequence[Item], prefix: str = "") -> list[Line]:
        lines = []
        for section, group in groupby(items, lambda item: item.section):
            heading = prefix + HEADINGS[section].lower() if prefix else HEADINGS[section]
            lines.append(Line((), heading, Style.HEADING))
            lines += [replace(self.line(item), style=Style.BULLET) for item in group]
        return lines

    def _shortened(self, kept: Collection[Item], title: str) -> View:
        items = self._digest.items
        lines = self._sections([item for item in items if item in kept])
        if left_out := len(items) - len(kept):
            lines.append(
                Line.of(f"{left_out:,} more did not fit. /sayso catchup lists them all.", style=Style.ASIDE)
            )
        return self._view(lines, title)

    def _view(self, lines: list[Line], title: str) -> View:
        if waiting := self._digest.waiting:
            count = "1 message" if waiting == 1 else f"{waiting:,} messages"
            lines = [
                *lines,
                Line.of(f"This leaves out {count} that I have yet to take notes on.", style=Style.ASIDE),
            ]
        owners = frozenset(item.task.account for item in self._digest.items if item.task)
        return replace(View.citing(lines, self._digest.sources, title), about=owners)


def _answers_same(note: Note, item: Item) -> bool:
    first = item.notes[0]
    return first.quote is not None and set(note.context) <= {first.message, *first.context}
