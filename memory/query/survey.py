"""Each person's latest position in the discussions that a question means, and the side that it is on."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from string import ascii_uppercase

from memory.audience import Audience
from memory.discussions.labels import LIKELY, VIEWS, Act, Annotation, Annotator, Part, Side
from memory.discussions.outline import sides_of, standing_decision
from memory.language.speech import own_words
from memory.language.text import fold, stems
from memory.query.anchor import Anchor
from memory.query.answer import Reactions
from memory.query.fixed_words import Phrases, phrases_in
from memory.query.rows import Rows
from memory.query.separate import Candidate, Separated
from memory.store import Memory
from memory.types import Message, Person

VIEW_ABOVE = 0.35
VIEW_SHARE = 0.55  # Of the likeliest view's probability.
SECOND_VIEW_ABOVE = 0.3
SECOND_SHARE = 0.4  # Of the likelier view's probability, which another needs to be shown.
NEWER_SHARE = 0.6  # Of the likelier view's probability, which a later one needs to come first.
SENSITIVE_VIEW_ABOVE = 0.8  # A stray row is worse when it tells of someone's health or faith.
TOPICAL_ABOVE = 0.6  # Sure enough to show a decision, hearsay or reactions beside the views.
MAY_BE_TOPICAL = 0.3
SURELY_DECIDED, SETTLES_ABOVE = 0.8, 0.35
OWN_MATTER = 3  # Messages, which make a discussion more than a stray part of another.
UNRELATED_BELOW = 0.3  # A match in meaning and words.
MOST_REACTED = 3


def add_survey(
    memory: Memory, rows: Rows, anchor: Anchor, found: Separated, annotator: Annotator
) -> Message | None:
    """Add the rows, and return the message that they answer if the asker needs to see it."""
    topical = _topical(found)
    decided = _decision(nearby(found), annotator)
    for one in topical:
        if decided and one.labels is decided and not _may_have_strayed(one, topical):
            rows.add_decision(one)
    views = {
        person: [one for one in theirs if _can_be_view(one)] for person, theirs in found.by_person().items()
    }
    # Where it is unclear how far the matter reaches, every voice is doubted alike.
    least = max(VIEW_SHARE * max((one.view for one in found.candidates), default=0), VIEW_ABOVE)
    views = {person: theirs for person, theirs in views.items() if theirs and theirs[0].view >= least}
    sides = sides_of(annotator, [one.labels for theirs in views.values() for one in theirs if one.labels])
    words = phrases_in(anchor.language)
    names = side_names(sides, words)
    side_of = {view.message.id: name for side, name in zip(sides, names, strict=True) for view in side.views}
    for theirs in views.values():
        _add_person(rows, theirs, side_of)
    for one in topical:
        for record, chain in one.claims:
            if record.hearsay:
                rows.add_chain(rows.on_topic(record, chain), 0)
        if not one.claims and one.labels and one.labels.act is Act.HEARSAY and one.labels.about:
            rows.add_hearsay(one, one.labels.about)
    opener = next((one for one in topical if one.labels and one.labels.act is not Act.REMARK), None)
    if opener is None or opener.is_sensitive or not own_words(opener.message.text):
        return None
    topic = stems(anchor.topic)
    guessed = len(topic & stems(opener.message.text)) < len(topic) / 2
    return opener.message if guessed or {words.for_, words.against} & {*names} else None


def side_names(sides: Sequence[Side], words: Phrases) -> list[str]:
    """What each backs, or else for and against, or else who took it first and has not left it."""
    spelled = [set(fold(side.name).split()) for side in sides]
    # "Day week" does not tell a side from "four day week".
    names = [
        side.name if sum(own <= other or other <= own for other in spelled if other) == 1 else ""
        for side, own in zip(sides, spelled, strict=True)
    ]
    if len(sides) > 1 and all(names):
        return names
    leanings = [side.backs_proposal for side in sides]
    if None not in leanings and len(set(leanings)) == len(sides):
        return [words.for_ if backs else words.against for backs in leanings]
    views = sorted((one for side in sides for one in side.views), key=lambda one: one.message.order)
    held = set({one.message.person: one for one in views}.values())
    first = [
        name or words.with_.format(_first_to_stay(side, held))
        for name, side in zip(names, sides, strict=True)
    ]
    return [
        name if first.count(name) == 1 else f"{name} {ascii_uppercase[at]}" for at, name in enumerate(first)
    ]


def _first_to_stay(side: Side, held: Collection[Annotation]) -> str:
    stayed = {one.message.person for one in side.views if one in held}
    return next((one for one in side.views if one.message.person in stayed), side.views[0]).message.speaker


def reactions_in(memory: Memory, audience: Audience, found: Separated) -> list[Reactions]:
    """To what was put forward, asked or decided. Reactions and votes in polls are stored alike."""
    acts = (*VIEWS, Act.QUESTION, Act.DECISION)
    messages = {
        one.message.id: one.message
        for one in _topical(found)
        if one.labels and one.labels.probability(*acts) >= LIKELY and not one.is_sensitive
    }
    reactions = memory.messages.reactions(audience, messages)
    people = {one.id: one for one in memory.roster.brief({person for _, person, _ in reactions})}
    choices: dict[str, dict[str, dict[Person, None]]] = defaultdict(lambda: defaultdict(dict))
    for message, person, choice in reactions:
        choices[message][choice][people[person]] = None  # Two accounts of one person count once.
    busiest = sorted(choices, key=lambda id_: -sum(map(len, choices[id_].values())))[:MOST_REACTED]
    return [
        Reactions(
            messages[id_],
            {choice: list(who) for choice, who in sorted(choices[id_].items(), key=lambda one: -len(one[1]))},
        )
        for id_ in busiest
    ]


def asked_about(memory: Memory, audience: Audience, anchor: Anchor) -> list[Person]:
    """The members of the channel where it was asked, or else whoever has spoken."""
    roster, here = memory.roster, audience.here
    people = roster.members(here) if here else set()
    if anchor.channels or not people:
        people |= roster.speakers(anchor.channels or audience.channels)
    return roster.brief(people)


def _topical(found: Separated) -> list[Candidate]:
    return sorted((one for one in found.candidates if one.topical >= TOPICAL_ABOVE), key=_order)


def nearby(found: Separated) -> list[Annotation]:
    """A decision that is only perhaps on the matter puts an earlier one in doubt, unless it ends another."""
    labelled = [(one.labels, one.topical) for one in sorted(found.candidates, key=_order) if one.labels]
    sizes = Counter(labels.discussion for labels, _ in labelled)
    return [
        labels
        for labels, topical in labelled
        if topical >= (LIKELY if sizes[labels.discussion] >= OWN_MATTER else MAY_BE_TOPICAL)
    ]


def _decision(annotations: Sequence[Annotation], annotator: Annotator) -> Annotation | None:
    """A handover or a putting-off reads like a decision, until the whole matter is looked at."""
    decided = standing_decision(annotations)
    if not decided or decided.probability(Act.DECISION) >= SURELY_DECIDED:
        return decided
    matter = annotator.as_matter(annotations)
    return decided if matter.parts[Part.DECISION].get(decided, 0) >= max(SETTLES_ABOVE, matter.open) else None


def _may_have_strayed(decision: Candidate, topical: Sequence[Candidate]) -> bool:
    """Whether a decision that says nothing of the topic, and undoes nothing, follows one that names it."""
    undoes = decision.labels is not None and decision.labels.reversal >= LIKELY
    others = (one for one in topical if one.labels and one.labels.act is Act.DECISION)
    return not undoes and decision.match < UNRELATED_BELOW <= max(one.match for one in others) / 2


def _can_be_view(candidate: Candidate) -> bool:
    if candidate.view < (SENSITIVE_VIEW_ABOVE if candidate.is_sensitive else SECOND_VIEW_ABOVE):
        return False
    labels, message = candidate.labels, candidate.message
    pasted = labels is not None and labels.pasted >= LIKELY
    return bool(own_words(message.text)) and not pasted


def _add_person(rows: Rows, views: Sequence[Candidate], side_of: Mapping[str, str]) -> None:
    """`views` are one person's, the likeliest first."""
    likeliest = sorted(views, key=lambda one: -one.relevance)[:2]
    chosen = [one for one in likeliest if one.relevance >= SECOND_SHARE * likeliest[0].relevance]
    chosen.sort(key=_order, reverse=True)
    if chosen[0].relevance < NEWER_SHARE * chosen[-1].relevance:
        chosen.reverse()
    sides = [side_of.get(one.message.id) for one in chosen]
    person = chosen[0].message.person
    # Words on another side are never given as current beside these.
    left = [one for one in views if sides[0] and side_of.get(one.message.id, sides[0]) != sides[0]]
    if chosen[0].labels and chosen[0].labels.reversal >= LIKELY:
        left = [one for one in views if one in left or _order(one) < _order(chosen[0])]
    for candidate in (one for one in chosen if one not in left):
        own = [rows.on_topic(record, chain) for record, chain in candidate.claims if record.owner == person]
        rows.add(candidate, own[:1], 1)
    if (row := rows.by_owner.get(person)) and row.own:
        row.confidence = views[0].view
        # A correction or a later record may stand in the chosen view's place.
        if row.own[0].message == chosen[0].message:
            row.stance = sides[0] or (
                sides[-1] if chosen[0].relevance >= chosen[-1].relevance > LIKELY else None
            )
        else:
            row.stance = side_of.get(row.own[0].message.id)
        if earlier := [one for one in left if _order(one) < _order(chosen[0])]:
            rows.add_earlier(earlier[0])


def _order(candidate: Candidate) -> tuple[float, int]:
    return candidate.message.order
