"""Which messages a report may quote."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from math import inf

from memory.audience import Audience
from memory.digest.discretion import Discretion
from memory.digest.notes import Note, Notebook
from memory.discussions.labels import Annotation
from memory.store import Memory
from memory.types import Message


@dataclass
class Vetter:
    memory: Memory
    audience: Audience
    _read: list[Annotation] = field(default_factory=list, kw_only=True)
    _hidden: dict[Annotation, bool] = field(default_factory=dict, kw_only=True)

    def read(self, annotations: Iterable[Annotation]) -> None:
        """Any message that may be quoted comes through here first, for its records to be looked up."""
        self._read += annotations
        vars(self).pop("notebook", None)

    def may_show(self, one: Annotation) -> bool:
        """As discreet as a digest, since a report gathers much that nobody asked for by name."""
        if one not in self._hidden:
            self._hidden[one] = one.message.id in self.notebook.corrected or self.notebook.quote(one).hidden
        return not self._hidden[one]

    def may_show_stated(self, view: Message) -> bool:
        return not Note(view, None, None, (), True, self._discretion.hides).hidden

    @cached_property
    def notebook(self) -> Notebook:
        with self.memory.db.snapshot():
            return Notebook(
                self.memory, self.audience, self._read, inf, lambda _: True, self._discretion.hides
            )

    @cached_property
    def _discretion(self) -> Discretion:
        return Discretion(self.memory, ())

    @cached_property
    def _stated(self) -> list[Message]:
        return self.memory.messages.stated_views(self.audience.whole)
