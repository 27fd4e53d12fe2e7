"""Whom an agent reads as, and the chat commands as it calls them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from bot.chat.commands.call import Call, own_records
from bot.chat.people import accounts_meant, one_person
from bot.engine import Engine
from memory.audience import Audience, in_public
from memory.store import Memory
from memory.types import Person

NOBODY = Person(0, "")


@dataclass(frozen=True)
class Viewer:
    """The public, or one person. Their accounts are fixed at the start, so a later link widens nothing."""

    person: Person | None = None
    accounts: tuple[str, ...] = ()

    @classmethod
    def named(cls, memory: Memory, name: str) -> Self:
        person = one_person(memory.roster.named(name), name)
        return cls(person, accounts_meant(person, name))

    def now(self, memory: Memory) -> Self:
        """After any rename, merge or unlinking since the start."""
        if self.person is None:
            return self
        person = next(iter(memory.roster.get([self.person.id])), None)
        if person is None or set(person.accounts).isdisjoint(self.accounts):
            person = memory.roster.person_of(self.accounts[0]) or NOBODY
        return type(self)(person, tuple(one for one in self.accounts if one in person.accounts))

    def audience(self, memory: Memory) -> Audience:
        if self.person is None:
            return in_public(memory.channels.all())
        return memory.private_audience(self.accounts)

    def call(self, engine: Engine, **arguments: str) -> Call:
        return _AgentCall(
            engine,
            account=next(iter(self.accounts), ""),
            channel="",
            admin=False,
            audience=self.audience(engine.memory),
            arguments=arguments,
            to_action=lambda invocation: "",
            catch_up=lambda channel: None,
            viewer=self,
        )


@dataclass(frozen=True, kw_only=True)
class _AgentCall(Call):
    """A viewer may be nobody, or have several accounts."""

    viewer: Viewer

    @property
    def me(self) -> Person:
        return self.viewer.person or NOBODY

    @cached_property
    def own_records(self) -> set[str]:
        return {id_ for one in self.viewer.accounts for id_ in own_records(self.memory, self.audience, one)}
