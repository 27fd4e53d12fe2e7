"""What is asked of a language model, and what it gives back."""

import math
import re
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol, Self

from memory.errors import SaysoError, WriterCrashedError

ONE_LINE = r"root ::= [^\n\r]+"
_TEMPLATE_SYNTAX = re.compile(r"<[|｜]|</?\w+>|\[/?[A-Z_]+\]")


class ModelError(SaysoError):
    """The model could not be loaded or reached, whatever the prompt."""


class ModelCrashedError(ModelError, WriterCrashedError):
    """The model died or hung on these prompts. The next job starts it again."""


class NoRoomError(ModelError):
    """The model did not load with so many layers on the GPU, and might with fewer."""


@dataclass(frozen=True)
class Preamble:
    """The unchanging start of a prompt, which a local model evaluates only once."""

    instructions: str
    examples: tuple[tuple[str, str], ...] = ()
    tuned: bool = False  # The prompt that a preset's adapter was trained on.

    def turns(self, text: str) -> list[dict[str, str]]:
        turns = [{"role": "system", "content": self.instructions}]
        for asked, answered in self.examples:
            turns += [{"role": "user", "content": asked}, {"role": "assistant", "content": answered}]
        return [*turns, {"role": "user", "content": text}]


@dataclass(frozen=True)
class Prompt:
    preamble: Preamble
    text: str
    # The reply starts with one of these. Each maps to a log-prior, which is added to the model's own
    # log-probability: an unsure model follows the prior, and a sure one overrules it.
    openings: Mapping[str, float] = field(default_factory=dict)
    final_openings: frozenset[str] = frozenset()  # Nothing follows these.
    grammar: str | None = ONE_LINE  # GBNF for what follows the opening.
    max_tokens: int = 48
    # A local model gives up once its own text has surprised it by this many nats in all.
    most_doubt: float = math.inf
    # Given the text after the opening and whether it ends there, says if the model may write it.
    allows: Callable[[str, bool], bool] | None = None
    # Other ways in which an endpoint may write an opening, such as with a first name, and what each means.
    spellings: Mapping[str, str] = field(default_factory=dict)

    def may_write(self, text: bytes, *, ended: bool) -> bool:
        """`text` may stop in the middle of a character."""
        return self.allows is None or self.allows(text.decode(errors="ignore"), ended)

    def unguarded(self) -> Self:
        """For a model that is trusted with wording."""
        return replace(self, allows=None, most_doubt=math.inf, max_tokens=2 * self.max_tokens)


@dataclass(frozen=True)
class Reply:
    opening: str = ""
    text: str = ""
    finished: bool = True  # False if cut off, given up or malformed.
    declined: bool = False  # An endpoint would not take this one prompt, as when a content filter stops it.
    unguided: bool = field(default=False, compare=False)  # The priors had no part in its opening.


Steps = Generator[None, None, list[Reply]]


class LanguageModel(Protocol):
    name: str

    def steps(self, prompts: Sequence[Prompt]) -> Steps:
        """Answer the prompts, pausing wherever more urgent work may cut in."""

    def close(self) -> None: ...


Complete = Callable[[Sequence[Prompt]], list[Reply]]


def run_to_end(steps: Steps) -> list[Reply]:
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return list(end.value)


def defuse(text: str, special: re.Pattern[str] = _TEMPLATE_SYNTAX) -> str:
    """Break up anything that a tokenizer could read as a chat-template token."""
    return special.sub(lambda match: f"{match[0][0]} {match[0][1:]}", text)
