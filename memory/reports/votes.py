"""The result of a vote: reactions, polls and typed votes, with each person counted once."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from memory.discussions.labels import LIKELY, Act, Annotation, Matter, Part
from memory.discussions.outline import MAY_REVISE
from memory.language.speech import own_words
from memory.query.answer import Answer, Line, Reactions, Span
from memory.reports.ballots import ABSTAINED, AGAINST, FOR, Call, score_in
from memory.reports.finding import days_back, matter_meant, recent_matters
from memory.reports.report import SHORT_QUOTE, Report, aside, bullet, in_order, lead, listed, section
from memory.reports.stands import stands
from memory.types import Person

FEWEST_REACTING, FEWEST_TYPING = 2, 3
MAY_BE_ON_IT = 0.08  # A bare ballot says too little to seem on any topic.
LOOKS_BACK = 30  # Days, for "how did the vote go?"
CLEAR_DECISION = 0.7
MOST_CHOICES, MOST_UNPLACED, MOST_QUOTED = 9, 5, 12
ANSWERED_WITHIN = 4  # Messages, from a call to its first ballot.


@dataclass
class Vote:
    call: Annotation
    choices: dict[int, str] = field(default_factory=dict)  # By person.
    typed: dict[int, Annotation] = field(default_factory=dict)  # Those with no choice could not be placed.
    reacted: dict[int, Person] = field(default_factory=dict)  # Those with no choice picked several.

    @property
    def counts(self) -> dict[str, int]:
        return dict(Counter(self.choices.values()).most_common())


def vote(report: Report) -> Answer | None:
    if not (matter := matter_meant(report)):
        return None if report.anchor.topic else _latest_vote(report)
    if found := reaction_vote(report, matter) or _typed_vote(report, matter):
        return to_answer(report, matter, found)
    announced, views = _announced(report, matter, None), stands(report, matter, MOST_QUOTED)
    decided = _outcome(report, matter, announced)
    if not decided and len(views) < 2:
        return None
    first = lead(*decided, *[Span("I found no votes to count.")] * (not announced))
    return report.answer([first, *section("Where people stand", views)])


def _latest_vote(report: Report) -> Answer | None:
    matters, _ = recent_matters(report, days_back(report, LOOKS_BACK))
    votes = [
        (found, one) for one in matters if (found := reaction_vote(report, one) or _typed_vote(report, one))
    ]
    found, matter = max(votes, key=lambda pair: pair[0].call.message.order, default=(None, None))
    return to_answer(report, matter, found) if found and matter else None


def reacted(report: Report, matter: Matter) -> list[Line]:
    """The count of any vote by reactions, as one line of another report."""
    found = reaction_vote(report, matter)
    return [bullet(*result(report, found), label="Vote")] if found and found.counts else []


def reaction_vote(report: Report, matter: Matter) -> Vote | None:
    """The call that most people voted on by reacting. A typed vote counts too, in place of a reaction."""
    calls = {one.message.id: (one, Call.of(one.message.text)) for one in matter.annotations}
    picked: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
    for id_, person, reaction in report.memory.messages.reactions(report.audience, calls):
        if choice := calls[id_][1].reaction(reaction):
            picked[id_][person].add(choice)
    for id_ in sorted(picked, key=lambda id_: (len(picked[id_]), calls[id_][0].message.order), reverse=True):
        (put, call), offered = calls[id_], set().union(*picked[id_].values())
        # One kind of reaction alone is applause, unless something was put to the team.
        is_applause = len(offered) == 1 and put.probability(Act.QUESTION, Act.PROPOSAL) < LIKELY
        if len(picked[id_]) < FEWEST_REACTING or is_applause or not report.may_show(put):
            continue
        people = {one.id: one for one in report.memory.roster.get(picked[id_]) if not one.opted_out}
        found = Vote(put, reacted=people)
        for person in (one for one in people if len(picked[id_][one]) == 1):
            found.choices[person] = call.meaning(min(picked[id_][person]), offered)
        names = {call.named(one) or one: one for one in found.choices.values()}
        is_yes_or_no = offered <= {FOR, AGAINST}
        for one, choice in _ballots(
            report, _near(report, matter), put, call if call.choices or is_yes_or_no else _poll(call, offered)
        ):
            if not one.message.anonymous:
                found.choices[one.message.person] = names.get(choice, choice)
                found.typed[one.message.person] = one
        return found
    return None


def _poll(call: Call, offered: set[str]) -> Call:
    return replace(call, choices=tuple(call.meaning(one, offered) for one in sorted(offered)))


def _typed_vote(report: Report, matter: Matter) -> Vote | None:
    """The call that most people answered with a ballot, or the latest of equals."""
    near, found = _near(report, matter), []
    for at, put in enumerate(near):
        call, text = Call.of(put.message.text), put.message.text
        asks = (
            "?" in text or "+1" in text or put.probability(Act.QUESTION, Act.PROPOSAL, Act.DECISION) >= LIKELY
        )
        if not (call.choices or asks) or (
            not call.choices and put.act is not Act.QUESTION and call.ballot(text)
        ):
            continue
        if any(call.ballot(one.message.text) for one in near[at + 1 :][:ANSWERED_WITHIN]) and report.may_show(
            put
        ):
            ballots = dict(_ballots(report, near, put, call))
            voters = len({one.message.person for one in ballots})
            if voters >= FEWEST_TYPING - bool(call.keys) and not {put, *ballots}.isdisjoint(
                matter.annotations
            ):
                found.append((voters, at, call, ballots))
    if not found:
        return None
    _, at, call, ballots = max(found, key=lambda one: one[:2])
    put, views = near[at], set(report.views(matter))
    # A late vote names its choice, and may not seem to be on the topic at all.
    views |= {one for one in report.bearing if one.is_view and call.named(own_words(one.message.text))}
    later = (
        one
        for one in views
        if one.message.order > put.message.order and one.message.channel == put.message.channel
    )
    return _counted(Vote(put), call, ballots, [one for one in later if report.may_show(one)])


def _counted(found: Vote, call: Call, ballots: dict[Annotation, str], views: list[Annotation]) -> Vote:
    placed: dict[int | None, str | None] = {}
    for one in in_order({*ballots, *views}):
        person, said = one.message.person, own_words(one.message.text)
        agreed = placed.get(one.parent) if one.agreement >= LIKELY else None
        choice = placed[one.message.seq] = ballots.get(one) or call.named(said) or agreed
        # What someone adds after voting takes their vote back only if it reads as a change of mind.
        is_first = found.typed.get(person) not in ballots and (choice or person not in found.choices)
        if one.message.anonymous:  # Its author may be counted already.
            found.typed[person] = one
        elif (one in ballots or one.reversal >= LIKELY or is_first) and not score_in(said):
            found.typed[person] = one
            found.choices.pop(person, None)
            found.choices |= {person: choice} if choice else {}
    return found


def _near(report: Report, matter: Matter) -> list[Annotation]:
    """The matter, with what may be on it and the rest of its discussions."""
    discussions = {one.discussion for one in matter.annotations}
    more = (
        one
        for one, bearing in report.bearing.items()
        if bearing >= MAY_BE_ON_IT or one.discussion in discussions
    )
    return in_order({*matter.annotations, *more})


def _ballots(
    report: Report, near: list[Annotation], put: Annotation, call: Call
) -> list[tuple[Annotation, str]]:
    """Oldest first. A yes or a no that answers some other question or view is no vote."""
    asking = {one.message.seq for one in near if "?" in one.message.text and one is not put}
    found = []
    for one in near[near.index(put) + 1 :]:
        message = one.message
        if not (choice := call.ballot(message.text)) or one.probability(Act.DECISION, Act.DONE) >= LIKELY:
            continue
        to_another = message.reply_to not in (None, put.message.id, message.thread) or one.parent in asking
        if (call.choices or not to_another) and report.may_show(one) and not score_in(message.text):
            found.append((one, choice))
    return found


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
    for one in reversed(_near(report, matter) if found else matter.annotations):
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
