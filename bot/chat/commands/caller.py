"""Which commands an account may use."""

from dataclasses import dataclass
from typing import Self

from bot.chat.commands.spec import Command
from bot.chat.platform import Rights
from bot.engine import Engine
from memory.errors import SaysoError


@dataclass(frozen=True)
class Caller:
    """An account's standing at one moment, from its platform, the config and the roster."""

    admin: bool
    roles: frozenset[str]
    limits: dict[str, list[str]]

    @classmethod
    def of(cls, engine: Engine, account: str, rights: Rights) -> Self:
        configured = engine.settings.rights
        admin = rights.admin or account in configured.admins or engine.memory.roster.is_admin(account)
        roles = {role.casefold() for role in rights.roles} | ({"admin"} if admin else set())
        return cls(admin, frozenset(roles), configured.commands)

    def authorise(self, command: Command) -> None:
        if refusal := self.refusal(command):
            raise SaysoError(refusal)

    def refusal(self, command: Command) -> str | None:
        if command.admin and not self.admin:
            return f"Only an admin can use /sayso {command.name}."
        roles = self.limits.get(command.name, self.limits.get(command.name.split()[0]))
        if roles is not None and self.roles.isdisjoint(role.casefold() for role in roles):
            return f"/sayso {command.name} is limited to: {', '.join(roles) or 'nobody'}."
        return None
