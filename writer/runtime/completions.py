"""Reading a chat completion, which no grammar has held to the form that was asked for."""

import re
from dataclasses import dataclass
from typing import Any, Self

from memory.language.text import UNSPACED_RUN, WORD
from writer.runtime.prompt import Prompt, Reply

_DECORATION = r"[\s*`@]*"  # Such as the stars in "**stance:** @Bea".


@dataclass(frozen=True)
class Completion:
    text: str = ""  # Without any reasoning.
    finished: bool = False
    reasoned: bool = False
    declined: bool = False

    @classmethod
    def of(cls, choice: Any) -> Self:
        message, ending = choice["message"], choice.get("finish_reason")
        whole = message.get("content") or ""
        # Some templates write the opening tag themselves, and a reply that is cut off lacks the closing one.
        text = whole.rpartition("</think>")[2].partition("<think>")[0]
        reasoned = text != whole or bool(message.get("reasoning_content") or message.get("reasoning"))
        hidden = ending == "length" and not text.strip()
        declined = ending == "content_filter" or bool(message.get("refusal"))
        return cls(text.strip(), ending != "length", reasoned or hidden, declined)

    def to_reply(self, prompt: Prompt) -> Reply:
        text, finished = self.text, self.finished and bool(self.text)
        if self.declined:
            return Reply(finished=False, declined=True)
        if prompt.grammar and "\n" in text:
            text, finished = text.splitlines()[0], True
        if not prompt.openings:
            return Reply(text=text, finished=finished and _is_allowed(prompt, text))
        spellings = {**prompt.spellings, **{opening: opening for opening in prompt.openings}}
        for spelling in sorted(spellings, key=len, reverse=True):
            if (rest := _after(spelling, text)) is not None:
                opening = spellings[spelling]
                if opening in prompt.final_openings:
                    return Reply(opening, unguided=True)
                return Reply(opening, rest, finished and _is_allowed(prompt, rest), unguided=True)
        return Reply(finished=False)


def _is_allowed(prompt: Prompt, text: str) -> bool:
    """What a local model is kept to as it writes, an endpoint is held to afterwards."""
    ends = [*(word.end() for word in WORD.finditer(text)), len(text)]
    return prompt.allows is None or all(prompt.allows(text[:end], True) for end in ends)


def _after(opening: str, text: str) -> str | None:
    """The rest of a text that starts with the opening's whole words."""
    parts = ("[:：]" if part == ":" else re.escape(part) for part in re.findall(r":|[^\s:]+", opening))
    found = re.match(_DECORATION + _DECORATION.join(parts), text, re.IGNORECASE)
    if found is None:
        return None
    joint = text[found.end() - 1 : found.end() + 1]
    if re.fullmatch(r"\w\w", joint) and not UNSPACED_RUN.search(joint):
        return None
    return text[found.end() :].lstrip("*`").strip()
