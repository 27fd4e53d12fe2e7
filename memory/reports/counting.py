"""Finding a vote, and counting its reactions, polls and typed votes, with each person once."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from memory.discussions.labels import LIKELY, Act, Annotation, Matter
from memory.language.speech import own_words
from memory.reports.ballots import AGAINST, FOR, Call, score_in
from memory.reports.report import Report, in_order
from memory.types import Person

FEWEST_REACTING, FEWEST_TYPING = 2, 3
MAY_BE_ON_IT = 0.08  # A bare ballot says too little to seem on any topic.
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
        answered = call if call.choices or is_yes_or_no else _poll(call, offered)
        for one, choice in _ballots(report, near_to(report, matter), put, answered):
            if not one.message.anonymous:
                found.choices[one.message.person] = names.get(choice, choice)
                found.typed[one.message.person] = one
        return found
    return None


def _poll(call: Call, offered: set[str]) -> Call:
    return replace(call, choices=tuple(call.meaning(one, offered) for one in sorted(offered)))


def typed_vote(report: Report, matter: Matter) -> Vote | None:
    """The call that most people answered with a ballot, or the latest of equals."""
    near, found = near_to(report, matter), []
    for at, put in enumerate(near):
        call, text = Call.of(put.message.text), put.message.text
        is_put = put.probability(Act.QUESTION, Act.PROPOSAL, Act.DECISION) >= LIKELY
        asks = is_put or "?" in text or "+1" in text
        if not call.choices and (not asks or (put.act is not Act.QUESTION and call.ballot(text))):
            continue
        is_answered = any(call.ballot(one.message.text) for one in near[at + 1 :][:ANSWERED_WITHIN])
        if is_answered and report.may_show(put):
            ballots = dict(_ballots(report, near, put, call))
            voters = len({one.message.person for one in ballots})
            is_on_it = not {put, *ballots}.isdisjoint(matter.annotations)
            if is_on_it and voters >= FEWEST_TYPING - bool(call.keys):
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
    counted = _counted(Vote(put), call, ballots, [one for one in later if report.may_show(one)])
    # A reply to the call that could not be read may be a vote, and the count must say so.
    last = max(one.message.order for one in ballots)
    for one in near[at + 1 :]:
        replies = one.parent == put.message.seq and one.message.person != put.message.person
        if replies and one.message.order < last and one.act is not Act.QUESTION and report.may_show(one):
            counted.typed.setdefault(one.message.person, one)
    return counted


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


def near_to(report: Report, matter: Matter) -> list[Annotation]:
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
    found: list[tuple[Annotation, str]] = []
    for one in near[near.index(put) + 1 :]:
        message = one.message
        # A voter who changes their vote can sound as if they were announcing the result.
        has_voted = message.person != put.message.person and any(
            message.person == earlier.message.person for earlier, _ in found
        )
        announces = one.probability(Act.DECISION, Act.DONE) >= LIKELY
        announces = announces and not (has_voted and Call.is_a_switch(message.text))
        if not (choice := call.ballot(message.text)) or announces:
            continue
        to_another = message.reply_to not in (None, put.message.id, message.thread) or one.parent in asking
        if (call.choices or not to_another) and report.may_show(one) and not score_in(message.text):
            found.append((one, choice))
    return found
