"""What a command is given when it runs."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from bot.chat.questions import MENTION, with_names, zone_of
from bot.chat.view import Button
from bot.engine import Engine
from memory.audience import Audience, Channel
from memory.errors import SaysoError
from memory.query.compose import Composer
from memory.records import Chain
from memory.speech import is_sensitive
from memory.store import Memory
from memory.text import shorten
from memory.types import Person, platform_of

_NO_LOGIN = ("import", "roster")  # Nobody can sign in as one of these accounts.


@dataclass(frozen=True)
class Invocation:
    command: str
    arguments: Mapping[str, str] = field(default_factory=dict)
    page: int = 0
    confirmed: bool = False


@dataclass(frozen=True)
class Call:
    engine: Engine
    account: str
    channel: str
    admin: bool
    audience: Audience  # What the account can read. Being an admin adds nothing to it.
    arguments: Mapping[str, str]
    to_action: Callable[[Invocation], str]
    catch_up: Callable[[str], None]
    forget_accounts: Callable[[Collection[str]], None] = lambda accounts: None  # From the running bot.
    listens: Callable[[str], bool] = lambda channel: False

    @property
    def memory(self) -> Memory:
        return self.engine.memory

    @property
    def composer(self) -> Composer:
        return Composer(zone_of(self.memory, self.account))

    @property
    def me(self) -> Person:
        person = self.memory.roster.person_of(self.account)
        if person is None:
            raise SaysoError("I don't know your account yet. Please try again in a moment.")
        return person

    def this_channel(self) -> Channel:
        channel = self.memory.channels.get(self.channel)
        if channel is None or channel.id not in self.audience.channels:
            raise SaysoError("Run this in the channel concerned, once I have been invited to it.")
        return channel

    def text(self, name: str) -> str:
        return with_names(self.memory, self.arguments.get(name, ""))

    def person(self, name: str = "person") -> Person:
        given = self.arguments[name]
        mention, roster = MENTION.fullmatch(given), self.memory.roster
        found = roster.named(mention[1] if mention else given)
        return one_person(found if mention else self.may_look_up(found), self.text(name))

    def pinned(self, name: str) -> str:
        """An argument that names a person, in a form that no rename can change."""
        return given if MENTION.fullmatch(given := self.arguments[name]) else f"#{self.person(name).id}"

    def may_look_up(self, people: Iterable[Person]) -> list[Person]:
        """Those whom the caller could meet. For an admin, all but the guests of hidden channels."""
        roster, everything = self.memory.roster, self.memory.operator_audience()

        def is_open(person: Person) -> bool:
            if self.admin:
                return not all((one := roster.account(id_)) and one.guest for id_ in person.accounts)
            return all(platform_of(id_) == "roster" for id_ in person.accounts)

        people = list(people)
        doubtful = [person for person in people if not is_open(person)]
        hidden = set(roster.known_to(everything, doubtful) if self.admin else doubtful)
        hidden -= set(roster.known_to(self.audience, hidden))
        return [person for person in people if person not in hidden]

    def account_of(self, name: str = "person") -> str:
        """The account that was named, or the named person's only one on the caller's platform."""
        given, person = self.arguments[name].strip("<>"), self.person(name)
        here = [one for one in person.accounts if platform_of(one) == platform_of(self.account)]
        if given not in person.accounts and len(here or person.accounts) > 1:
            raise SaysoError(
                f"{person.name} has several accounts. Give one of: {', '.join(person.accounts)}."
            )
        return given if given in person.accounts else (here or person.accounts)[0]

    @cached_property
    def own_records(self) -> set[str]:
        return own_records(self.memory, self.audience, self.account)

    def chain(self) -> Chain:
        wanted = self.arguments["record"].strip("`[]").lower()
        chain = next(iter(self.discreet([self.memory.records.chain_of(self.audience, wanted)])), [])
        if all(record.id != wanted for record in chain):  # The same words whether it is missing or hidden.
            raise SaysoError("I have no such record. /sayso me and /sayso about show each record's id.")
        return chain

    def discreet(self, chains: Iterable[Chain]) -> list[Chain]:
        """Leave out sensitive records about other people. If a head is one, its whole chain is left out."""
        chains = list(filter(None, chains))
        others = [
            record
            for chain in chains
            for record in chain
            if record.owner is not None and record.id not in self.own_records
        ]
        claims = self.memory.messages.get(self.audience, (record.from_ids[0] for record in others))
        hidden = {
            record.id
            for record in others
            if (claim := claims.get(record.from_ids[0])) is None
            or is_sensitive(f"{record.content}\n{claim.text}")
        }
        return [
            [record for record in chain if record.id not in hidden]
            for chain in chains
            if chain[-1].id not in hidden
        ]

    def button(self, label: str, command: str, *, asks: str | None = None, **arguments: str) -> Button:
        return Button(label, self.to_action(Invocation(command, arguments)), asks=asks)


def own_records(memory: Memory, audience: Audience, account: str) -> set[str]:
    """The records that an account has a say over. Linking it to another that can sign in adds none."""
    person = memory.roster.person_of(account)
    unclaimed = [one for one in person.accounts if platform_of(one) in _NO_LOGIN] if person else []
    return memory.records.ids_about(audience, [account, *unclaimed])


def one_person(found: list[Person], name: str) -> Person:
    if not found:
        raise SaysoError(f"I know nobody called {shorten(name, 80)}.")
    if len(found) > 1:
        choices = " or ".join(
            f"#{one.id} ({', '.join([one.name, *one.aliases[:1], one.accounts[0]])})" for one in found[:6]
        )
        raise SaysoError(f"Which {name} do you mean: {choices}? Give the number with its #.")
    return found[0]
