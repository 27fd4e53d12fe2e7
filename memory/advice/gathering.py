"""Finding the messages in which the people concerned may have stated a need, or taken one back."""

from collections.abc import Sequence, Set
from dataclasses import dataclass

import numpy as np

from memory.advice.facets import Facet
from memory.advice.judgement import CHANGE, NEED
from memory.advice.skimmer import Skimmer
from memory.audience import Audience
from memory.index.vectors import Among
from memory.language.speech import instructs_a_model
from memory.records.chains import Chain
from memory.store import Memory
from memory.types import Message, Person, Purpose, Vectors

BY_FACET = 80
BY_WORDS = 150
BY_PEOPLE = 300
SCANNED = 4000  # Of the latest messages of those concerned. The indexes reach further back.
BY_RECORD = 60
UNINDEXED = 40
READ = 60  # Messages that the judge reads, and as many again for every 15 people.
MOST_READ = 400
LATER = 12


@dataclass(frozen=True)
class Said:
    message: Message
    vector: Vectors
    chains: Sequence[Chain] = ()  # Those in which it makes a claim.


def gather(
    memory: Memory,
    audience: Audience,
    people: Sequence[Person],
    facets: Set[Facet],
    question: Vectors,
    skimmer: Skimmer,
) -> list[Said]:
    """The likeliest first."""
    probes = [skimmer.probe(facet) for facet in sorted(facets)] if skimmer.reads_meaning else []
    overall = np.sum([question, *probes], axis=0)
    theirs = Among([account for person in people for account in person.accounts], latest=SCANNED)
    terms = {word for facet in facets for word in skimmer.terms(facet)}
    with memory.db.snapshot():
        seqs = {*memory.message_vectors.nearest_among(audience, overall, BY_PEOPLE, theirs)}
        for probe in (question, *probes):
            seqs.update(memory.message_vectors.nearest(audience, probe, BY_FACET))
        seqs.update(
            memory.messages.matching(audience, terms, BY_WORDS), memory.indexing.newest_pending(UNINDEXED)
        )
        recorded = memory.record_vectors.nearest_among(audience, overall, BY_RECORD, theirs)
        claims = {chain[-1].from_ids[0] for chain in memory.records.numbered(audience, recorded)}
        messages = {
            *memory.messages.numbered(audience, seqs),
            *memory.messages.get(audience, claims).values(),
        }
        ids = {person.id for person in people}
        found = _usable(memory, audience, [one for one in messages if one.person in ids])
    if not found:
        return []
    vectors = np.array([one.vector for one in found])
    readings = skimmer.statements([one.message.text for one in found], vectors)
    scores = np.array([max(reading[facet] for facet in facets) + reading[NEED] / 20 for reading in readings])
    scores += np.maximum(vectors @ question - 0.2, 0) / 2 + [bool(one.chains) / 20 for one in found]
    most = min(READ + READ * len(people) // 15, MOST_READ)
    return [found[row] for row in np.argsort(-scores)[:most] if scores[row] >= skimmer.worth_reading]


def said_since(
    memory: Memory,
    audience: Audience,
    person: Person,
    message: Message,
    like: Vectors,
    skimmer: Skimmer,
) -> list[Said]:
    """What someone said after a message, that is most like it and may be a change."""
    since = Among(person.accounts, start=message.ts, latest=SCANNED // 4)
    seqs = {*memory.message_vectors.nearest_among(audience, like, LATER, since)}
    later = memory.messages.numbered(audience, seqs.union(memory.indexing.newest_pending(UNINDEXED)))
    found = _usable(
        memory, audience, [one for one in later if one.person == person.id and one.order > message.order]
    )
    if not found:
        return []
    readings = skimmer.statements(
        [one.message.text for one in found], np.array([one.vector for one in found])
    )
    least = 2 * skimmer.worth_reading  # This runs once for every need, so it lets less through.
    return [
        one
        for one, probabilities in zip(found, readings, strict=True)
        if one.chains or probabilities[CHANGE] >= least
    ]


def _usable(memory: Memory, audience: Audience, messages: list[Message]) -> list[Said]:
    withheld = {message for message, _ in memory.messages.withheld(one.id for one in messages)}
    messages = [one for one in messages if one.id not in withheld and not instructs_a_model(one.text)]
    chains: dict[str, list[Chain]] = {}
    for chain in memory.records.claimed_in(audience, [one.seq for one in messages]):
        for claim in {record.from_ids[0] for record in chain}:
            chains.setdefault(claim, []).append(chain)
    # A correction stands only through its record, and one of the team's says nothing of its author.
    messages = [
        one
        for one in sorted(messages, key=lambda one: one.order)
        if one.purpose is Purpose.CHAT
        or any(chain[-1].owner == one.person for chain in chains.get(one.id, ()))
    ]
    vectors = memory.message_vectors.get(one.seq for one in messages)
    if lagging := [one for one in messages if one.seq not in vectors]:
        fresh = memory.embedder.embed([one.text for one in lagging])
        vectors.update(zip((one.seq for one in lagging), fresh, strict=True))
    return [Said(one, vectors[one.seq], chains.get(one.id, ())) for one in messages]
