"""What a command is given when it runs."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from bot.chat.people import MENTION, SOMEONE, Acquaintances, accounts_meant
from bot.chat.view import Button
from bot.engine import Engine
from memory.audience import Audience, Channel
from memory.errors import SaysoError
from memory.query.compose import Composer
from memory.records.chains import Chain
from memory.store import Memory
from memory.types import Message, Person, platform_of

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
    # Given a stated view, and the message that its author has disowned.
    renew_surveys: Callable[[Message, Message | None], None] = lambda stated, disowned: None
    may_use: Callable[[str], bool] = lambda command: True

    @property
    def memory(self) -> Memory:
        return self.engine.memory

    @property
    def composer(self) -> Composer:
        return Composer(self.memory.zone_of(self.account))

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

    @property
    def acquaintances(self) -> Acquaintances:
        return Acquaintances(self.memory, self.account, self.audience, self.admin)

    def text(self, name: str) -> str:
        return self.acquaintances.with_names(self.arguments.get(name, ""))

    def person(self, name: str = "person") -> Person:
        return self.acquaintances.find(self.arguments[name])

    def person_even_if_hidden(self, name: str = "person") -> Person:
        """An admin who picks a hidden guest can have them erased, but is not told their name."""
        mention = MENTION.fullmatch(self.arguments[name])
        person = self.memory.roster.person_of(mention[1]) if mention else None
        known = self.acquaintances
        if mention and person and not (known.mentioned(mention[1]) or known.belongs_elsewhere(person)):
            return replace(person, name=SOMEONE, aliases=())
        return self.person(name)

    def pinned(self, name: str) -> str:
        """An argument that names a person or an account, in a form that no rename can change."""
        if MENTION.fullmatch(given := self.arguments[name]):
            return given
        person = self.person(name)
        meant = accounts_meant(person, given)
        return f"#{person.id}" if meant == person.accounts else meant[0]

    def account_of(self, name: str = "person") -> str:
        """The account that was named, or the named person's only one on the caller's platform."""
        person = self.person(name)
        meant = accounts_meant(person, self.arguments[name])
        first, *more = [one for one in meant if platform_of(one) == platform_of(self.account)] or meant
        if more:
            raise SaysoError(f"{person.name} has several accounts. Give one of: {', '.join(meant)}.")
        return first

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
        hidden = {
            record.id
            for chain in chains
            for record in chain
            if record.sensitive and record.owner is not None and record.id not in self.own_records
        }
        return [
            [record for record in chain if record.id not in hidden]
            for chain in chains
            if chain[-1].id not in hidden
        ]

    def button(self, label: str, command: str, *, asks: str | None = None, **arguments: str) -> Button:
        return Button(label, self.to_action(Invocation(command, arguments)), asks=asks)


def own_records(memory: Memory, audience: Audience, account: str) -> set[str]:
    return memory.records.ids_about(audience, own_accounts(memory, account))


def own_accounts(memory: Memory, account: str) -> list[str]:
    """Those that an account has a say over. Linking it to another that can sign in adds none."""
    person = memory.roster.person_of(account)
    unclaimed = [one for one in person.accounts if platform_of(one) in _NO_LOGIN] if person else []
    return [account, *unclaimed]
