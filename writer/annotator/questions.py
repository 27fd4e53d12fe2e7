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

from memory.language.text import WORD, fold
from memory.query.anchor import Intent
from memory.query.kinds import Asks
from memory.types import Vectors
from writer.annotator.graph import Array, Network, sigmoid, softmax
from writer.encoders.adapted import read_weights

WEIGHTS = Path(__file__).parents[1] / "encoders/weights/questions.npz"
KINDS = tuple(Asks)
FLAGS = ("history", "group", "mine", "follows", "repeats")
TOPIC_ABOVE = 0.3  # A word too many costs less than a word too few.
SURE_OF_KIND = 0.5  # Below this it is a plain question, since a wrong report misleads.
MOST_WORDS = 96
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
    """Logits: of each kind, of each flag, and of each word's being in the topic."""
    # (questions, words, width)
    seen = network.linear("states", noise(states), WIDTH) + network.linear("spelt", spelt, WIDTH)
    for layer in ("near", "far"):
        mixed = network.linear(f"{layer}.own", seen, WIDTH)
        mixed = mixed + network.linear(f"{layer}.all", seen.mean(1), WIDTH)[:, None]
        mixed[:, 1:] += network.linear(f"{layer}.before", seen[:, :-1], WIDTH)
        mixed[:, :-1] += network.linear(f"{layer}.after", seen[:, 1:], WIDTH)
        seen = seen + noise(mixed.clip(min=0))
    attention = softmax(network.linear("attention", seen, HEADS).swapaxes(1, 2))
    whole = noise((attention @ seen).reshape(len(seen), -1))
    topical = (seen + network.linear("asked", whole, WIDTH)[:, None]).clip(min=0)
    return (
        network.linear("kind", whole, len(KINDS)) + network.linear("bag", spelt.mean(1), len(KINDS)),
        network.linear("flags", whole, len(FLAGS)),
        network.linear("topic", topical, 1)[..., 0],
    )


def spelling_table(network: Network) -> Array:
    return network.weights[f"{network.name}.spellings.{SPELLINGS}x{SPELLING_WIDTH}"]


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
        kinds, flags, topical = (
            np.mean([squash(logits[at][0]) for logits in each], axis=0)
            for at, squash in enumerate((softmax, sigmoid, sigmoid))
        )
        asking = {span for span, one in zip(words.spans, topical, strict=True) if one < TOPIC_ABOVE}
        return Intent(
            KINDS[kinds.argmax()] if kinds.max() >= SURE_OF_KIND else Asks.FACT,
            # A very long question's end goes unread, and is kept.
            [word.span() for word in WORD.finditer(question) if word.span() not in asking],
            *(bool(one > 0.5) for one in flags),
        )
