"""Reading messages, whole and sentence by sentence, for what their authors need or prefer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from memory.advice import cues
from memory.advice.classifier import Classifier, Odds
from memory.advice.clauses import Clause, joined, own_sentences
from memory.advice.facets import Facet
from memory.advice.gathering import Said
from memory.store import Memory
from memory.text import STOP_WORDS, words
from memory.types import Kind, Message, Record, Vectors

MOST_SENTENCES = 8
LONGEST_MESSAGE = 2000
LIKELY = 0.3  # The odds at which a need has a facet.
LIKELY_UNOWNED = 0.6  # The same, in a message with no "I" or "my".
SURE = 0.7  # Below these odds, a sentence needs its whole message to agree.
BARE_REPLY = 4  # Words. "Same here" means something only through its record.


@dataclass(frozen=True, eq=False)
class Need:
    """Words of someone's about themselves. Without facets, they are no need at all."""

    said: Said
    clauses: Sequence[Clause]
    vector: Vectors
    odds: Odds
    record: Record | None = None  # Where the clauses are a record's.

    @property
    def message(self) -> Message:
        return self.said.message

    @property
    def text(self) -> str:
        return joined(self.clauses)

    @cached_property
    def facets(self) -> set[Facet]:
        likely = LIKELY if self.record or cues.SELF.search(self.message.text) else LIKELY_UNOWNED
        least = max(likely, *(self.odds[facet] / 2 for facet in Facet))
        facets = {facet for facet in Facet if self.odds[facet] >= least}
        if any(clause.of_kin for clause in self.clauses) and not cues.SELF.search(self.text):
            return facets & {Facet.TIME}  # A child's allergy is not the parent's, but their bedtime is.
        return facets

    @property
    def is_about_time(self) -> bool:
        return max(Facet, key=lambda facet: self.odds[facet]) is Facet.TIME

    def is_part_of(self, other: "Need") -> bool:
        return self.message.id == other.message.id and set(self.clauses) < set(other.clauses)


class NeedReader:
    def __init__(self, memory: Memory, classifier: Classifier) -> None:
        self._memory, self._classifier = memory, classifier
        self._read: dict[int, list[Need]] = {}
        self._vectors: dict[tuple[str, ...], Vectors] = {}

    def read(self, found: Sequence[Said]) -> list[Need]:
        fresh = [one for one in found if one.message.seq not in self._read]
        self._read.update((one.message.seq, []) for one in fresh)
        self._vectors.update((tuple(words(one.message.text)), one.vector) for one in fresh)
        parts = [(one, *part) for one in fresh for part in self._parts(one)]
        readings = self.weigh([joined(clauses) for _, clauses, _ in parts])
        wholes = {one.message.seq: odds for (one, _, _), (_, odds) in zip(parts, readings, strict=True)}
        for (one, clauses, record), (vector, alone) in zip(parts, readings, strict=True):
            whole = alone if record else wholes[one.message.seq]
            odds = {label: own if own >= SURE else min(own, whole[label]) for label, own in alone.items()}
            self._read[one.message.seq].append(Need(one, clauses, vector, odds, record))
        return [need for one in found for need in self._read[one.message.seq]]

    def weigh(self, texts: Sequence[str]) -> list[tuple[Vectors, Odds]]:
        if not texts:
            return []
        keys = [tuple(words(text)) for text in texts]
        if missing := {key: text for key, text in zip(keys, texts, strict=True) if key not in self._vectors}:
            self._vectors.update(zip(missing, self._memory.embedder.embed([*missing.values()]), strict=True))
        vectors = np.array([self._vectors[key] for key in keys])
        return list(zip(vectors, self._classifier.statements(texts, vectors), strict=True))

    def _parts(self, said: Said) -> list[tuple[Sequence[Clause], Record | None]]:
        """Each sentence, and last all of them together."""
        message, text = said.message, said.message.text[:LONGEST_MESSAGE]
        own = own_sentences(text, self._others_named(message))[:MOST_SENTENCES]
        if own and len(words(text)) <= BARE_REPLY and not self._says_enough(said):
            heads = [chain[-1] for chain in said.chains if chain[-1].from_ids[0] == message.id]
            stated = [
                one for one in heads if one.owner == one.source and one.kind in (Kind.FACT, Kind.PREFERENCE)
            ]
            if stated:
                return [([Clause(one.content, "")], one) for one in stated]
        whole = [[clause for sentence in own for clause in sentence]] if len(own) > 1 else []
        return [(clauses, None) for clauses in (*own, *whole)]

    def _says_enough(self, said: Said) -> bool:
        [(_, odds)] = self.weigh([said.message.text])
        return any(odds[facet] >= LIKELY for facet in Facet)

    def _others_named(self, message: Message) -> set[str]:
        """Names as they are written, and in lower case too unless that makes an everyday word."""
        names = set()
        for key, people in self._memory.roster.named_in(message.text[:LONGEST_MESSAGE]).items():
            if all(person.id != message.person for person in people):
                spelt = {
                    part
                    for one in people
                    for name in (one.name, *one.aliases)
                    for part in (name, name.split()[0])
                }
                names |= spelt | (
                    {one.lower() for one in spelt} if key not in STOP_WORDS | {"may"} else set()
                )
        return names
