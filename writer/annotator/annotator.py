"""The trained annotator, loaded on first use."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from memory.discussions.labels import UNKNOWN_ACTS, Annotation, Backing, Matter, Side
from memory.language.text import language_of, words
from memory.types import Message, Vectors
from writer.annotator import appraisal, backing, context, cues, joining, state
from writer.annotator.encoder import LONGEST, MOST_TOKENS, Encoded, encode, to_input
from writer.annotator.graph import Network, sigmoid, softmax
from writer.annotator.sides import find_sides
from writer.encoders.adapted import OnDemand, base_of, load_adapted, read_weights
from writer.encoders.embedder import token_states

ENCODER = "sentence-transformers/all-MiniLM-L12-v2"
WEIGHTS = Path(__file__).parents[1] / "encoders/weights/annotator.npz"
MATTER_WEIGHTS = WEIGHTS.with_name("matters.npz")
RECALLED = 40
RECALLED_FOR_EACH = 2
LANGUAGE_CONTEXT = 3  # Earlier messages, which tell the language of a short one.
TELLS_ITS_LANGUAGE = 8  # Words.
# To start a discussion. Two parts of one matter are joined when read, but two matters never part.
EAGERNESS = 3.0
LIKE_ENOUGH = 0.3  # A cosine.


class TrainedAnnotator:
    most_remembered = 4096  # Encoded texts, since one question after another reads the same waiting messages.

    def __init__(self, path: Path = WEIGHTS) -> None:
        self._path = path
        self._encoder = OnDemand(
            lambda: load_adapted(base_of(path), path, MOST_TOKENS), "Messages wait unread."
        )
        self._remembered: dict[bytes, Encoded] = {}

    @cached_property
    def weights(self) -> Mapping[str, Vectors]:
        return read_weights(self._path)

    @cached_property
    def matter_weights(self) -> Mapping[str, Vectors]:
        return read_weights(MATTER_WEIGHTS)

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        keys = [hashlib.sha256(text.encode(errors="replace")).digest() for text in texts]
        remembered = self._remembered
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in remembered}:
            remembered.update(zip(new, encode(self._encoder.get(), list(new.values())), strict=True))
        if len(remembered) > self.most_remembered:
            # Replaced and not cleared, as another thread may be reading it.
            self._remembered = {key: remembered[key] for key in keys}
        return [remembered[key] for key in keys]

    def tokens(self, text: str) -> tuple[Sequence[tuple[int, int]], Vectors]:
        """Where each token lies in the text, and its state."""
        encoder = self._encoder.get()
        encoding = encoder.tokenizer.encode(text[:LONGEST])
        return encoding.offsets, token_states(encoder.session, encoding)

    def annotate(self, window: Sequence[Message], known: Mapping[int, Annotation]) -> list[Annotation]:
        fresh = map(state.to_state, self.encode([one.text for one in window if one.seq not in known]))
        states = np.array([known[one.seq].state if one.seq in known else next(fresh) for one in window])
        read = context.read_in_context(Network(self.weights, "context"), context.to_window(window, states))
        acts, responses = softmax(read.labels[:, context.ACT]), softmax(read.labels[:, context.RESPONSE])
        states[:, state.LEANING] = read.labels[:, context.LEANING]
        states[:, state.SIDED] = read.labels[:, context.SIDED]
        kin, flags = softmax(read.kin), sigmoid(states[:, state.CUES])
        discussions: list[int] = []
        rows: dict[str | None, int] = {}
        found = []
        for row, message in enumerate(window):
            if message.seq in known:
                discussions.append(known[message.seq].discussion)
            else:
                stated = rows.get(message.reply_to, rows.get(message.thread))
                answered = int(read.parents[row].argmax()) if stated is None else stated
                joined = _likeliest(discussions, kin[row], -message.seq)
                discussions.append(joined if stated is None else discussions[stated])
                # Where the platform names a parent that is gone, no other takes its place.
                unanswering = answered == row or message.reply_to not in (None, window[answered].id)
                annotation = Annotation(
                    message,
                    discussions[row],
                    None if unanswering else window[answered].seq,
                    acts[row].astype(np.float32),
                    float(responses[row, 1] - responses[row, 2]),
                    float(flags[row, cues.SENSITIVE.start]),
                    float(flags[row, cues.PASTED.start]),
                    states[row],
                    reversal=float(sigmoid(read.labels[row, context.REVERSAL.start])),
                )
                is_english = _is_english(window[max(row - LANGUAGE_CONTEXT, 0) : row + 1])
                found.append(annotation if is_english else _not_understood(annotation))
            rows[message.id] = row
        return found

    def recall(self, messages: Sequence[Message], earlier: Sequence[Annotation]) -> list[Annotation]:
        if not earlier:
            return []
        topics = np.array([one.topic for one in self.encode([one.text for one in messages])])
        likeness = topics @ np.array([one.state[state.TOPIC] for one in earlier]).T
        nearest = np.unique(np.argsort(-likeness)[:, :RECALLED_FOR_EACH])
        best = likeness.max(axis=0)
        return [
            earlier[at]
            for at in sorted(nearest, key=lambda at: -best[at])[:RECALLED]
            if best[at] >= LIKE_ENOUGH
        ]

    def sides(self, views: Sequence[Annotation]) -> list[Side]:
        return find_sides(Network(self.weights, "sides"), views)

    def matters(self, annotations: Sequence[Annotation]) -> list[Matter]:
        joined = joining.join(self.matter_weights, annotations)
        return [appraisal.appraise(self.matter_weights, *one) for one in joined]

    def as_matter(self, annotations: Sequence[Annotation]) -> Matter:
        return appraisal.appraise(self.matter_weights, annotations)

    def backing(self, views: Sequence[Annotation], topic: str, decision: Annotation | None) -> list[Backing]:
        return backing.backing(self.matter_weights, Network(self.weights, "sides"), views, topic, decision)


def _is_english(messages: Sequence[Message]) -> bool:
    """Whether the last of them is."""
    own = to_input(messages[-1].text)
    if len(words(own)) >= TELLS_ITS_LANGUAGE or not own.isascii():
        return language_of(own) == "en"
    return language_of(" ".join(to_input(one.text)[:200] for one in messages)) == "en"


def _not_understood(one: Annotation) -> Annotation:
    """Only its place among the messages stands."""
    return replace(one, acts=UNKNOWN_ACTS, agreement=0, sensitive=0, pasted=0, reversal=0, understood=False)


def _likeliest(discussions: Sequence[int], kin: Vectors, new: int) -> int:
    """The discussion whose messages have most of the probability. The message's own share is a new one's."""
    shares: dict[int, float] = defaultdict(float)
    for discussion, share in zip([*discussions, new], kin.tolist(), strict=False):
        shares[discussion] += share
    shares[new] *= EAGERNESS
    return max(shares, key=shares.__getitem__)
