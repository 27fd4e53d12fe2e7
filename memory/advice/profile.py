"""The profile for one question: what those concerned need, prefer and have lately said about it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, tzinfo

from memory.advice import cues
from memory.advice.classifier import Classifier
from memory.advice.clauses import discreetly
from memory.advice.currency import replaced_in_records, replaces, telling_words
from memory.advice.facets import Facet, facets_named
from memory.advice.gathering import gather, said_since
from memory.advice.lasting import Days, days_asked_about, days_meant
from memory.advice.needs import Need, NeedReader
from memory.audience import Audience
from memory.dates import day_of
from memory.query.answer import Force, Statement
from memory.store import Memory
from memory.text import shorten, stems
from memory.types import Person, Vectors

CLOSE = 0.3  # Cosine to the question, for a facet that the plan may or may not call for.
ON_TOPIC = 0.45  # The same, for something said lately that is no standing need.
LATELY_DAYS = 14
MOST_PREFERENCES = 3  # Of one person's. Their hard constraints are never cut.
LONGEST_QUOTE = 240
_WIDE = frozenset({Facet.WORK})  # Too wide for all of it to bear on one question.


@dataclass(frozen=True)
class Request:
    question: str
    topic: str
    vector: Vectors  # Of the topic.
    facets: set[Facet]
    possible: set[Facet]
    today: date
    zone: tzinfo


class Profiler:
    def __init__(self, memory: Memory, audience: Audience, request: Request, classifier: Classifier) -> None:
        self._memory, self._audience, self._request, self._classifier = memory, audience, request, classifier
        self._reader = NeedReader(memory, classifier)
        self._asked_about = days_asked_about(request.question, request.today) or Days(request.today, date.max)

    def profile(self, people: Sequence[Person]) -> dict[int, list[Statement]]:
        """Each person's statements, the firmest first."""
        request = self._request
        found = gather(self._memory, self._audience, people, request.facets, request.vector, self._classifier)
        needs = [need for need in self._reader.read(found) if self._called_for(need)]
        return {
            person.id: self._statements(person, [need for need in needs if need.message.person == person.id])
            for person in people
        }

    def _called_for(self, need: Need) -> set[Facet]:
        """The facets under which a sentence bears on the question."""
        request, close = self._request, float(need.vector @ self._request.vector)
        if not need.is_a_need:
            return request.facets & facets_named(need.text) if self._is_working_memory(need, close) else set()
        if any(clause.of_kin for clause in need.clauses) and not cues.SELF.search(need.text):
            return need.facets & request.facets & {Facet.TIME}  # A child's allergy is not the parent's.
        busy = need.facets & request.facets if self._days(need) else set()
        sure = (need.facets & request.facets) - _WIDE | busy
        if request.facets and request.facets != {Facet.TIME} and _shares_a_word(need, request):
            return sure | (need.facets - {Facet.TIME})  # "Would a cat cafe do?"
        if close >= CLOSE or _shares_a_word(need, request):
            return sure | (need.facets & {*request.facets, *request.possible})
        return sure

    def _is_working_memory(self, need: Need, close: float) -> bool:
        text = need.text
        wishes = cues.SELF.search(text) and (cues.SOFT.search(text) or cues.FIRM.search(text))
        recent = (self._request.today - self._said_on(need)).days <= LATELY_DAYS
        return bool(recent and wishes and close >= ON_TOPIC and not cues.is_private(text))

    def _statements(self, person: Person, needs: list[Need]) -> list[Statement]:
        by_message: dict[str, list[Need]] = {}
        for need in sorted(needs, key=lambda need: need.message.order, reverse=True):
            if self._is_in_date(need):
                by_message.setdefault(need.message.id, []).append(need)
        stated = [
            statement
            for theirs in by_message.values()
            if (statement := self._statement([one for one in theirs if not self._was_replaced(person, one)]))
        ]
        stated = [
            one for at, one in enumerate(stated) if not any(_repeats(one, newer) for newer in stated[:at])
        ]
        return [
            one
            for force, most in ((Force.HARD, None), (Force.SOFT, MOST_PREFERENCES), (Force.RECENT, None))
            for one in [one for one in stated if one.force is force][:most]
        ]

    def _statement(self, needs: list[Need]) -> Statement | None:
        """One message's needs, without those that are part of another."""
        needs = [one for one in needs if not any(set(one.clauses) < set(other.clauses) for other in needs)]
        quotes = [discreetly(list(one.clauses), self._called_for(one)) for one in needs]
        if not needs:
            return None
        first, text = needs[0], shorten("; ".join(dict.fromkeys(filter(None, quotes))), LONGEST_QUOTE)
        if all(self._days(one) or not one.is_a_need for one in needs):
            force = Force.RECENT
        else:
            force = Force.SOFT if all(cues.is_soft(one.text) for one in needs) else Force.HARD
        # Whatever shows or words the reply gets this much of the message, and no more.
        shown = text or f"something about {min(self._called_for(first))}, so ask them"
        excerpt = replace(first.message, text=shown)
        return Statement(shown, excerpt, (excerpt.id,), first.record, bool(text) and not first.record, force)

    def _said_on(self, need: Need) -> date:
        return day_of(need.message.ts, self._request.zone)

    def _days(self, need: Need) -> Days | None:
        sentence = next(
            (one for one in self._reader.read([need.said]) if set(need.clauses) < set(one.clauses)), need
        )
        if Facet.TIME not in need.facets and cues.LIFELONG.search(need.text):
            return None  # "No cake for me today, I'm coeliac."
        return days_meant(sentence.text, self._said_on(need), of_timing=Facet.TIME in need.facets)

    def _is_in_date(self, need: Need) -> bool:
        days = self._days(need)
        return days is None or (days.last >= self._request.today and days.overlaps(self._asked_about))

    def _was_replaced(self, person: Person, need: Need) -> bool:
        later = self._reader.read(said_since(self._memory, self._audience, person, need.message, need.vector))
        # "I can do this Friday after all" leaves the other Fridays as they were.
        lasting = [one for one in later if self._days(need) or not self._is_an_exception(one)]
        return replaced_in_records(need, later) or any(replaces(one, need) for one in lasting)

    def _is_an_exception(self, need: Need) -> bool:
        return Facet.TIME in need.facets and self._days(need) is not None


def _shares_a_word(need: Need, request: Request) -> bool:
    return not telling_words(need.text).isdisjoint(telling_words(request.topic))


def _repeats(statement: Statement, newer: Statement) -> bool:
    return statement.force is newer.force and stems(statement.text) == stems(newer.text)
