"""Prompts as tokens, through a GGUF's own chat template."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import llama_cpp
from llama_cpp.llama_chat_format import Jinja2ChatFormatter

from writer.runtime.native import Context
from writer.runtime.prompt import ModelError, Preamble, defuse

_OPEN_THOUGHT = re.compile(r"<((?:\w+:)?(?:think|thinking|thought|reasoning))>\s*\Z")
_MARK = "Marked"


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))


class ChatTemplate:
    def __init__(self, context: Context, name: str) -> None:
        source = llama_cpp.llama_model_chat_template(context.model, None)
        if not source:
            raise ModelError(f"{name} has no chat template. Choose an instruct model.")
        self._context = context
        start, end = (
            llama_cpp.llama_vocab_bos(context.vocabulary),
            llama_cpp.llama_vocab_eos(context.vocabulary),
        )
        self._start = [start] if llama_cpp.llama_vocab_get_add_bos(context.vocabulary) else []
        self._formatter = Jinja2ChatFormatter(source.decode(), self._text_of(end), self._text_of(start))
        # Some templates write today's date, and at midnight the kept preambles would no longer match.
        self._formatter.strftime_now = datetime.now().astimezone().strftime  # type: ignore[method-assign,assignment]
        self._way_in = self._way_into_a_reply()
        special = (
            self._text_of(token) for token in range(context.vocabulary_size) if context.is_special(token)
        )
        self._special = re.compile("|".join(re.escape(text) for text in special if text.strip()) or "(?!)")

    def tokens(self, preamble: Preamble, text: str) -> list[int]:
        rendered = self._render(preamble.turns(defuse(text, self._special)))
        tokens = self._context.tokenize(rendered + self._way_in)
        return tokens if tokens[:1] == self._start else self._start + tokens

    def preamble_tokens(self, preamble: Preamble) -> list[int]:
        first, second = self.tokens(preamble, "a"), self.tokens(preamble, "1")
        return first[: shared_length(first, second)]

    def reply_tokens(self, text: str) -> list[int]:
        """Tokenise text as it stands at the start of a line, where some tokenizers would add a space."""
        newline, both = (
            self._context.tokenize("\n"),
            self._context.tokenize("\n" + defuse(text, self._special)),
        )
        return both[shared_length(newline, both) :]

    def _render(self, turns: list[Any]) -> str:
        try:
            return self._formatter(messages=turns, enable_thinking=False).prompt
        except ValueError:  # The template has no system role.
            system, first, *rest = turns
            first["content"] = f"{system['content']}\n\n{first['content']}"
            return self._formatter(messages=[first, *rest], enable_thinking=False).prompt

    def _way_into_a_reply(self) -> str:
        """What a template leaves for the model to write before its answer, since our openings come next."""
        asked = self._render(Preamble("Hello").turns("Hi"))
        if thought := _OPEN_THOUGHT.search(asked):
            return f"\n</{thought[1]}>\n\n"
        # An earlier reply shows any header that an answer has, such as its channel.
        before = self._render(Preamble("Hello", (("Hi", _MARK),)).turns("Hi")).partition(_MARK)[0]
        header = before.removeprefix(asked) if before.startswith(asked) else ""
        return header if header.strip() else ""

    def _text_of(self, token: int) -> str:
        return self._context.piece(token).decode(errors="ignore") if token >= 0 else ""
