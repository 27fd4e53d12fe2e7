"""Telling how a vote went."""

from dataclasses import replace

from memory.discussions.labels import Act, Annotation, Matter, Part
from memory.discussions.outline import MAY_REVISE
from memory.query.answer import Answer, Line, Reactions, Span
from memory.reports.ballots import ABSTAINED, AGAINST, FOR, score_in
from memory.reports.counting import Vote, near_to, reaction_vote, typed_vote
from memory.reports.finding import matter_meant, recent_matters
from memory.reports.lines import aside, bullet, lead, listed, section
from memory.reports.periods import days_back, period_asked
from memory.reports.report import SHORT_QUOTE, Report, in_order
from memory.reports.stands import stands

LOOKS_BACK = 30  # Days, for "how did the vote go?"
CLEAR_DECISION = 0.7
MOST_CHOICES, MOST_UNPLACED, MOST_QUOTED = 9, 5, 12


def vote(report: Report) -> Answer | None:
    if not (matter := matter_meant(report)):
        return None if report.anchor.topic else _latest_vote(report)
    if found := reaction_vote(report, matter) or typed_vote(report, matter):
        return to_answer(report, matter, found)
    announced, views = _announced(report, matter, None), stands(report, matter, MOST_QUOTED)
    decided = _outcome(report, matter, announced)
    if not decided and len(views) < 2:
        return None
    first = lead(*decided, *[Span("I found no votes to count.")] * (not announced))
    return report.answer([first, *section("Where people stand", views)])


def _latest_vote(report: Report) -> Answer | None:
    period = period_asked(report)
    matters, _ = recent_matters(report, (period.start or 0) if period else days_back(report, LOOKS_BACK))
    votes = [
        (found, one) for one in matters if (found := reaction_vote(report, one) or typed_vote(report, one))
    ]
    votes = [pair for pair in votes if not period or period.holds(pair[0].call.message.ts)]
    found, matter = max(votes, key=lambda pair: pair[0].call.message.order, default=(None, None))
    return to_answer(report, matter, found) if found and matter else None


def reacted(report: Report, matter: Matter) -> list[Line]:
    """The count of any vote by reactions, as one line of another report."""
    found = reaction_vote(report, matter)
    return [bullet(*result(report, found), label="Vote")] if found and found.counts else []


def to_answer(report: Report, matter: Matter, found: Vote) -> Answer:
    decision, announced = (
        report.decision(matter),
        None if found.reacted else _announced(report, matter, found),
    )
    follows = decision is not None and decision.message.order > found.call.message.order
    decided = _outcome(report, matter, announced) if announced or follows else []
    if announced:
        ours = [count for choice, count in found.counts.items() if choice != ABSTAINED]
        if score_in(announced.message.text) != [*ours, 0][:2]:  # The chair's count stands.
            found = replace(found, choices={})
    unplaced = [one for person, one in found.typed.items() if person not in found.choices]
    counted = result(report, found, len(unplaced))
    lines = [lead(*counted, *decided) if found.reacted else lead(*decided, *counted)]
    lines += [_voters(report, found, choice) for choice in list(found.counts)[:MOST_CHOICES]]
    shown = report.best(matter, Part.KEY, unplaced)[: MOST_UNPLACED if found.choices else MOST_QUOTED]
    quotes = [bullet(report.said(one, length=SHORT_QUOTE)) for one in in_order(shown)]
    lines += section(
        "Not counted, as I can't tell which way" if found.choices else "The votes I found", quotes
    )
    if several := sorted(one.name for one in found.reacted.values() if one.id not in found.choices):
        lines.append(aside(Span(f"Not counted, for picking more than one: {listed(several)}.")))
    answer = replace(
        report.answer([*lines, aside(report.said(found.call, "The vote: "))]), votes=found.counts
    )
    if by_reacting := [one for one in found.reacted.values() if one.id not in found.typed]:
        chose = {
            choice: [one for one in by_reacting if found.choices.get(one.id) == choice]
            for choice in found.counts
        }
        answer.reactions = [
            Reactions(found.call.message, {choice: who for choice, who in chose.items() if who})
        ]
    return answer


def _announced(report: Report, matter: Matter, found: Vote | None) -> Annotation | None:
    """The last score that whoever called the vote gave, or that reads as a decision."""
    for one in reversed(near_to(report, matter) if found else matter.annotations):
        score, fits = sum(score_in(one.message.text)), one.probability(Act.DECISION) >= MAY_REVISE
        if found:
            call, voters = found.call.message, len(found.typed)
            fits = (fits and one in matter.annotations) or one.message.person == call.person
            fits = fits and one.message.order > call.order and voters / 2 < score <= 2 * voters + 1
        if score and fits and report.may_show(one):
            return one
    return None


def _outcome(report: Report, matter: Matter, announced: Annotation | None) -> list[Span]:
    """The result as it was announced, and any clear decision since."""
    decision, decided = report.decision(matter), report.decided(matter)
    if announced is None or any(announced.message.id in span.from_ids for span in decided):
        return decided
    is_later = decision is not None and decision.message.order > announced.message.order
    is_clear = decision is not None and report.chance(matter, Part.DECISION, decision) >= CLEAR_DECISION
    return [report.said(announced, "Announced: "), *decided * (is_later and is_clear)]


def result(report: Report, found: Vote, unplaced: int = 0) -> list[Span]:
    if not (counts := {choice: count for choice, count in found.counts.items() if choice != ABSTAINED}):
        return [] if unplaced else [report.cite("No vote could be counted.", found.call.message)]
    (first, most), second = next(iter(counts.items())), [*counts.values(), 0][1]
    tally = ", ".join(f"{choice} {count:,}" for choice, count in list(found.counts.items())[:MOST_CHOICES])
    if unplaced:
        tally += f", and {unplaced:,} unclear"
    if most - second > unplaced:
        outcome = {FOR: "More voted for it", AGAINST: "More voted against"}.get(
            first, f"“{first}” has most votes"
        )
    else:
        outcome = "A tie" if found.reacted else "I count"
    return [report.cite(f"{outcome}: {tally}.", found.call.message)]


def _voters(report: Report, found: Vote, choice: str) -> Line:
    people = [person for person, theirs in found.choices.items() if theirs == choice]
    spans = report.names([found.typed[one].message for one in people if one in found.typed])
    if names := sorted(found.reacted[one].name for one in people if one not in found.typed):
        spans.insert(0, report.cite(listed(names), found.call.message))
    return bullet(*spans, label=f"{choice} ({len(people):,})")
