"""Joining two chains of one channel that are about one matter. No record changes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from memory.audience import Audience
from memory.chat.capture import SECONDS_A_DAY
from memory.index.vectors import Among
from memory.language.text import stems, words
from memory.records.chains import Chain
from memory.storage.database import AMONG
from memory.store import Memory
from memory.types import CORRECTION, Record
from memory.writing.job import Head
from memory.writing.prepare import head_of

NEAREST = 6
# A search covers so long on each side of a record, and so many records, whatever the store's size.
SPAN = 180 * SECONDS_A_DAY
SEARCHED = 500
DISTINCT_WORDS = 4  # With fewer, the same words may well be said of two matters.
SAME_WORDS = 100.0  # Above any margin that a judge gives.


class Judge(Protocol):
    def same_matter(self, pairs: Sequence[tuple[Head, Head]]) -> Sequence[float]:
        """For each earlier and later claim, a margin that is above 0 only if they are surely one matter."""


@dataclass(frozen=True)
class Seam:
    """Where two chains would meet: the later one's first record, and the other's last before that."""

    earlier: Record
    later: Record


def join_duplicates(memory: Memory, judge: Judge, record: Record) -> int:
    """Join a record's chain to those that continue it or that it continues, and say how many that was."""
    audience, joined = Audience(frozenset({record.channel})), 0
    with memory.db.snapshot():
        seams = list(dict.fromkeys(_seams(memory, audience, record)))
        pairs = [(to_head(memory, one.earlier), to_head(memory, one.later)) for one in seams]
    margins = [
        SAME_WORDS if _says_the_same(seam) else margin
        for seam, margin in zip(seams, judge.same_matter(pairs), strict=True)
    ]
    for margin, pair in sorted(zip(margins, pairs, strict=True), key=lambda one: -one[0]):
        joined += margin > 0 and join(memory, *pair)
    return joined


def join(memory: Memory, earlier: Head, later: Head) -> bool:
    """False if the two may not be joined, or if either has changed since it was read."""
    db, audience = memory.db, Audience(frozenset({later.record.channel}))
    grounds = {message.seq for head in (earlier, later) for message in head.item.shown}
    with db.transaction():
        chains = [memory.records.chain_of(audience, one.record.id) for one in (earlier, later)]
        seam = _seam(memory, *chains)
        if seam is None or (seam.earlier.id, seam.later.id) != (earlier.record.id, later.record.id):
            return False
        if len(memory.messages.numbered(audience, grounds)) < len(grounds):
            return False
        added = "INSERT OR IGNORE INTO joins (later, earlier) VALUES (?, ?)"
        if not db.execute(added, seam.later.seq, seam.earlier.seq).rowcount:
            return False
        db.execute("INSERT INTO join_grounds SELECT ?, value FROM json_each(?)", seam.later.seq, grounds)
    return True


def _seams(memory: Memory, audience: Audience, record: Record) -> Iterator[Seam]:
    vector = memory.record_vectors.get([record.seq]).get(record.seq)
    if vector is None:
        return
    accounts = None if record.owner is None else memory.roster.get([record.source])[0].accounts
    own = memory.records.chain_of(audience, record.id)
    # Later ones too: history is often written after the live messages that follow from it.
    for start, end in ((record.ts - SPAN, record.ts), (record.ts, record.ts + SPAN)):
        among = Among(accounts, start, end, SEARCHED)
        near = memory.record_vectors.nearest_among(audience, vector, NEAREST * (1 if accounts else 3), among)
        for other in memory.records.numbered(audience, near):
            seam = _seam(memory, own, other)
            if seam and record.id in (seam.earlier.id, seam.later.id):
                yield seam


def _seam(memory: Memory, one: Chain, other: Chain) -> Seam | None:
    if not one or not other or one[0].chain == other[0].chain or _whose(one[0]) != _whose(other[0]):
        return None
    first, second = sorted((one, other), key=lambda chain: chain[0].ts)
    before = [record for record in first if record.ts < second[0].ts]
    if not before or not all(_is_free(memory, chain) for chain in (first, second)):
        return None
    return Seam(before[-1], second[0])


def _whose(record: Record) -> tuple[int | None, int | None]:
    return record.owner, None if record.owner is None else record.source


def _is_free(memory: Memory, chain: Chain) -> bool:
    """Whether a chain lies wholly in its channel, and nobody has corrected it."""
    return not memory.db.value(
        f"""SELECT 1 FROM records r CROSS JOIN messages m ON m.seq = r.message
        WHERE r.chain IN (SELECT chain FROM records WHERE seq {AMONG}) AND (m.channel != ? OR r.model = ?)""",
        *([record.seq for record in chain], chain[0].channel, CORRECTION),
    )


def _says_the_same(seam: Seam) -> bool:
    earlier, later = seam.earlier.content, seam.later.content
    return words(earlier) == words(later) and len(stems(later)) >= DISTINCT_WORDS


def to_head(memory: Memory, record: Record) -> Head:
    audience = Audience(frozenset({record.channel}))
    claim = memory.messages.get(audience, record.from_ids[:1])[record.from_ids[0]]
    return head_of(memory, audience, record, claim)
