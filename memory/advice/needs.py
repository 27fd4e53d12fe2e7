"""Reading messages, sentence by sentence, for what their authors need or prefer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from memory.advice import cues
from memory.advice.classifier import FACETS, Classifier
from memory.advice.clauses import Clause, joined, own_sentences
from memory.advice.facets import UNMISTAKABLE, Facet, facets_named
from memory.advice.gathering import Said
from memory.store import Memory
from memory.text import STOP_WORDS, words
from memory.types import Kind, Message, Record, Vectors

MOST_SENTENCES = 8
LONGEST_MESSAGE = 2000
SECOND_FACET = 0.1  # "I'm vegan and I don't drink": the odds that a facet needs, where a word names it too.
# The least odds of a need: with a word of its facet and a "can't" or "prefer", with the word, and without.
CUED_ABOVE, NAMED_ABOVE, UNNAMED_ABOVE = 0.2, 0.45, 0.65
BARE_REPLY = 4  # Words. "Same here" means something only through its record.

_OF_A_THING = re.compile(r"(?:the|that|this|it|its|there|we|our|let)\b", re.IGNORECASE)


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

    @cached_property
    def is_a_need(self) -> bool:
        text, named = self.text, self.facets & facets_named(self.text)
        own, limits = cues.SELF.search(self.message.text), cues.FIRM.search(text) or cues.SOFT.search(text)
        lasts = any(one.search(text) for one in (cues.STATE, cues.HABIT, cues.LIFELONG, cues.CHANGE))
        if not own and not self.record and _OF_A_THING.match(text):
            return False
        if self._unmistakable:
            return True
        plain = " ".join(one.text for one in self.clauses if not cues.is_private(one.text))
        only_news = cues.is_private(text) and not (cues.FIRM.search(plain) or cues.SOFT.search(plain))
        if not named and (only_news or cues.JOKE.search(self.message.text)):
            return False  # "I'm allergic to spreadsheets lol", and news that only sounds like a need.
        if not (limits or lasts or (own and named and not cues.PAST.search(text))):
            return False
        cued = limits and (cues.SELF.search(text) or cues.FIRM.match(text)) and not cues.PAST.search(text)
        return bool(self.odds.sum() >= (UNNAMED_ABOVE if not named else CUED_ABOVE if cued else NAMED_ABOVE))

    @cached_property
    def facets(self) -> set[Facet]:
        shares = dict(zip(FACETS, self.odds / self.odds.sum(), strict=True))
        named = {facet for facet in facets_named(self.text) if shares[facet] >= SECOND_FACET}
        return {FACETS[int(np.argmax(self.odds))], *named, *self._unmistakable}

    @cached_property
    def _unmistakable(self) -> set[Facet]:
        if cues.JOKE.search(self.text):
            return set()
        return {facet for facet, pattern in UNMISTAKABLE.items() if pattern.search(self.text)}


class NeedReader:
    def __init__(self, memory: Memory, classifier: Classifier) -> None:
        self._memory, self._classifier = memory, classifier
        self._read: dict[int, list[Need]] = {}

    def read(self, found: Sequence[Said]) -> list[Need]:
        fresh = [one for one in found if one.message.seq not in self._read]
        self._read.update((one.message.seq, []) for one in fresh)
        if parts := [(one, *part) for one in fresh for part in self._parts(one)]:
            texts = [joined(clauses) for _, clauses, _ in parts]
            known = {
                text: one.vector for (one, _, _), text in zip(parts, texts, strict=True) if _is_all(one, text)
            }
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
            stated = [
                one for one in heads if one.owner == one.source and one.kind in (Kind.FACT, Kind.PREFERENCE)
            ]
            if stated:
                return [([Clause(one.content, "")], one) for one in stated]
        parts: list[tuple[Sequence[Clause], Record | None]] = [(sentence, None) for sentence in own]
        # A need may be one clause of a sentence that is mostly about something else.
        parts += [
            ([clause], None)
            for sentence in own
            if len(sentence) > 1
            for clause in sentence
            if cues.SELF.search(clause.text) and facets_named(clause.text) and not clause.is_a_reason
        ]
        return parts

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


def _is_all(said: Said, text: str) -> bool:
    return words(text) == words(said.message.text)
