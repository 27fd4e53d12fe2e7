"""Prompts and replies as a checkpoint's tokens, as `ChatTemplate` makes them from a GGUF's."""

import re
from typing import Any

from transformers.convert_slow_tokenizer import bytes_to_unicode

from writer.runtime.prompt import Preamble, defuse
from writer.runtime.template import shared_length

Path = tuple[int, ...]  # The tokens that follow a preamble.
_ENDINGS = ("<|im_end|>", "<|endoftext|>", "<|eot_id|>")  # llama.cpp ends a reply on these too.
_BYTES = {character: byte for byte, character in bytes_to_unicode().items()}


class Tokens:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        added = tokenizer.get_added_vocab()
        self._special = frozenset(added.values())
        self._special_text = re.compile("|".join(re.escape(text) for text in added if text.strip()) or "(?!)")
        self._preambles: dict[Preamble, list[int]] = {}
        self.end: int = tokenizer.eos_token_id
        self.endings = frozenset({self.end, *(added[text] for text in _ENDINGS if text in added)})

    def of_preamble(self, preamble: Preamble) -> list[int]:
        if preamble not in self._preambles:
            first, second = self._rendered(preamble, "a"), self._rendered(preamble, "1")
            self._preambles[preamble] = first[: shared_length(first, second)]
        return self._preambles[preamble]

    def of_prompt(self, preamble: Preamble, text: str) -> Path:
        return tuple(self._rendered(preamble, text)[len(self.of_preamble(preamble)) :])

    def of_reply(self, text: str) -> Path:
        return tuple(self._tokenizer.encode(defuse(text, self._special_text), add_special_tokens=False))

    def piece(self, token: int) -> bytes | None:
        """A byte-level token's text. None for a special token, and for the padding of the vocabulary."""
        name = None if token in self._special else self._tokenizer.convert_ids_to_tokens(token)
        return None if name is None else bytes(_BYTES[character] for character in name)

    def _rendered(self, preamble: Preamble, text: str) -> list[int]:
        turns = preamble.turns(defuse(text, self._special_text))
        rendered = self._tokenizer.apply_chat_template(
            turns, add_generation_prompt=True, tokenize=False, enable_thinking=False
        )
        return list(self._tokenizer.encode(rendered, add_special_tokens=False))
