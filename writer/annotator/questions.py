"""What kind of question was asked, and which of its words are the topic.

A small network reads the annotator's state of each word, beside its spelling. Training runs the same lines.
"""

import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from memory.discussions.labels import LIKELY
from memory.language.text import WORD, content_words, fold
from memory.query.anchor import Intent
from memory.query.kinds import OF_VIEWS, Asks, Trait
from memory.types import Vectors
from writer.annotator.graph import Array, Network, largest, sigmoid, softmax
from writer.encoders.adapted import read_weights

WEIGHTS = Path(__file__).parents[1] / "encoders/weights/questions.npz"
KINDS = tuple(Asks)
TRAITS = tuple(Trait)
TOPIC_ABOVE = 0.3  # A word too many costs less than a word too few.
FAINT_TOPIC_ABOVE = 0.1  # For a plain question that stands alone, and would otherwise be about nothing.
SURE_OF_KIND, SURE_TO_STORE = 0.45, 0.65
MOST_WORDS = 96
LONGEST_CLOSING = 7  # Words, as in "please make a note of it". More go on with the statement.
WIDTH, HEADS, SPELLINGS, SPELLING_WIDTH = 96, 4, 8191, 48
_PIECE = re.compile(rf"{WORD.pattern}|\S")

# A text's tokens: where each lies, and its state. The first and last are the encoder's own marks.
Tokens = Callable[[str], tuple[Sequence[tuple[int, int]], Vectors]]


@dataclass(frozen=True)
class Words:
    """A question's words and punctuation, between a mark for its start and one for its end."""

    spans: Sequence[tuple[int, int]]
    states: Vectors
    spellings: Array


def to_words(question: str, tokens: Tokens) -> Words:
    spans = [piece.span() for piece in _PIECE.finditer(question)][:MOST_WORDS]
    places, states = tokens(question)
    starts = np.array([start for start, _ in places[1:-1]], int)
    within = np.array([(start <= starts) & (starts < end) for start, end in spans], np.float32)
    within = within.reshape(len(spans), len(starts))
    pooled = within @ states[1:-1] / within.sum(1, keepdims=True).clip(min=1)
    said = ["<s>", *(fold(question[start:end]).replace("'", "") for start, end in spans), "</s>"]
    spellings = [
        [zlib.crc32(one.encode(errors="replace")) % SPELLINGS for one in _spellings(before, word)]
        for before, word in zip(["", *said], said, strict=False)
    ]
    return Words([(0, 0), *spans, (0, 0)], np.vstack([states[:1], pooled, states[-1:]]), np.array(spellings))


def _spellings(before: str, word: str) -> list[str]:
    """Some of them survive a typo."""
    return [word, f"{before} {word}", f"{word[:4]}-", f"-{word[-3:]}", f"~{''.join(sorted(set(word)))}"]


def read_words(
    network: Network, states: Array, spelt: Array, noise: Callable[[Array], Array] = lambda values: values
) -> tuple[Array, Array, Array]:
    """Logits: of each kind, of each trait, and for each word of its being in the topic and left out."""
    # (questions, words, width)
    states = noise(states)
    seen = network.linear("states", states, WIDTH) + network.linear("spelt", spelt, WIDTH)
    for layer in ("near", "far"):
        mixed = network.linear(f"{layer}.own", seen, WIDTH)
        mixed = mixed + network.linear(f"{layer}.all", seen.mean(1), WIDTH)[:, None]
        mixed[:, 1:] += network.linear(f"{layer}.before", seen[:, :-1], WIDTH)
        mixed[:, :-1] += network.linear(f"{layer}.after", seen[:, 1:], WIDTH)
        seen = seen + noise(mixed.clip(min=0))
    attention = softmax(network.linear("attention", seen, HEADS).swapaxes(1, 2))
    whole = noise((attention @ seen).reshape(len(seen), -1))
    marked = (seen + network.linear("asked", whole, WIDTH)[:, None]).clip(min=0)
    kinds = network.linear("kind", whole, len(KINDS)) + network.linear("gist", states.mean(1), len(KINDS))
    kinds = kinds + network.linear("telling", noise(largest(seen, 1)), len(KINDS))
    return kinds, network.linear("traits", whole, len(TRAITS)), network.linear("words", marked, 2)


def spelling_table(network: Network) -> Array:
    return network.weights[f"{network.name}.spellings.{SPELLINGS}x{SPELLING_WIDTH}"]


def _likeliest(probabilities: Vectors) -> Asks:
    """A wrong report misleads. In doubt it is a survey, which shows every side, or a plain question."""
    kind = KINDS[probabilities.argmax()]
    least = SURE_TO_STORE if kind is Asks.REMEMBER else SURE_OF_KIND
    if probabilities.max() >= least or kind in (Asks.FACT, Asks.SURVEY, Asks.VIEW):
        return kind
    is_of_views = sum(probabilities[KINDS.index(one)] for one in OF_VIEWS) >= LIKELY
    return Asks.SURVEY if is_of_views and kind is not Asks.REASONS else Asks.FACT


def _is_requested(question: str, statement: Sequence[tuple[int, int]]) -> bool:
    """Nothing is stored unasked: words before the statement must ask for it, or a few after it."""
    opening, closing = question[: statement[0][0]], question[statement[-1][1] :]
    is_brief = len(WORD.findall(closing)) <= LONGEST_CLOSING
    return bool(content_words(opening) or (is_brief and content_words(closing)))


class QuestionReader:
    def __init__(self, tokens: Tokens, path: Path = WEIGHTS) -> None:
        self._tokens, self._path = tokens, path

    @cached_property
    def _networks(self) -> list[Network]:
        """They were trained alike from different starts, and their probabilities are averaged."""
        weights = read_weights(self._path)
        return [Network(weights, name) for name in sorted({key.partition(".")[0] for key in weights})]

    def understand(self, question: str) -> Intent:
        words = to_words(question, self._tokens)
        each = [
            read_words(one, words.states[None], spelling_table(one)[words.spellings].sum(1)[None])
            for one in self._networks
        ]
        kinds, traits, marks = (
            np.mean([squash(logits[at][0]) for logits in each], axis=0)
            for at, squash in enumerate((softmax, sigmoid, sigmoid))
        )
        kind = _likeliest(kinds)
        told = frozenset(trait for trait, one in zip(TRAITS, traits, strict=True) if one > LIKELY)
        lacks_topic = kind is Asks.FACT and Trait.FOLLOWS not in told and marks[:, 0].max() < TOPIC_ABOVE
        least = FAINT_TOPIC_ABOVE if lacks_topic else TOPIC_ABOVE
        asking = {span for span, one in zip(words.spans, marks[:, 0], strict=True) if one < least}
        # A very long question's end goes unread, and is kept.
        topic = [word.span() for word in WORD.finditer(question) if word.span() not in asking]
        if kind is Asks.REMEMBER and topic and not _is_requested(question, topic):
            kind = Asks.FACT
        return Intent(
            kind,
            topic,
            told,
            [span for span, one in zip(words.spans, marks[:, 1], strict=True) if one > LIKELY],
        )
