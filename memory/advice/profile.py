"""The profile for one question: what those concerned need, prefer and have lately said about it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, tzinfo

from memory.advice import cues
from memory.advice.classifier import ADVICE, Classifier
from memory.advice.clauses import discreetly
from memory.advice.currency import replaced_in_records, replaces
from memory.advice.facets import Facet
from memory.advice.gathering import gather, said_since
from memory.advice.lasting import Days, days_asked_about, days_meant
from memory.advice.needs import Need, NeedReader
from memory.advice.requests import FAINT, SAME_MATTER, Called, Request
from memory.audience import Audience
from memory.dates import day_of
from memory.query.answer import Force, Statement
from memory.store import Memory
from memory.text import shorten, stems
from memory.types import Person

LATELY_DAYS = 14
BEARS = 0.15  # The odds at which a clause is quoted.
MOST_PREFERENCES = 3  # Of one person's. Their hard constraints are never cut.
LONGEST_QUOTE = 240


class Profiler:
    def __init__(
        self,
        memory: Memory,
        audience: Audience,
        request: Request,
        classifier: Classifier,
        now: float,
        zone: tzinfo,
    ) -> None:
        self._memory, self._audience, self._request, self._classifier = memory, audience, request, classifier
        self._reader = NeedReader(memory, classifier)
        self._today, self._zone = day_of(now, zone), zone
        self._asked_about = days_asked_about(request.question, self._today) or Days(self._today, date.max)

    def profile(self, people: Sequence[Person], *, by_name: bool) -> dict[int, list[Statement]]:
        """Each person's statements, the firmest first."""
        request = self._request
        found = gather(
            self._memory, self._audience, people, request.searched, request.vector, self._classifier
        )
        needs, profile = self._reader.read(found), {}
        called = request.calls_for(needs, by_name=by_name)
        called |= {need: facets for need in needs if (facets := self._wished_lately(need))}
        for person in people:
            theirs = [need for need in needs if need.message.person == person.id]
            current = self._current(person, {need: called[need] for need in theirs if need in called}, theirs)
            profile[person.id] = self._statements(current)
        return profile

    def _wished_lately(self, need: Need) -> set[Facet]:
        """The working memory: a wish on this very topic."""
        request, text = self._request, need.text
        wishes = cues.SELF.search(text) and cues.SOFT.search(text) and not cues.is_private(text)
        recent = (self._today - self._said_on(need)).days <= LATELY_DAYS
        if request.kind != ADVICE or need.facets or not (wishes and recent):
            return set()
        on_topic = request.closeness(need) >= SAME_MATTER
        return {facet for facet in request.facets if on_topic and need.odds[facet] >= FAINT}

    def _current(self, person: Person, called: Called, theirs: Sequence[Need]) -> Called:
        """Without what has run out or been replaced, and without any longer passage that repeats it."""
        in_date = [need for need in called if self._is_in_date(need)]
        replaced = {
            need: by for need in in_date if (by := self._replacements(person, need, theirs)) is not None
        }
        current = {
            need: called[need]
            for need in in_date
            if need not in replaced and not any(one.is_part_of(need) for one in replaced)
        }
        # "I have a car now" bears on whatever the last train did.
        heirs = {
            one: called[need]
            for need, by in replaced.items()
            for one in by
            if one.facets and one not in called
        }
        return current | (self._current(person, heirs, theirs) if heirs else {})

    def _statements(self, called: Called) -> list[Statement]:
        by_message: dict[str, Called] = {}
        for need in sorted(called, key=lambda need: need.message.order, reverse=True):
            if not any(one.is_part_of(need) for one in called):
                by_message.setdefault(need.message.id, {})[need] = called[need]
        stated = list(map(self._statement, by_message.values()))
        stated = [
            one for at, one in enumerate(stated) if not any(_repeats(one, newer) for newer in stated[:at])
        ]
        return [
            one
            for force, most in ((Force.HARD, None), (Force.SOFT, MOST_PREFERENCES), (Force.RECENT, None))
            for one in [one for one in stated if one.force is force][:most]
        ]

    def _statement(self, needs: Called) -> Statement:
        """One message's needs."""
        quotes = [self._quote(need, facets) for need, facets in needs.items()]
        text = shorten(
            re.sub(r"(?<=[?!]);", "", "; ".join(dict.fromkeys(filter(None, quotes)))), LONGEST_QUOTE
        )
        first = next(iter(needs))
        if all(self._days(one) or not one.facets for one in needs):
            force = Force.RECENT
        else:
            force = Force.SOFT if all(cues.is_soft(one.text) for one in needs) else Force.HARD
        # Whatever shows or words the reply gets this much of the message, and no more.
        shown = text or f"something about {min(needs[first])}, so ask them"
        excerpt = replace(first.message, text=shown)
        return Statement(shown, excerpt, (excerpt.id,), first.record, bool(text) and not first.record, force)

    def _quote(self, need: Need, facets: set[Facet]) -> str:
        def bearings(*texts: str) -> list[float]:
            return [max(odds[facet] for facet in facets) for _, odds in self._reader.weigh(texts)]

        odds = bearings(*(clause.text for clause in need.clauses))
        least = min(BEARS, max(odds) / 2)
        bearing = [clause for clause, one in zip(need.clauses, odds, strict=True) if one >= least]
        quote = discreetly(need.clauses, bearing, timing=Facet.TIME in facets)
        return quote if quote and bearings(quote)[0] >= least else ""

    def _said_on(self, need: Need) -> date:
        return day_of(need.message.ts, self._zone)

    def _days(self, need: Need) -> Days | None:
        if not need.is_about_time and (Facet.GIFTS in need.facets or cues.LIFELONG.search(need.text)):
            return None
        days = days_meant(need.text, self._said_on(need), of_timing=need.is_about_time)
        # "Sprained my wrist. No lifting for a week."
        wholes = [one for one in self._reader.read([need.said]) if need.is_part_of(one)]
        if days or need.is_about_time or not wholes or not need.facets & wholes[0].facets:
            return days
        return days_meant(wholes[0].text, self._said_on(need), of_timing=False)

    def _is_in_date(self, need: Need) -> bool:
        days = self._days(need)
        return days is None or (days.last >= self._today and days.overlaps(self._asked_about))

    def _replacements(self, person: Person, need: Need, theirs: Sequence[Need]) -> list[Need] | None:
        """None if it still stands. A correction can end it with nothing in its place."""
        since = said_since(self._memory, self._audience, person, need.message, need.vector, self._classifier)
        later = [
            one
            for one in dict.fromkeys((*self._reader.read(since), *theirs))
            if one.message.order > need.message.order
        ]
        # "I can do this Friday after all" leaves the other Fridays as they were.
        lasting = [one for one in later if self._days(need) or not (one.is_about_time and self._days(one))]
        newer = [one for one in lasting if replaces(one, need, theirs)]
        return newer if newer or replaced_in_records(need, later) else None


def _repeats(statement: Statement, newer: Statement) -> bool:
    return statement.force is newer.force and stems(statement.text) == stems(newer.text)
