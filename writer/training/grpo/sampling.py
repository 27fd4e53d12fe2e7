"""Sampling one reply under the rules by which `writer.runtime.decoding` picks the likeliest."""

import codecs
import re
from collections import defaultdict
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from writer.runtime.decoding import CANDIDATES
from writer.runtime.native import Logits
from writer.runtime.prompt import Preamble, Prompt, Reply
from writer.training.grpo.settings import Settings
from writer.training.tokens import Path, Tokens

ENDS_HERE = -1  # Stands for every other token, where one opening is the start of another.
_CHARACTERS = r"\[[^\]]+\]\+?"


@dataclass(frozen=True)
class Decision:
    """One draw, from softmax((the options' logits + their priors) / temperature)."""

    preamble: Preamble
    path: Path
    options: tuple[int, ...]
    priors: tuple[float, ...]
    chosen: int  # An index into the options.
    log_probability: float


class Outlook:
    """A model's view of the next token, which every rollout on one path shares."""

    def __init__(self, logits: Logits) -> None:
        shifted = logits - logits.max()
        self.log_odds = shifted - np.log(np.exp(shifted).sum())
        best = np.argpartition(-logits, min(CANDIDATES, len(logits) - 1))[:CANDIDATES]
        self.best = best[np.argsort(-logits[best])]


class Sampling:
    def __init__(
        self, prompt: Prompt, path: Path, tokens: Tokens, settings: Settings, chance: np.random.Generator
    ) -> None:
        self.reply = Reply(finished=False)
        self.decisions: list[Decision] = []  # Forced tokens are not among them.
        self.cut_off = False
        self._prompt, self._path, self._tokens = prompt, path, tokens
        self._settings, self._chance = settings, chance
        self._text = b""

    def steps(self) -> Generator[Path, Outlook, None]:
        """Yields each path at which it needs the model."""
        opening = yield from self._open()
        finished = opening in self._prompt.final_openings or (yield from self._write())
        self.reply = Reply(opening, self._text.decode(errors="ignore").strip(), finished)

    def _open(self) -> Generator[Path, Outlook, str]:
        priors = self._prompt.openings
        left = {opening: self._tokens.of_reply(opening) for opening in priors} or {"": ()}
        while len(left) > 1:
            branches: dict[int, dict[str, Path]] = defaultdict(dict)
            for opening, tokens in left.items():
                branches[tokens[0] if tokens else ENDS_HERE][opening] = tokens[1:]
            token = next(iter(branches))
            if len(branches) > 1:
                log_odds = (yield self._path).log_odds
                scores = [
                    np.logaddexp.reduce(np.delete(log_odds, [one for one in branches if one != ENDS_HERE]))
                    if option == ENDS_HERE
                    else log_odds[option]
                    for option in branches
                ]
                shares = [np.logaddexp.reduce([priors[one] for one in ones]) for ones in branches.values()]
                token = self._draw(list(branches), scores, shares)
            if token == ENDS_HERE:
                return next(iter(branches[token]))
            left, self._path = branches[token], (*self._path, token)
        opening, rest = left.popitem()
        self._path += rest
        return opening

    def _write(self) -> Generator[Path, Outlook, bool]:
        doubt, written = 0.0, 0
        while True:
            outlook = yield self._path
            if not (options := self._nucleus(outlook)):
                return False
            token = self._draw(options, outlook.log_odds[options].tolist(), [0.0] * len(options))
            if self._ends(token):
                return True
            doubt -= float(outlook.log_odds[token])
            self.cut_off = written == self._prompt.max_tokens
            if self.cut_off or doubt > self._prompt.most_doubt:
                return False
            self._text += self._tokens.piece(token) or b""
            self._path, written = (*self._path, token), written + 1

    def _nucleus(self, outlook: Outlook) -> list[int]:
        """The likeliest allowed tokens, until they are sure to hold `top_p` of what all allowed ones hold."""
        scores = outlook.log_odds[outlook.best].astype(np.float64) / self._settings.temperature
        weights = np.exp(scores - scores[0])
        after = np.append(weights[:0:-1].cumsum()[::-1], 0)
        options, held = [], 0.0
        for token, weight, unseen in zip(outlook.best.tolist(), weights, after, strict=True):
            if self._may_come(token):
                options.append(token)
                held += weight
                if held >= self._settings.top_p * (held + unseen):
                    break
        return options

    def _draw(self, options: Sequence[int], log_odds: Sequence[float], priors: Sequence[float]) -> int:
        if len(options) == 1:
            return options[0]
        scores = (np.array(log_odds, dtype=np.float64) + priors) / self._settings.temperature
        scores -= np.logaddexp.reduce(scores)
        chosen = int((scores + self._chance.gumbel(size=len(scores))).argmax())
        drawn = tuple(options), tuple(map(float, priors)), chosen, float(scores[chosen])
        self.decisions.append(Decision(self._prompt.preamble, self._path, *drawn))
        return options[chosen]

    def _may_come(self, token: int) -> bool:
        if self._ends(token):
            return bool(self._text.strip()) and self._prompt.may_write(self._text, ended=True)
        piece = self._tokens.piece(token)
        return (
            piece is not None
            and self._permits(piece)
            and self._prompt.may_write(self._text + piece, ended=False)
        )

    def _ends(self, token: int) -> bool:
        piece = self._tokens.piece(token) or b""
        return token in self._tokens.endings or (piece.startswith(b"\n") and not self._permits(piece))

    def _permits(self, piece: bytes) -> bool:
        if self._prompt.grammar is None:
            return True
        data = self._text + piece
        try:
            text, used = codecs.utf_8_decode(data, "strict", False)
        except UnicodeDecodeError:
            return False
        return bool(_beginnings(self._prompt.grammar).fullmatch(text + "\ufffd" * (used < len(data))))


@cache
def _beginnings(grammar: str) -> re.Pattern[str]:
    """Whatever can begin a sentence of a GBNF grammar that is a row of character classes, as ours are."""
    if not re.fullmatch(rf"root ::=( {_CHARACTERS})+", grammar):
        raise ValueError("only a row of character classes can be sampled")
    parts = re.findall(_CHARACTERS, grammar)
    return re.compile("".join(f"(?:{part}" for part in parts) + ")?" * len(parts))
