"""Whom an agent reads as, and the chat commands as it calls them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from bot.chat.commands.call import Call, own_records
from bot.chat.people import accounts_meant, one_person
from bot.engine import Engine
from memory.audience import Audience, Channel, in_public
from memory.errors import SaysoError
from memory.store import Memory
from memory.types import Person, platform_of

NOBODY = Person(0, "")


@dataclass(frozen=True)
class Viewer:
    """The public, or one person. Their accounts are fixed at the start, so a later link widens nothing."""

    person: Person | None = None
    accounts: tuple[str, ...] = ()
    platform: str | None = None  # Whose public it is.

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
            channels, shared = memory.channels.all(), memory.policy.shared_platforms
            return in_public(channels, self.platform or _only_platform(channels.values(), shared), shared)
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


def _only_platform(channels: Iterable[Channel], shared: frozenset[str]) -> str:
    """Those that share their channels count as one."""
    platforms = {platform_of(one.space) for one in channels if one.open_to_all}
    if len(platforms) > 1 and not platforms <= shared:
        raise SaysoError(
            f"The public channels are on {' and '.join(sorted(platforms))}, which do not see each other. "
            "Start `sayso mcp` with --platform or --as, or list them in privacy.shared_platforms."
        )
    return min(platforms, default="")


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
