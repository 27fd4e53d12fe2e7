"""Building a segment's job. Its size depends on the segment, never on the store."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np

from memory.audience import Audience
from memory.chat.excerpts import excerpt
from memory.chat.mentions import find_mentions, spoken_about
from memory.discussions.labels import LIKELY, Annotation, Annotator
from memory.index.vectors import Among
from memory.language.dates import pin_dates
from memory.language.passages import nearest_passage, passages
from memory.language.speech import own_lines, own_words
from memory.records.chains import Chain
from memory.store import Memory
from memory.types import CORRECTION, Message, Record, Vectors
from memory.writing.assignments import assignments
from memory.writing.context import fit_to_quote, inferred_parents, parents_and_previous
from memory.writing.job import MOST_PASSAGES, Head, Item, Job, Labels, Passage
from memory.writing.naming import namings
from memory.writing.segments import Segment

HEADS_PER_MESSAGE = 4  # Of the speaker's own, and as many of the group's.
DISCUSSION_RECORDS = 12  # The latest of the speaker and the group in a message's own discussion.
SEARCHED_RECORDS = 24
SEARCHED_OWN_RECORDS = 300
MOST_NAMED = 4


def prepare(memory: Memory, segment: Segment, annotator: Annotator | None = None) -> Job:
    """Without an annotator, which finds the sides, nothing is titled or named."""
    audience = memory.channel_audience(segment.channel)
    with memory.db.snapshot():
        messages = memory.messages.in_segment(audience, segment.id)
        items = [to_item(memory, audience, part) for message in messages for part in _parts(message)]
        items = [item for item in items if item.passage.said and not is_bot(memory, item.message)]
        to_name = namings(memory, annotator, items) if annotator else ()
    return Job(tuple(items), _relevant_heads(memory, audience, items), memory.policy.person_records, to_name)


def is_bot(memory: Memory, message: Message) -> bool:
    account = memory.roster.account(message.account)
    return account is not None and account.bot


def _parts(message: Message) -> list[Message]:
    """A long message is decided on passage by passage. Of a very long one, both ends are."""
    texts = [text for text in passages(message.text) if own_words(text)]
    del texts[MOST_PASSAGES // 2 : -MOST_PASSAGES // 2]
    return [excerpt(message, text) for text in texts]


def head_of(memory: Memory, audience: Audience, record: Record, claim: Message) -> Head:
    part = excerpt(claim, nearest_passage(claim.text, record.content))
    return Head(record, to_item(memory, audience, part))


def to_item(memory: Memory, audience: Audience, message: Message) -> Item:
    def dated(said: str, one: Message) -> str:
        return pin_dates(said, datetime.fromtimestamp(one.ts, memory.zone_of(one.account)))

    def passage(one: Message) -> Passage:
        text = one.text if one is message else nearest_passage(one.text, message.text)
        return Passage(replace(one, text=text, whole=""), dated(own_words(text), one))

    this = passage(message)
    mentions = find_mentions(memory.roster, audience, this.said)
    named = {one.people[0].id: one.people[0] for one in mentions if len(one.people) == 1}
    named.pop(message.person, None)
    addressed = frozenset(named) - {one.people[0].id for one in spoken_about(this.said, mentions)}
    annotation = memory.annotations.of([replace(message, text=message.whole or message.text)]).get(
        message.seq
    )
    previous: list[Message] = []
    if annotation and annotation.understood and not (message.thread or message.reply_to):
        parents = inferred_parents(memory, annotation)
    else:
        parents, previous = parents_and_previous(memory, message, addressed)
    quotable = fit_to_quote(memory, message, parents)
    acts = {seq: one.act for seq, one in memory.annotations.of(quotable).items() if one.understood}
    return Item(
        this,
        tuple(replace(passage(one), act=acts.get(one.seq)) for one in quotable),
        tuple(map(passage, fit_to_quote(memory, message, previous) if quotable or not parents else ())),
        tuple(named.values())[:MOST_NAMED],
        addressed,
        _to_labels(annotation) if annotation else None,
        tuple(assignments(memory.roster, audience, dated(own_lines(message.text), message), message.person)),
    )


def _to_labels(one: Annotation) -> Labels:
    flags = one.sensitive >= LIKELY, one.understood, one.hides_a_paste
    return Labels(one.discussion, one.act, one.parent, *flags, tuple(one.acts.tolist()), one.agreement)


def _relevant_heads(memory: Memory, audience: Audience, items: Sequence[Item]) -> tuple[Head, ...]:
    if not items:
        return ()
    records: dict[str, Record] = {}
    for item, vector in zip(items, _vectors(memory, items), strict=True):
        records.update((head.id, head) for head in _heads_near(memory, audience, item.message, vector))
        records.update((head.id, head) for head in _heads_in_discussion(memory, audience, item))
    claims = memory.messages.get(audience, (record.from_ids[0] for record in records.values()))
    return tuple(
        head_of(memory, audience, record, claims[record.from_ids[0]])
        for record in records.values()
        if record.from_ids[0] in claims
    )


def _vectors(memory: Memory, items: Sequence[Item]) -> list[Vectors]:
    """Of each with what it answers. Embedding is most of a job's cost, so stored vectors are used again."""
    pairs = [[item.message, *(one.message for one in item.parents[:1])] for item in items]
    messages = [one for pair in pairs for one in pair]
    stored = memory.message_vectors.get_passages({one.seq for one in messages})
    # One with several is long, and only a passage of it is at hand.
    by_text = {one.text: stored[one.seq][0] for one in messages if len(stored.get(one.seq, ())) == 1}
    if new := [one.text for one in messages if one.text not in by_text]:
        by_text.update(zip(new, memory.indexing.embed(new), strict=True))
    sums = [np.sum([by_text[one.text] for one in pair], axis=0) for pair in pairs]
    return [one / np.linalg.norm(one) for one in sums]


def _heads_near(memory: Memory, audience: Audience, message: Message, vector: Vectors) -> Iterator[Record]:
    """The speaker's and the group's chains that are most like a message, as they stood when it was sent."""
    speaker = memory.roster.get([message.person])[0]
    theirs = Among(speaker.accounts, end=message.ts, latest=SEARCHED_OWN_RECORDS)
    near = memory.record_vectors.nearest(audience, vector, SEARCHED_RECORDS)
    near |= memory.record_vectors.nearest_among(audience, vector, 2 * HEADS_PER_MESSAGE, theirs)
    chains = _open_chains(memory, audience, near, message)
    chains.sort(key=lambda chain: -max(near.get(record.seq, -1) for record in chain))
    of_group = [chain for chain in chains if chain[-1].owner is None]
    of_speaker = [
        chain for chain in chains if chain[-1].owner is not None and chain[-1].source == message.person
    ]
    for chain in of_group[:HEADS_PER_MESSAGE] + of_speaker[:HEADS_PER_MESSAGE]:
        yield _head_at(chain, message)


def _heads_in_discussion(memory: Memory, audience: Audience, item: Item) -> list[Record]:
    """A terse message is like none of the records that it may update."""
    if item.labels is None:
        return []
    message = item.message
    seqs = memory.db.column(
        """SELECT r.seq FROM annotations a CROSS JOIN records r ON r.message = a.message
        CROSS JOIN messages m ON m.seq = a.message WHERE discussion = ? AND a.ts <= ?
        AND (r.owner IS NULL OR (SELECT person FROM accounts WHERE id = m.account) = ?)
        ORDER BY a.ts DESC LIMIT ?""",
        *(item.labels.discussion, message.ts, message.person, DISCUSSION_RECORDS),
    )
    return [_head_at(chain, message) for chain in _open_chains(memory, audience, seqs, message)]


def _open_chains(memory: Memory, audience: Audience, seqs: Iterable[int], message: Message) -> list[Chain]:
    # The Writer never writes over a person's correction.
    chains = memory.records.numbered(audience, seqs)
    return [chain for chain in chains if chain[0].ts <= message.ts and chain[-1].model != CORRECTION]


def _head_at(chain: Chain, message: Message) -> Record:
    return [record for record in chain if record.ts <= message.ts][-1]
