"""Greedy decoding of one reply: first its opening, then text under a grammar."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from writer.runtime.native import Context, Grammar, Logits
from writer.runtime.prompt import Prompt, Reply
from writer.runtime.template import ChatTemplate

CANDIDATES = 400  # A model that likes none of its best tokens has nothing sound to say.
_ENDS_HERE = -1


class Decoding:
    def __init__(self, context: Context, template: ChatTemplate, prompt: Prompt, sequence: int) -> None:
        self.sequence = sequence
        self.position = 0
        self.pending: list[int] = []  # Chosen, but not yet evaluated.
        self.reply: Reply | None = None
        self._context, self._prompt = context, prompt
        self._openings = {opening: template.reply_tokens(opening) for opening in prompt.openings}
        self._opening, self._doubt = "", 0.0
        self._text, self._written = b"", 0
        self._grammar = Grammar(context, prompt.grammar) if prompt.grammar else None

    def advance(self, logits: Logits) -> None:
        """Choose what comes next, given the logits after everything that was pending."""
        self.position += len(self.pending)
        self.pending = []
        if self._openings:
            self._advance_opening(logits)
        if not self.pending and self.reply is None:
            self._advance_text(logits)

    def close(self) -> None:
        if self._grammar:
            self._grammar.close()

    def _advance_opening(self, logits: Logits) -> None:
        while len(self._openings) > 1:
            branches: dict[int, dict[str, list[int]]] = defaultdict(dict)
            for opening, tokens in self._openings.items():
                branches[tokens[0] if tokens else _ENDS_HERE][opening] = tokens[1:]
            if len(branches) > 1 and self.pending:
                return  # A choice needs fresh logits.
            token = self._choose_branch(branches, logits)
            if token == _ENDS_HERE:
                self._openings = {next(iter(branches[token])): []}
            else:
                self._openings = branches[token]
                self.pending.append(token)
        self._opening, rest = self._openings.popitem()
        self.pending += rest
        if self._opening in self._prompt.final_openings:
            self._finish(True)

    def _choose_branch(self, branches: dict[int, dict[str, list[int]]], logits: Logits) -> int:
        if len(branches) == 1:
            return next(iter(branches))
        others = np.delete(logits, [token for token in branches if token != _ENDS_HERE])
        scores = np.array(
            [
                (np.logaddexp.reduce(others) if token == _ENDS_HERE else logits[token])
                + np.logaddexp.reduce([self._prompt.openings[opening] for opening in openings])
                for token, openings in branches.items()
            ]
        )
        return list(branches)[int(scores.argmax())]

    def _advance_text(self, logits: Logits) -> None:
        for token in _best_first(logits):
            piece = self._context.piece(token)
            # A one-line reply is also over when the model wants to start another line.
            ends = self._context.ends_reply(token) or (piece.startswith(b"\n") and not self._permits(token))
            if ends and self._text.strip() and self._prompt.may_write(self._text, ended=True):
                return self._finish(True)
            if ends or self._context.is_special(token):
                continue
            if self._permits(token) and self._prompt.may_write(self._text + piece, ended=False):
                self._doubt += _surprise(logits, token)
                if self._written == self._prompt.max_tokens or self._doubt > self._prompt.most_doubt:
                    break
                if self._grammar:
                    self._grammar.accept(token)
                self._text += piece
                self._written += 1
                return self.pending.append(token)
        return self._finish(False)

    def _permits(self, token: int) -> bool:
        return self._grammar is None or self._grammar.permits(token)

    def _finish(self, finished: bool) -> None:
        self.reply = Reply(self._opening, self._text.decode(errors="ignore").strip(), finished)


def _surprise(logits: Logits, token: int) -> float:
    shifted = logits - logits.max()
    return float(np.log(np.exp(shifted).sum()) - shifted[token])


def _best_first(logits: Logits) -> Iterator[int]:
    yield int(logits.argmax())  # Nearly always enough, and needs no sort.
    best = np.argpartition(-logits, min(CANDIDATES, len(logits) - 1))[:CANDIDATES]
    yield from best[np.argsort(-logits[best])][1:].tolist()
