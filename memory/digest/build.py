"""Making a digest from records, with no language model."""

from collections.abc import Collection, Iterator, Sequence
from math import inf

from memory.audience import Audience
from memory.chat.capture import SECONDS_A_DAY
from memory.chat.mentions import find_mentions
from memory.digest.disputes import disputes
from memory.digest.items import Digest, Item, Role, Section
from memory.digest.minds import changes_of_mind
from memory.digest.notes import Notes, read_notes
from memory.language.text import words
from memory.storage.database import AMONG
from memory.store import Memory
from memory.types import Kind, Person

LOOKS_BACK = 60 * SECONDS_A_DAY  # Before the period, for the views that its news opposes or gives up.
DISPUTE_FADES = 14 * SECONDS_A_DAY  # After its last word. Then it is no longer "still" disputed.


def make_digest(
    memory: Memory,
    audience: Audience,
    since: float,
    *,
    told: Collection[int] = (),
    reader: Person | None = None,
    own: Collection[str] = (),
) -> Digest:
    """What happened from `since` on, by message time, less the messages already `told`.

    A private digest has a `reader`, who is also shown hearsay about them, and their `own` sensitive records.
    """
    with memory.db.snapshot():
        chains = read_notes(memory, audience, since - LOOKS_BACK, since, told, own)
        waiting = count_waiting(memory, audience, since)
    found = [*_decisions_and_commitments(chains), *changes_of_mind(chains), *disputes(chains)]
    items = [item for item in found if not any(note.hidden for note in item.notes)]
    if reader:
        items += _hearsay_about(reader, chains, items)
    fresh = [note.message for chain in chains for note in chain if note.fresh]
    if any(item.fresh for item in items):
        faded = max(message.ts for message in fresh) - DISPUTE_FADES
        items = [item for item in items if item.fresh or item.newest.ts >= faded]
    else:
        items = []  # An old dispute alone is not news.
    items.sort(
        key=lambda item: (
            list(Section).index(item.section),
            not item.fresh,
            item.newest.channel != audience.here,
            -item.newest.ts,
        )
    )
    return Digest(since, tuple(items), frozenset(message.seq for message in fresh), waiting)


def count_waiting(memory: Memory, audience: Audience, start: float, end: float = inf) -> int:
    sql = f"SELECT count(*) FROM messages WHERE channel {AMONG} AND ts >= ? AND ts < ? AND waiting"
    return int(memory.db.value(sql, audience.channels, start, end))


def still_holds(memory: Memory, audience: Audience, digest: Digest) -> bool:
    """Whether all that it rests on is still there, and still for this audience to see."""
    seqs = {message.seq for message in digest.sources}
    records = [note.record.id for item in digest.items for note in item.notes]
    with memory.db.snapshot():
        visible = len(memory.messages.numbered(audience, seqs)) == len(seqs)
        return visible and memory.records.still_stand(audience, records)


def concerns(memory: Memory, audience: Audience, item: Item, person: Person) -> bool:
    """Whether it is by them, is about them, answers them or names them."""
    if any(one.person == person.id for one in item.sources):
        return True
    if any(note.record.owner == person.id for note in item.notes):
        return True
    text = "\n".join(f"{note.gist}\n{note.said}" for note in item.notes)
    mentions = find_mentions(memory.roster, audience, text)
    return any(one.id == person.id for mention in mentions for one in mention.people)


def _decisions_and_commitments(chains: Sequence[Notes]) -> Iterator[Item]:
    for *earlier, head in chains:
        if head.record.owner is None:
            section, kind = Section.DECISION, Kind.DECISION
        else:
            section, kind = Section.COMMITMENT, Kind.COMMITMENT
        # Whatever follows a decision or a commitment is news of it, though it be filed as a fact.
        of_kind = [note for note in (*earlier, head) if note.record.kind is kind]
        if not head.fresh or not of_kind:
            continue
        if earlier and not earlier[-1].fresh and words(earlier[-1].gist) == words(head.gist):
            continue
        differing = [note for note in earlier if words(note.gist) != words(head.gist)]
        # What it replaced, and what the team last heard if that is older still.
        replaced = dict.fromkeys([*differing[-1:], *[note for note in differing if not note.fresh][-1:]])
        before = [(Role.BEFORE, note) for note in replaced if not note.hidden]
        yield Item(section, ((Role.NOW, head), *before))


def _hearsay_about(reader: Person, chains: Sequence[Notes], items: Sequence[Item]) -> list[Item]:
    shown = {note for item in items for note in item.notes}
    return [
        Item(Section.HEARSAY, ((Role.SIDE, head),))
        for *_, head in chains
        if head.record.hearsay and head.record.owner == reader.id
        if head.fresh and not head.hidden and head not in shown
    ]
