"""Reading messages, sentence by sentence, for what their authors need or prefer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from memory.advice import cues
from memory.advice.classifier import FACETS, Classifier
from memory.advice.clauses import Clause, joined, own_sentences
from memory.advice.facets import Facet, facets_named
from memory.advice.gathering import Said
from memory.store import Memory
from memory.text import STOP_WORDS, words
from memory.types import Kind, Message, Record, Vectors

MOST_SENTENCES = 8
LONGEST_MESSAGE = 2000
SECOND_FACET = 0.1  # "I'm vegan and I don't drink": the odds that a facet needs, where a word names it too.
BARE_REPLY = 4  # Words. "Same here" means something only through its record.


@dataclass(frozen=True, eq=False)
class Need:
    """One sentence of someone's about themselves. Its odds say whether it is a need at all."""

    said: Said
    clauses: Sequence[Clause]
    vector: Vectors
    odds: Vectors  # For each facet.
    record: Record | None = None  # Where the clauses are a record's.

    @property
    def message(self) -> Message:
        return self.said.message

    @property
    def text(self) -> str:
        return joined(self.clauses)

    @property
    def certainty(self) -> float:
        return float(self.odds.sum())

    @property
    def facets(self) -> set[Facet]:
        shares = dict(zip(FACETS, self.odds / self.odds.sum(), strict=True))
        named = {facet for facet in facets_named(self.text) if shares[facet] >= SECOND_FACET}
        return {FACETS[int(np.argmax(self.odds))], *named}


class NeedReader:
    def __init__(self, memory: Memory, classifier: Classifier) -> None:
        self._memory, self._classifier = memory, classifier
        self._read: dict[int, list[Need]] = {}

    def read(self, found: Sequence[Said]) -> list[Need]:
        fresh = [one for one in found if one.message.seq not in self._read]
        self._read.update((one.message.seq, []) for one in fresh)
        if parts := [(one, *part) for one in fresh for part in self._parts(one)]:
            texts = [joined(clauses) for _, clauses, _ in parts]
            known = {text: one.vector for (one, _, _), text in zip(parts, texts, strict=True) if _is_all(one, text)}
            if missing := sorted(set(texts) - known.keys()):
                known.update(zip(missing, self._memory.embedder.embed(missing), strict=True))
            vectors = np.array([known[text] for text in texts])
            odds = self._classifier.facet_odds(texts, vectors)
            for (one, clauses, record), vector, row in zip(parts, vectors, odds, strict=True):
                self._read[one.message.seq].append(Need(one, clauses, vector, row, record))
        return [need for one in found for need in self._read[one.message.seq]]

    def _parts(self, said: Said) -> list[tuple[Sequence[Clause], Record | None]]:
        message, text = said.message, said.message.text[:LONGEST_MESSAGE]
        own = own_sentences(text, self._others_named(message))[:MOST_SENTENCES]
        if own and len(words(text)) <= BARE_REPLY and not facets_named(text):
            heads = [chain[-1] for chain in said.chains if chain[-1].from_ids[0] == message.id]
            stated = [one for one in heads if one.owner == one.source and one.kind in (Kind.FACT, Kind.PREFERENCE)]
            if stated:
                return [([Clause(one.content, "")], one) for one in stated]
        parts: list[tuple[Sequence[Clause], Record | None]] = [(sentence, None) for sentence in own]
        # A need may be one clause of a sentence that is mostly about something else.
        parts += [
            ([clause], None)
            for sentence in own
            if len(sentence) > 1
            for clause in sentence
            if cues.SELF.search(clause.text) and facets_named(clause.text)
        ]
        return parts

    def _others_named(self, message: Message) -> set[str]:
        """Names as they are written, and in lower case too unless that makes an everyday word."""
        names = set()
        for key, people in self._memory.roster.named_in(message.text[:LONGEST_MESSAGE]).items():
            if all(person.id != message.person for person in people):
                spelt = {part for one in people for name in (one.name, *one.aliases) for part in (name, name.split()[0])}
                names |= spelt | ({one.lower() for one in spelt} if key not in STOP_WORDS | {"may"} else set())
        return names


def _is_all(said: Said, text: str) -> bool:
    return words(text) == words(said.message.text)
