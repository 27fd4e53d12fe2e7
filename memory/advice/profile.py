"""The profile for one question: what those concerned need, prefer and have lately said about it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, tzinfo
from itertools import groupby

from memory.advice import cues
from memory.advice.bearing import SAME_MATTER, called_for, closeness
from memory.advice.clauses import discreetly
from memory.advice.facets import Facet
from memory.advice.gathering import gather, said_since
from memory.advice.judgement import ADVICE, Judge
from memory.advice.needs import FAINT, Need, NeedReader
from memory.advice.requests import Request
from memory.advice.supersession import replaced_in_records, replaces
from memory.audience import Audience
from memory.chat.screening import Sensitivity
from memory.language.dates import Days, day_of, days_asked_about, days_meant
from memory.language.text import shorten, stems
from memory.query.answer import Force, Statement
from memory.store import Memory
from memory.types import Person

LATELY_DAYS = 14
MOST_PREFERENCES = 3  # Of one person's. Their hard constraints are never cut.
LONGEST_QUOTE = 240


class Profiler:
    def __init__(
        self,
        memory: Memory,
        audience: Audience,
        request: Request,
        judge: Judge,
        now: float,
        zone: tzinfo,
    ) -> None:
        self._memory, self._audience, self._request = memory, audience, request
        self._reader = NeedReader(memory, judge)
        self._skimmer = judge.skimmer(memory.embedder.name)
        self._today, self._zone = day_of(now, zone), zone
        self._asked_about = days_asked_about(request.question, self._today) or Days(self._today, date.max)

    def profile(self, people: Sequence[Person], *, by_name: bool) -> dict[int, list[Statement]]:
        """Each person's statements, the firmest first."""
        request = self._request
        found = gather(self._memory, self._audience, people, request.searched, request.vector, self._skimmer)
        needs, profile = self._reader.read(found), {}
        beside = self._memory.messages.neighbours(self._audience, {need.message.seq for need in needs})
        called = called_for(request, needs, {seq: one[0] for seq, one in beside.items()}, by_name=by_name)
        called += [need for need in needs if need not in called and self._is_a_recent_wish(need)]
        for person in people:
            theirs = [need for need in needs if need.message.person == person.id]
            current = self._current(person, [need for need in called if need in theirs], theirs)
            profile[person.id] = self._statements(current)
        return profile

    def _is_their_own(self, need: Need) -> bool:
        """In a message that is held back, the need may be the very remark on someone else."""
        screening = self._memory.screening
        if screening.shown(self._audience, [need.message]):
            return True
        return screening.read([replace(need.message, text=need.text)]) != [Sensitivity.OF_OTHERS]

    def _is_a_recent_wish(self, need: Need) -> bool:
        """The working memory: a wish on this very topic."""
        request, text = self._request, need.text
        return bool(
            request.kind == ADVICE
            and not need.facets
            and cues.SELF.search(text)
            and cues.SOFT.search(text)
            and (self._today - self._said_on(need)).days <= LATELY_DAYS
            and closeness(request, need) >= SAME_MATTER
            and any(need.probabilities[facet] >= FAINT for facet in request.facets)
        )

    def _current(self, person: Person, called: Sequence[Need], theirs: Sequence[Need]) -> list[Need]:
        """Without what has run out, has been replaced or is held back."""
        usable = (need for need in called if self._is_their_own(need) and self._is_in_date(need))
        later = {need: self._replacements(person, need, theirs) for need in usable}
        ended = [need for need, by in later.items() if by is not None]
        current = [need for need in later if not any(_goes_with(need, one) for one in ended)]
        # "I have a car now" bears on whatever the last train did.
        heirs = [one for by in later.values() for one in by or () if one.facets and one not in called]
        return current + (self._current(person, list(dict.fromkeys(heirs)), theirs) if heirs else [])

    def _statements(self, called: Sequence[Need]) -> list[Statement]:
        newest_first = sorted(called, key=lambda need: need.message.order, reverse=True)
        stated = [
            self._statement(list(one)) for _, one in groupby(newest_first, lambda need: need.message.id)
        ]
        stated = [
            one for at, one in enumerate(stated) if not any(_repeats(one, newer) for newer in stated[:at])
        ]
        return [
            one
            for force, most in ((Force.HARD, None), (Force.SOFT, MOST_PREFERENCES), (Force.RECENT, None))
            for one in [one for one in stated if one.force is force][:most]
        ]

    def _statement(self, needs: Sequence[Need]) -> Statement:
        """One message's needs."""
        first, quotes = needs[0], []
        for reading, theirs in groupby(needs, lambda need: need.reading):
            clauses = sorted({one for need in theirs for one in need.clauses}, key=lambda one: one.start)
            quotes.append(discreetly(clauses, reading))
        text = shorten(" … ".join(quotes), LONGEST_QUOTE)
        if all(self._days(one) or self._is_a_recent_wish(one) for one in needs):
            force = Force.RECENT
        else:
            force = Force.SOFT if all(cues.is_soft(one.text) for one in needs) else Force.HARD
        # Whatever shows or words the reply gets this much of the message, and no more.
        excerpt = replace(first.message, text=text, whole="")
        return Statement(text, excerpt, (excerpt.id,), first.record, not first.record, force)

    def _said_on(self, need: Need) -> date:
        return day_of(need.message.ts, self._zone)

    def _days(self, need: Need) -> Days | None:
        if not need.is_about_time and (Facet.GIFTS in need.facets or cues.LIFELONG.search(need.text)):
            return None
        said_on = self._said_on(need)
        days = days_meant(need.text, said_on, of_timing=need.is_about_time)
        # "Sprained my wrist on Monday, in a sling for a month. No lifting for me."
        return days or (None if need.is_about_time else days_meant(need.passage, said_on, of_timing=False))

    def _is_in_date(self, need: Need) -> bool:
        days = self._days(need)
        return days is None or (days.last >= self._today and days.overlaps(self._asked_about))

    def _replacements(self, person: Person, need: Need, theirs: Sequence[Need]) -> list[Need] | None:
        """None if it still stands. A correction can end it with nothing in its place."""
        since = said_since(self._memory, self._audience, person, need.message, need.vector, self._skimmer)
        later = [
            one
            for one in dict.fromkeys((*self._reader.read(since), *theirs))
            if one.message.order > need.message.order
        ]
        # "I can do this Friday after all" leaves the other Fridays as they were.
        lasting = [one for one in later if self._days(need) or not (one.is_about_time and self._days(one))]
        newer = [one for one in lasting if replaces(one, need, theirs)]
        return newer if newer or replaced_in_records(need, later) else None


def _goes_with(need: Need, ended: Need) -> bool:
    """What is left of a message that was taken back stands only if it is a need of another kind."""
    shift = {Facet.TIME, Facet.WORK}  # An offer of hours is one of work too.
    kinds = ended.facets | shift if ended.facets & shift else ended.facets
    return need is ended or (need.message == ended.message and need.facets <= kinds)


def _repeats(statement: Statement, newer: Statement) -> bool:
    return statement.force is newer.force and stems(statement.text) == stems(newer.text)
