"""Finding the messages in which the people concerned may have stated a need, or taken one back."""

from collections.abc import Sequence, Set
from dataclasses import dataclass

import numpy as np

from memory.advice.facets import Facet
from memory.advice.judgement import CHANGE, NEED
from memory.advice.skimmer import Skimmer
from memory.audience import Audience
from memory.chat.excerpts import excerpt
from memory.index.vectors import Among
from memory.language.passages import is_long, passages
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
LONGEST_MESSAGE = 2000  # That the judge reads whole.
AROUND = 3  # Passages on either side, of a longer one.


@dataclass(frozen=True)
class Said:
    message: Message
    vector: Vectors
    skimmed: str  # Its text, or the passage of a long one that most likely states a need.
    chains: Sequence[Chain] = ()  # Those in which it makes a claim.


def gather(
    memory: Memory,
    audience: Audience,
    people: Sequence[Person],
    facets: Set[Facet],
    question: Vectors,
    skimmer: Skimmer,
) -> list[Said]:
    """The likeliest first. A message that is held back can still state a need: the profile screens that."""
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
            *memory.messages.numbered(audience.whole, seqs),
            *memory.messages.get(audience, claims).values(),
        }
        ids = {person.id for person in people}
        found = _usable(memory, audience, skimmer, [one for one in messages if one.person in ids])
    if not found:
        return []
    vectors = np.array([one.vector for one in found])
    readings = skimmer.statements([one.skimmed for one in found], vectors)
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
    later = memory.messages.numbered(audience.whole, seqs.union(memory.indexing.newest_pending(UNINDEXED)))
    found = _usable(
        memory,
        audience,
        skimmer,
        [one for one in later if one.person == person.id and one.order > message.order],
    )
    if not found:
        return []
    readings = skimmer.statements([one.skimmed for one in found], np.array([one.vector for one in found]))
    least = 2 * skimmer.worth_reading  # This runs once for every need, so it lets less through.
    return [
        one
        for one, probabilities in zip(found, readings, strict=True)
        if one.chains or probabilities[CHANGE] >= least
    ]


def _usable(memory: Memory, audience: Audience, skimmer: Skimmer, messages: list[Message]) -> list[Said]:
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
    found = [Said(one, vectors[one.seq], one.text, chains.get(one.id, ())) for one in messages]
    by_passage = memory.message_vectors.get_passages(one.seq for one in messages if is_long(one.text))
    return [_by_passage(one, by_passage.get(one.message.seq), skimmer) for one in found]


def _by_passage(said: Said, vectors: Vectors | None, skimmer: Skimmer) -> Said:
    """A long message is skimmed by its likeliest passage, and the judge reads around that."""
    if vectors is None or len(vectors) != len(texts := passages(said.message.text)) + 1:
        return said
    readings = skimmer.statements(texts, vectors[1:])
    best = int(np.argmax([max(reading[facet] for facet in Facet) for reading in readings]))
    around = "\n".join(texts[max(best - AROUND, 0) : best + AROUND + 1])
    message = excerpt(said.message, around) if len(said.message.text) > LONGEST_MESSAGE else said.message
    return Said(message, vectors[best + 1], texts[best], said.chains)
