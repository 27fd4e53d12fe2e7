"""The stored discussions as an audience may see them: all of them, or those on a topic."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from memory.audience import Audience
from memory.discussions.annotations import as_remark
from memory.discussions.labels import Annotation, Annotator
from memory.discussions.outline import Discussion, State, to_discussions
from memory.language.speech import own_words
from memory.language.text import language_of, shorten
from memory.query.anchor import Anchor
from memory.query.fixed_words import ENGLISH
from memory.query.separate import Ranking, separate
from memory.query.survey import TOPICAL_ABOVE, side_names
from memory.store import Memory
from memory.types import CORRECTION, Message

NAMES_IT = 0.7  # A match in meaning and words.
READ_TOGETHER = 200
LONGEST_TITLE = 60


@dataclass(frozen=True)
class Stand:
    message: Message
    option: str | None


@dataclass(frozen=True)
class Listed:
    id: int
    title: str
    state: State
    messages: Sequence[Message]  # Oldest first.
    replies: Mapping[str, str]  # From a message's id to that of the message that it answers.
    tally: Mapping[str, int]  # For each option, the people whose latest position backs it.
    positions: Sequence[Sequence[Stand]]  # Each person's, oldest first.
    decision: Message | None


def on_topic(memory: Memory, audience: Audience, topic: str, ranking: Ranking) -> list[int]:
    """The stored discussions from which a survey would draw, or that name the topic. The closest first."""
    found = separate(
        memory, audience, Anchor(topic, topic, everyone=True, language=language_of(topic)), ranking
    )
    # A survey's scorer knows only matters with views, and takes it that the topic came up.
    drawn_on = [
        one.labels.discussion
        for one in sorted(found.candidates, key=lambda one: -one.match)
        if one.labels and (one.match >= NAMES_IT or (found.holds_an_answer and one.topical >= TOPICAL_ABOVE))
    ]
    return [id_ for id_ in dict.fromkeys(drawn_on) if id_ > 0]


def listed(
    memory: Memory, audience: Audience, annotator: Annotator, ids: Sequence[int] | None = None
) -> Iterator[Listed]:
    """In the order of `ids`. Without them, every discussion, the latest first."""
    with memory.db.snapshot():
        ids = memory.annotations.discussions(audience) if ids is None else ids
        for start in range(0, len(ids), READ_TOGETHER):
            some = ids[start : start + READ_TOGETHER]
            labels = _uncorrected(memory, audience, _screened(memory, audience, some))
            replies = _replies(memory, audience.whole, labels)
            found = {one.id: one for one in to_discussions(labels, annotator)}
            yield from (_to_listed(memory, found[id_], replies) for id_ in some if id_ in found)


def _screened(memory: Memory, audience: Audience, ids: Sequence[int]) -> list[Annotation]:
    """A message that is held back keeps its place, as a remark with no words."""
    labels = memory.annotations.in_discussions(audience.whole, ids)
    shown = {one.seq: one for one in memory.screening.shown(audience, [one.message for one in labels])}
    return [
        replace(one, message=shown[one.message.seq])
        if one.message.seq in shown
        else as_remark(replace(one, message=replace(one.message, text="")))
        for one in labels
    ]


def _uncorrected(memory: Memory, audience: Audience, labels: Sequence[Annotation]) -> list[Annotation]:
    """A view or a decision that has been corrected no longer stands."""
    chains = memory.records.claimed_in(audience, [one.message.seq for one in labels])
    wrong = {
        record.from_ids[0]
        for chain in chains
        if chain[-1].model == CORRECTION
        for record in chain
        if not record.hearsay
    }
    wrong |= memory.messages.disowned(audience, (one.message for one in labels))
    return [as_remark(one) if one.message.id in wrong else one for one in labels]


def _replies(memory: Memory, audience: Audience, labels: Sequence[Annotation]) -> dict[str, str]:
    stated = memory.messages.get(audience, {one.message.reply_to for one in labels if one.message.reply_to})
    parents = memory.messages.numbered(audience, {one.parent for one in labels if one.parent})
    inferred: dict[int | None, Message] = {one.seq: one for one in parents}
    return {
        one.message.id: parent.id
        for one in labels
        if (parent := stated.get(one.message.reply_to or "") or inferred.get(one.parent))
    }


def _to_listed(memory: Memory, discussion: Discussion, replies: Mapping[str, str]) -> Listed:
    on_people = memory.policy.person_records
    words = ENGLISH if on_people else ENGLISH._replace(with_="Option")
    stored = memory.titles.option_names(side.views[0].message.seq for side in discussion.sides)
    named = [
        replace(side, name=stored.get(side.views[0].message.seq, side.name)) for side in discussion.sides
    ]
    names = dict(zip(discussion.sides, side_names(named, words), strict=True))
    positions = [
        [Stand(one.view.message, names[one.side] if one.side else None) for one in theirs]
        for theirs in discussion.positions.values()
    ]
    latest = [theirs[-1].option for theirs in positions]
    messages, decision = [one.message for one in discussion.annotations], discussion.decision
    return Listed(
        discussion.id,
        memory.titles.title_of(discussion.id) or _opening_words(discussion),
        discussion.state,
        messages,
        {one.id: replies[one.id] for one in messages if one.id in replies},
        {name: latest.count(name) for name in names.values()},
        positions if on_people else [],
        decision.message if decision else None,
    )


def _opening_words(discussion: Discussion) -> str:
    messages = (one.message for one in (discussion.opener, *discussion.annotations))
    said = (own_words(one.text) for one in messages if not one.sensitive)
    return f"“{shorten(next(filter(None, said), '…'), LONGEST_TITLE)}”"
