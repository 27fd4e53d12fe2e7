"""What one endpoint takes in a request. Servers differ, and say so only by refusing."""

from dataclasses import dataclass, field
from typing import Any

from writer.runtime.prompt import Prompt, defuse

OPENING_TOKENS = 16
REASONING_TOKENS = 2048


@dataclass
class Dialect:
    reasons: bool | None = None  # None until it has been seen either way.
    _limit: str = "max_tokens"
    # For each field that a server may refuse, the values that are left to try.
    _always: dict[str, list[Any]] = field(default_factory=lambda: {"temperature": [0]})
    # Only for a model that reasons, since strict servers refuse fields that they do not know.
    _hints: dict[str, list[Any]] = field(
        default_factory=lambda: {
            "reasoning_effort": ["none", "low"],
            "chat_template_kwargs": [{"enable_thinking": False}],
        }
    )

    def body(self, model: str, prompt: Prompt) -> dict[str, Any]:
        return {
            "model": model,
            "messages": prompt.preamble.turns(defuse(prompt.text)),
            self._limit: prompt.max_tokens + OPENING_TOKENS + (REASONING_TOKENS if self.reasons else 0),
            **{name: values[0] for name, values in self._optional().items()},
        }

    def give_way(self, complaint: str) -> bool:
        """Change the field that a refusal names, or else a hint. False if nothing is left to change."""
        if self._limit == "max_tokens" and "max_completion_tokens" in complaint:
            self._limit = "max_completion_tokens"
            return True
        optional = self._optional()
        suspects = [name for name in optional if name in complaint] or [
            name for name in optional if name in self._hints
        ]
        if suspects:
            optional[suspects[0]].pop(0)
        return bool(suspects)

    def _optional(self) -> dict[str, list[Any]]:
        fields = self._hints | self._always if self.reasons else self._always
        return {name: values for name, values in fields.items() if values}
