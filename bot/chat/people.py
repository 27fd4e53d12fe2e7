"""Finding people by name or mention, as far as whoever asks may know of them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from memory.audience import Audience
from memory.errors import SaysoError
from memory.language.text import shorten
from memory.store import Memory
from memory.types import Person, platform_of

MENTION = re.compile(r"<(\w+:[^\s<>]+)>")
SOMEONE = "@someone"
_SEVERAL_SERVERS = "discord"  # A data folder holds only one Slack workspace.


@dataclass(frozen=True)
class Acquaintances:
    """Someone who is hidden from the account looks like someone who does not exist."""

    memory: Memory
    account: str
    audience: Audience
    admin: bool = False

    def among(self, people: Iterable[Person]) -> list[Person]:
        """Those whom the account could meet. For an admin, all in their servers but hidden guests."""
        roster, everything = self.memory.roster, self.memory.operator_audience()

        def is_open(person: Person) -> bool:
            if self.admin:
                return not all((one := roster.account(id_)) and one.guest for id_ in person.accounts)
            return all(platform_of(id_) == "roster" for id_ in person.accounts)

        people = self._from_own_servers(people) if self.admin else list(people)
        doubtful = [person for person in people if not is_open(person)]
        hidden = set(roster.known_to(everything, doubtful) if self.admin else doubtful)
        hidden -= set(roster.known_to(self.audience, hidden))
        return [person for person in people if person not in hidden]

    def find(self, given: str) -> Person:
        mention = MENTION.fullmatch(given)
        found = self.mentioned(mention[1]) if mention else self.among(self.memory.roster.named(given))
        return one_person(found, self.with_names(given))

    def mentioned(self, account: str) -> list[Person]:
        """Anyone can type what a mention becomes. It finds more than a name only where the picker would."""
        roster = self.memory.roster
        if (person := roster.person_of(account)) is None:
            return []
        are_members = all((one := roster.account(id_)) and not one.guest for id_ in (account, self.account))
        in_picker = are_members and platform_of(account) == platform_of(self.account)
        return self._from_own_servers([person]) if in_picker else self.among([person])

    def belongs_elsewhere(self, person: Person) -> bool:
        """Whether they are known only from servers that the account is not in."""
        return not self._from_own_servers([person]) and any(
            map(self.memory.roster.spaces_of, person.accounts)
        )

    def with_names(self, text: str) -> str:
        return MENTION.sub(lambda it: next((f"@{one.name}" for one in self.mentioned(it[1])), SOMEONE), text)

    def _from_own_servers(self, people: Iterable[Person]) -> list[Person]:
        """Leave out those who have only Discord accounts, and share no server with a Discord caller."""
        people, roster = list(people), self.memory.roster
        if platform_of(self.account) != _SEVERAL_SERVERS:
            return people
        servers = roster.spaces_of(self.account)
        channels = frozenset(one.id for one in self.memory.channels.all().values() if one.space in servers)
        near = set(roster.known_to(Audience(channels), people))
        return [
            person
            for person in people
            if person in near
            or self.account in person.accounts
            or any(platform_of(id_) != _SEVERAL_SERVERS for id_ in person.accounts)
        ]


def one_person(found: list[Person], name: str) -> Person:
    if not found:
        raise SaysoError(f"I know nobody called {shorten(name, 80)}.")
    if len(found) > 1:
        choices = " or ".join(
            f"#{one.id} ({', '.join([one.name, *one.aliases[:1], one.accounts[0]])})" for one in found[:6]
        )
        raise SaysoError(f"Which {name} do you mean: {choices}? Give the number with its #.")
    return found[0]


def accounts_meant(person: Person, given: str) -> tuple[str, ...]:
    """An account's id means that account alone, and a name means all of the person's."""
    account = given.strip().removeprefix("@").strip("<>")
    return (account,) if account in person.accounts else person.accounts
