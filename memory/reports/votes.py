"""The result of a vote: reactions, polls and typed votes, with each person counted once."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from memory.discussions.labels import LIKELY, VIEWS, Act, Annotation, Matter, Part
from memory.query.answer import Answer, Line, Reactions, Span
from memory.query.fixed_words import ENGLISH
from memory.query.survey import side_names
from memory.reports.ballots import (
    ABSTAINED,
    AGAINST,
    FOR,
    choices_in,
    named_choice,
    reaction_choice,
    typed_choice,
)
from memory.reports.finding import matter_meant
from memory.reports.report import SHORT_QUOTE, Report, aside, bullet, in_order, lead, listed, section
from memory.types import Person

FEWEST_VOTERS = 3
MOST_CHOICES, MOST_UNPLACED = 9, 5
_SCORE = re.compile(r"\b(\d{1,3})(?: votes)?(?: to |[-–:])(\d{1,3})\b")


@dataclass
class Vote:
    call: Annotation | None
    choices: dict[int, str] = field(default_factory=dict)  # By person.
    typed: dict[int, Annotation] = field(default_factory=dict)  # Those with no choice could not be placed.
    reacted: dict[int, Person] = field(default_factory=dict)  # Those with no choice gave several.

    @property
    def counts(self) -> dict[str, int]:
        return dict(Counter(self.choices.values()).most_common())


def vote(report: Report) -> Answer | None:
    if not (matter := matter_meant(report)):
        return None
    found = reaction_vote(report, matter) or _typed_vote(report, matter)
    return (
        to_answer(report, matter, found)
        if len(found.typed) > 1 or found.reacted or report.decision(matter)
        else None
    )


def reaction_vote(report: Report, matter: Matter) -> Vote | None:
    """The latest call that people voted on by reacting. A typed vote counts too, in place of a reaction."""
    given: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for id_, person, emoji in report.memory.messages.reactions(
        report.audience, (one.message.id for one in matter.annotations)
    ):
        given[id_].append((person, emoji))
    for call in (
        one for one in reversed(matter.annotations) if one.message.id in given and report.may_show(one)
    ):
        text, picked = call.message.text, defaultdict(set)
        choices = choices_in(text)
        for person, emoji in given[call.message.id]:
            if choice := reaction_choice(emoji, text, choices):
                picked[person].add(choice)
        offered = set().union(*picked.values())
        # Thumbs up alone are applause, unless they were asked for.
        if len(picked) < 2 or (offered == {FOR} and call.probability(Act.QUESTION, Act.PROPOSAL) < LIKELY):
            continue
        people = {one.id: one for one in report.memory.roster.get(picked) if not one.opted_out}
        found = Vote(call, {one: min(picked[one]) for one in people if len(picked[one]) == 1}, reacted=people)
        takes_yes_or_no = offered <= {FOR, AGAINST}
        for one in _after(report, matter, call):
            if (choices or takes_yes_or_no) and (choice := _ballot(one, call, choices)):
                found.choices[one.message.person], found.typed[one.message.person] = choice, one
        return found
    return None


def _typed_vote(report: Report, matter: Matter) -> Vote:
    call = _call(report, matter)
    choices = choices_in(call.message.text) if call else {}
    ballots = {one: _ballot(one, call, choices) for one in _after(report, matter, call)} if call else {}
    is_roll_call = call is not None and not choices
    said = [
        one for one in (ballots if is_roll_call else matter.annotations) if ballots.get(one) or one.is_view
    ]
    sides = report.annotator.sides([one for one in said if one.is_view])
    placed = {one: ballots.get(one) or named_choice(one.message.text, choices.values()) for one in said}
    for side, name in zip(sides, side_names(sides, ENGLISH), strict=True):
        known = {placed[one] for one in side.views} - {None}
        if len(known) == 1 or not call:
            placed |= {one: placed[one] or (min(map(str, known)) if call else name) for one in side.views}
    found = Vote(call)
    for one in (one for one in said if report.may_show(one) and not report.notebook.is_outdated(one)):
        person, choice = one.message.person, placed[one]
        # What someone adds after voting takes their vote back only if it says so.
        voted = person in found.typed and ballots.get(found.typed[person])
        if (
            ballots.get(one)
            or one.reversal >= LIKELY
            or (not voted and (choice or person not in found.choices))
        ):
            found.typed[person] = one
            found.choices.pop(person, None)
            found.choices |= {person: choice} if choice else {}
    return found


def _call(report: Report, matter: Matter) -> Annotation | None:
    """The latest message that several people answered with a ballot."""
    for call in reversed(matter.annotations):
        choices = choices_in(call.message.text)
        asks = "?" in call.message.text or call.probability(Act.QUESTION, Act.PROPOSAL) >= LIKELY
        if (choices or (asks and not typed_choice(call.message.text, {}))) and report.may_show(call):
            voters = {
                one.message.person for one in _after(report, matter, call) if _ballot(one, call, choices)
            }
            if len(voters) >= (1 if choices else FEWEST_VOTERS):
                return call
    return None


def _after(report: Report, matter: Matter, call: Annotation) -> list[Annotation]:
    return [
        one for one in matter.annotations if one.message.order > call.message.order and report.may_show(one)
    ]


def _ballot(one: Annotation, call: Annotation, choices: dict[str, str]) -> str | None:
    """A yes or a no that answers some other message is no vote."""
    message = one.message
    elsewhere = message.reply_to not in (None, call.message.id, message.thread)
    if one.probability(Act.FACT, Act.DECISION, Act.COMMITMENT, Act.DONE) >= LIKELY > one.probability(*VIEWS):
        return None
    return None if elsewhere and not choices else typed_choice(message.text, choices)


def to_answer(report: Report, matter: Matter, found: Vote) -> Answer | None:
    decision = report.decision(matter)
    decided = report.decided(decision) if decision and decision is not found.call else []
    unplaced = [one for person, one in found.typed.items() if person not in found.choices]
    if not found.reacted and decision and _contradicts(decision.message.text, found.counts):
        found, unplaced = replace(found, choices={}), list(found.typed.values())
    if not found.choices and not decided:
        return None
    lines = [lead(*_result(report, found, len(unplaced)), *decided)]
    lines += [_voters(report, found, choice) for choice in list(found.counts)[:MOST_CHOICES]]
    shown = report.best(matter, Part.KEY, unplaced)[: MOST_UNPLACED if found.choices else 2 * MOST_UNPLACED]
    quotes = [bullet(report.said(one, length=SHORT_QUOTE)) for one in in_order(shown)]
    lines += section(
        "Not counted, as I can't tell which way" if found.choices else "What people said", quotes
    )
    if several := sorted(one.name for one in found.reacted.values() if one.id not in found.choices):
        lines.append(aside(Span(f"Not counted, for picking more than one: {listed(several)}.")))
    lines += [aside(report.said(found.call, "The vote: "))] if found.call else []
    answer = replace(report.answer(lines), votes=found.counts)
    if found.call and found.reacted:
        chose = {
            one: [each for each in found.reacted.values() if found.choices.get(each.id) == one]
            for one in found.counts
        }
        answer.reactions = [Reactions(found.call.message, chose)]
    return answer


def _result(report: Report, found: Vote, unplaced: int) -> list[Span]:
    if not (counts := {choice: count for choice, count in found.counts.items() if choice != ABSTAINED}):
        return []
    (first, most), second = next(iter(counts.items())), [*counts.values(), 0][1]
    tally = ", ".join(f"{choice} {count:,}" for choice, count in found.counts.items())
    if unplaced:
        tally += f", and {unplaced:,} unclear"
    if not found.call:
        return [Span(f"By their latest words: {tally}.")]
    if most - second > unplaced:
        outcome = {FOR: "More voted for it", AGAINST: "More voted against"}.get(
            first, f"{first} has most votes"
        )
    else:
        outcome = "Too close to call" if unplaced else "A tie"
    return [report.cite(f"{outcome}: {tally}.", found.call.message)]


def _voters(report: Report, found: Vote, choice: str) -> Line:
    people = [person for person, theirs in found.choices.items() if theirs == choice]
    spans = report.names([found.typed[one].message for one in people if one in found.typed])
    if found.call and (
        reacted := sorted(found.reacted[one].name for one in people if one not in found.typed)
    ):
        spans.insert(0, report.cite(listed(reacted), found.call.message))
    return bullet(*spans, label=f"{choice} ({len(people):,})")


def _contradicts(announced: str, counts: dict[str, int]) -> bool:
    """The chair's count stands. It may include votes that were never typed."""
    score, ours = _SCORE.search(announced), [count for choice, count in counts.items() if choice != ABSTAINED]
    return score is not None and sorted(map(int, score.groups()), reverse=True) != [*ours, 0][:2]
