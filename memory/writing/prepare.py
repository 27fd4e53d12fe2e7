"""Building a segment's job. Its size depends on the segment, never on the store."""

from collections.abc import Iterator, Sequence

from memory.audience import Audience
from memory.chat.mentions import find_mentions, spoken_about
from memory.index.vectors import Among
from memory.language.dates import day_of, pin_dates
from memory.language.speech import own_words
from memory.store import Memory
from memory.types import CORRECTION, Message, Purpose, Record, Vectors
from memory.writing.job import Head, Item, Job, Passage
from memory.writing.segments import Segment

PREVIOUS = 2
PREVIOUS_WITHIN = 6 * 3600
HEADS_PER_MESSAGE = 4  # Of the speaker's own, and as many of the group's.
SEARCHED_RECORDS = 24
SEARCHED_OWN_RECORDS = 300
MOST_NAMED = 4


def prepare(memory: Memory, segment: Segment) -> Job:
    audience = memory.channel_audience(segment.channel)
    with memory.db.snapshot():
        messages = memory.messages.in_segment(audience, segment.id)
        items = [to_item(memory, audience, message) for message in messages]
    items = [item for item in items if item.passage.said and not is_bot(memory, item.message)]
    return Job(tuple(items), _relevant_heads(memory, audience, items), memory.policy.person_records)


def is_bot(memory: Memory, message: Message) -> bool:
    account = memory.roster.account(message.account)
    return account is not None and account.bot


def to_item(memory: Memory, audience: Audience, message: Message) -> Item:
    own_channel = Audience(frozenset({message.channel}))

    def passage(one: Message) -> Passage:
        return Passage(one, pin_dates(own_words(one.text), day_of(one.ts, memory.policy.timezone)))

    parents = memory.messages.get(own_channel, filter(None, (message.thread, message.reply_to)))
    parents.pop(message.id, None)
    recent = memory.messages.before(own_channel, message, 4 * PREVIOUS)
    # Inside a thread only the thread counts. Outside one, the nearest message may be what is answered.
    previous = [
        one
        for one in recent
        if one.id not in parents
        and (one.thread == message.thread if message.thread else message.ts - one.ts <= PREVIOUS_WITHIN)
    ]
    this = passage(message)
    mentions = find_mentions(memory.roster, audience, this.said)
    named = {one.people[0].id: one.people[0] for one in mentions if len(one.people) == 1}
    named.pop(message.person, None)
    addressed = frozenset(named) - {one.people[0].id for one in spoken_about(this.said, mentions)}
    # "No, Ana" answers what Ana last said, and not the thread's first message or whatever came between.
    if answered := [one for one in previous if one.person in addressed][-1:]:
        previous = answered
        if parents and all(one.person not in addressed for one in parents.values()):
            parents, previous = {answered[0].id: answered[0]}, []
    return Item(
        this,
        tuple(
            passage(one)
            for one in sorted(parents.values(), key=lambda one: one.order)
            if one.purpose is Purpose.CHAT
        ),
        tuple(map(passage, previous[-PREVIOUS:])),
        tuple(named.values())[:MOST_NAMED],
        addressed,
    )


def _relevant_heads(memory: Memory, audience: Audience, items: Sequence[Item]) -> tuple[Head, ...]:
    if not items:
        return ()
    texts = [" ".join(one.said for one in (item.passage, *item.parents[:1])) for item in items]
    records: dict[str, Record] = {}
    for item, vector in zip(items, memory.indexing.embed(texts), strict=True):
        records.update((head.id, head) for head in _heads_near(memory, audience, item.message, vector))
    claims = memory.messages.get(audience, (record.from_ids[0] for record in records.values()))
    return tuple(
        Head(record, to_item(memory, audience, claims[record.from_ids[0]]))
        for record in records.values()
        if record.from_ids[0] in claims
    )


def _heads_near(memory: Memory, audience: Audience, message: Message, vector: Vectors) -> Iterator[Record]:
    """The speaker's and the group's chains that are most like a message, as they stood when it was sent."""
    speaker = memory.roster.get([message.person])[0]
    theirs = Among(speaker.accounts, end=message.ts, latest=SEARCHED_OWN_RECORDS)
    near = memory.record_vectors.nearest(audience, vector, SEARCHED_RECORDS)
    near |= memory.record_vectors.nearest_among(audience, vector, 2 * HEADS_PER_MESSAGE, theirs)
    chains = [
        chain
        for chain in memory.records.numbered(audience, near)
        # The Writer never writes over a person's correction.
        if chain[0].ts <= message.ts and chain[-1].model != CORRECTION
    ]
    chains.sort(key=lambda chain: -max(near.get(record.seq, -1) for record in chain))
    of_group = [chain for chain in chains if chain[-1].owner is None]
    of_speaker = [
        chain for chain in chains if chain[-1].owner is not None and chain[-1].source == message.person
    ]
    for chain in of_group[:HEADS_PER_MESSAGE] + of_speaker[:HEADS_PER_MESSAGE]:
        yield [record for record in chain if record.ts <= message.ts][-1]
