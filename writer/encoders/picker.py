"""An extractive reader with a trained adapter, which reads a question and several messages together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from memory.types import Vectors
from writer.encoders.adapted import OnDemand, load_adapted
from writer.encoders.embedder import token_states

ENCODER = "deepset/tinyroberta-squad2"
WEIGHTS = Path(__file__).parent / "weights/picker.npz"
MOST_TOKENS = 512
START, END, STALE = range(3)
UNREAD = -12.0  # The log-odds of a line for which there was no room.
WITHOUT = "Answers are chosen without the picker."


@dataclass(frozen=True)
class Page:
    """A question and lines of chat, as tokens."""

    encoding: Any
    tokens: list[list[int]]  # Of each line.
    starts: list[int]  # Of each line, in characters.

    @classmethod
    def of(cls, tokenizer: Any, question: str, lines: Sequence[str]) -> "Page":
        tokenizer.encode_special_tokens = True  # A typed "</s>" must not end the page.
        encoding = tokenizer.encode(question, " ".join(lines))
        starts = [0, *accumulate(len(line) + 1 for line in lines)]
        tokens: list[list[int]] = [[] for _ in lines]
        for at, (part, (start, _)) in enumerate(zip(encoding.sequence_ids, encoding.offsets, strict=True)):
            if part == 1:
                tokens[min(int(np.searchsorted(starts, start, "right")), len(lines)) - 1].append(at)
        return cls(encoding, tokens, starts)


@dataclass(frozen=True)
class Picked:
    """For each line."""

    answers: Vectors  # The log-odds that it holds the answer, against there being none.
    stale: Vectors  # The log-odds that it once held it.


class Picker:
    def __init__(self, path: Path = WEIGHTS) -> None:
        self.path = path
        self._encoder = OnDemand(lambda: load_adapted(ENCODER, path, MOST_TOKENS), WITHOUT)

    def read(self, question: str, lines: Sequence[str]) -> Picked:
        encoder = self._encoder.get()
        page = Page.of(encoder.tokenizer, question, lines)
        logits = encoder.head("head", token_states(encoder.session, page.encoding))
        ends = logits[:, :STALE] - logits[0, :STALE]
        found = [
            (np.logaddexp.reduce(ends[at]).sum(), logits[at[0], STALE]) if at else (UNREAD, UNREAD)
            for at in page.tokens
        ]
        answers, stale = np.array(found, np.float32).T
        return Picked(answers, stale)


@cache
def shared_picker() -> Picker:
    return Picker()
