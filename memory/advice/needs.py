"""Reading messages for what their authors need or prefer, and for the clauses that say it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from memory.advice import cues
from memory.advice.clauses import Clause, causes, joined, own_clauses, passages, private_words
from memory.advice.facets import Facet
from memory.advice.gathering import LONGEST_MESSAGE, Said
from memory.advice.judgement import NEED, Judge, Judgement, Probabilities
from memory.language.speech import only_asks
from memory.language.text import STOP_WORDS, words
from memory.store import Memory
from memory.types import Kind, Message, Record, Vectors

LIKELY = 0.3  # The probability at which a passage states a need of a facet.
LIKELY_UNOWNED = 0.6  # The same, in a message with no "I" or "my".
BESIDE = 0.6  # A second facet's probability, as a share of the first's.
MEANT = 0.4  # The mean of its probability of a facet and of being a need at all. Banter has only the first.
FAINT = 0.1  # Enough in words that are close to the question's, or that take something back.
STATES_IT = 0.5  # A clause's probability, as a share of the best clause's.
DOUBTFUL = 0.1  # The probability of a private word at which a clause that can be spared is left out.
BARE_REPLY = 4  # Words. "Same here" means something only through its record.


@dataclass(frozen=True, eq=False)
class Need:
    """Clauses of someone's about themselves. Without facets, they are only faintly a need."""

    said: Said
    passage: str
    reading: Judgement
    clauses: Sequence[Clause]
    probabilities: Probabilities  # Nought for the facets that other clauses of the passage state.
    memory: Memory
    record: Record | None = None  # Where the passage is a record's.

    @property
    def message(self) -> Message:
        return self.said.message

    @property
    def text(self) -> str:
        return joined(self.clauses)

    @cached_property
    def vector(self) -> Vectors:
        is_whole = words(self.text) == words(self.message.text)
        return self.said.vector if is_whole else self.memory.embedder.embed([self.text])[0]

    @cached_property
    def facets(self) -> set[Facet]:
        likely = LIKELY if self.record or cues.SELF.search(self.message.text) else LIKELY_UNOWNED
        first = max(self.reading.probabilities[facet] for facet in Facet)
        if (first + self.probabilities[NEED]) / 2 < MEANT:
            return set()
        least = max(likely, BESIDE * first)
        return {facet for facet in Facet if self.probabilities[facet] >= least}

    @property
    def is_about_time(self) -> bool:
        return max(Facet, key=lambda facet: self.probabilities[facet]) is Facet.TIME


class NeedReader:
    def __init__(self, memory: Memory, judge: Judge) -> None:
        self._memory, self._judge = memory, judge
        self._read: dict[int, list[Need]] = {}
        self._readings: dict[str, Judgement] = {}

    def read(self, found: Sequence[Said]) -> list[Need]:
        fresh = [one for one in found if one.message.seq not in self._read]
        self._read.update((one.message.seq, []) for one in fresh)
        self._add(
            [(one, text, None) for one in fresh for text in passages(one.message.text[:LONGEST_MESSAGE])]
        )
        bare = [
            one
            for one in fresh
            if 0 < len(words(one.message.text)) <= BARE_REPLY
            and not any(need.facets for need in self._read[one.message.seq])
        ]
        self._add([(one, record.content, record) for one in bare for record in _own_records(one)])
        return [need for one in found for need in self._read[one.message.seq]]

    def _add(self, texts: Sequence[tuple[Said, str, Record | None]]) -> None:
        if unread := list({text for _, text, _ in texts} - self._readings.keys()):
            self._readings.update(zip(unread, self._judge.statements(unread), strict=True))
        for said, text, record in texts:
            reading = self._readings[text]
            is_a_poll = only_asks(text) and not cues.SELF.search(text)  # "Bowling or karaoke?"
            if not is_a_poll and max(reading.probabilities[label] for label in (*Facet, NEED)) >= FAINT:
                own = own_clauses(text, self._others_named(said.message))
                self._read[said.message.seq] += [
                    Need(said, text, reading, clauses, probabilities, self._memory, record)
                    for clauses, probabilities in _needs(own, reading)
                ]

    def _others_named(self, message: Message) -> set[str]:
        """Names as they are written, and in lower case too unless that makes an everyday word."""
        names = set()
        for key, callings in self._memory.roster.callings_in(message.text[:LONGEST_MESSAGE]).items():
            if all(one.person != message.person for one in callings):
                spelt = {one.spelling for one in callings if not one.doubtful}
                is_word = key in STOP_WORDS | {"may"} or all(one.surname for one in callings)
                names |= spelt if is_word else spelt | {one.lower() for one in spelt}
        return names


def _own_records(said: Said) -> list[Record]:
    heads = [chain[-1] for chain in said.chains if chain[-1].from_ids[0] == said.message.id]
    return [one for one in heads if one.owner == one.source and one.kind in (Kind.FACT, Kind.PREFERENCE)]


def _needs(own: Sequence[Clause], reading: Judgement) -> Iterator[tuple[Sequence[Clause], Probabilities]]:
    """Facets that the same clauses state make one need."""
    probabilities = dict(reading.probabilities)
    labels: list[str] = [facet for facet in Facet if probabilities[facet] >= LIKELY]
    stated: dict[tuple[Clause, ...], list[str]] = {}
    for label in labels or [NEED]:
        if clauses := _stating(own, label, reading):
            stated.setdefault(clauses, []).append(label)
    for clauses, theirs in stated.items():
        yield clauses, probabilities | {one: 0.0 for one in labels if one not in theirs}


def _stating(own: Sequence[Clause], label: str, reading: Judgement) -> tuple[Clause, ...]:
    def probabilities(start: int, end: int) -> float:
        """The mean of its likelier half, since a reason may sit inside the clause."""
        tokens = sorted(reading.within(start, end, label), reverse=True)
        likelier = tokens[: (len(tokens) + 1) // 2]
        return float(sum(likelier) / max(len(likelier), 1))

    scores = {one: probabilities(one.start, one.end) for one in own}
    best = max(scores.values(), default=0.0)
    # The need may lie in the words about someone else.
    if not best or best < STATES_IT * probabilities(0, reading.starts[-1] + 1):
        return ()
    stating = [one for one in own if scores[one] >= STATES_IT * best]
    # Even with a gap in it, a reason says too much. But it may hold the only day: "therapy on Tuesdays".
    reasons = {
        one
        for one in causes(own)
        if private_words(one, reading, DOUBTFUL) or (label == Facet.TIME and not cues.tells_when(one.text))
    }
    plain = [one for one in stating if one not in reasons and not private_words(one, reading)]
    told = cues.times_in(joined(plain))
    kept = [one for one in stating if one in plain or not plain or cues.times_in(one.text) - told]
    kept += [
        one
        for before, one in pairwise(own)
        if before in kept and _completes(one, label) and not private_words(one, reading)
    ]
    # "Is there sesame in it? I'm allergic" names the thing in the clause before.
    kept += [
        before
        for before, one in pairwise(own)
        if one in kept
        and label != Facet.TIME
        and cues.POINTS_BACK.search(one.text)
        and not private_words(before, reading, DOUBTFUL)
    ]
    return tuple(one for one in own if one in kept)


def _completes(clause: Clause, label: str) -> bool:
    """Without its "but I can't have it", "I love cheese" would mislead."""
    first = words(clause.text)[0]
    says_when = label == Facet.TIME and cues.tells_when(clause.text)
    return first in ("but", "except") or (first == "so" and says_when)
