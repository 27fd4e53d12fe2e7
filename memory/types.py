"""The values that memory holds. Times are seconds since the epoch."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, tzinfo
from enum import StrEnum
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

GROUP = "GROUP"
CORRECTION = "correction"  # Stands where a model's name would, on a record that a person wrote.
REMEMBERED = "remembered"  # The same, on one that they asked the bot to remember.
NEXT_REVISION = 0.001  # Added to the revision of a message that Sayso rewrites. Any real edit is later.
Vectors = NDArray[np.float32]


class Embedder(Protocol):
    name: str

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return a unit vector for each text."""


@dataclass(frozen=True)
class Policy:
    """The team's choices about what is kept and shown."""

    timezone: tzinfo = UTC
    opt_in: bool = False
    person_records: bool = True
    retention_days: int | None = None
    shared_platforms: frozenset[str] = frozenset()


class Layer(StrEnum):
    CORE = "core"
    PROFILE = "profile"
    INTERACTION = "interaction"
    INSIGHT = "insight"


class Kind(StrEnum):
    FACT = "fact"
    PREFERENCE = "preference"
    STANCE = "stance"
    COMMITMENT = "commitment"
    OBSERVATION = "observation"
    DECISION = "decision"
    RELATION = "relation"
    NORM = "norm"


class Purpose(StrEnum):
    CHAT = "chat"
    QUESTION = "question"  # Put to the bot: stored, but never evidence or Writer input.
    CORRECTION = "correction"


@dataclass(frozen=True)
class Account:
    """An identity that a platform vouches for. Rights and audiences belong to it, never to a person."""

    id: str  # `slack:U1`, `discord:2` or `import:Ana`
    name: str
    aliases: tuple[str, ...] = ()
    guest: bool = False  # Reads only the channels that they are in: a guest or an outsider.
    left: bool = False
    bot: bool = False
    timezone: str | None = None
    anonymous: bool = False  # Its name is a label that many share, so no mention of that finds it.


@dataclass(frozen=True)
class Person:
    id: int
    name: str
    aliases: tuple[str, ...] = ()
    accounts: tuple[str, ...] = ()
    role: str = ""
    left: bool = False
    opted_out: bool = False
    advice: bool = True  # Advice may use what they said of themselves.


@dataclass(frozen=True)
class Incoming:
    """A message as a platform or a file gives it."""

    id: str
    channel: str
    account: str
    ts: float
    text: str
    reply_to: str | None = None
    thread: str | None = None
    url: str | None = None
    revision: float = 0  # When it was last edited. The newest revision wins.
    purpose: Purpose = Purpose.CHAT


@dataclass(frozen=True)
class Message:
    seq: int
    id: str
    channel: str
    channel_name: str
    account: str
    person: int
    speaker: str
    ts: float
    text: str
    reply_to: str | None = None
    thread: str | None = None
    url: str | None = None
    revision: float = 0
    waiting: bool = False  # The Writer has yet to see it.
    purpose: Purpose = Purpose.CHAT
    anonymous: bool = False  # Its account was deleted, so nothing ties it to its author's other messages.
    whole: str = ""  # All that it says, where `text` is only a passage of that.
    sensitive: bool = False  # It touches someone's private life. An unscreened read leaves this unset.

    @property
    def order(self) -> tuple[float, int]:
        return self.ts, self.seq


@dataclass(frozen=True)
class Record:
    seq: int
    id: str
    owner: int | None  # None is the group.
    owner_name: str
    source: int
    source_name: str
    layer: Layer
    kind: Kind
    content: str
    from_ids: tuple[str, ...]
    chain: str
    ts: float
    channel: str
    channel_name: str
    model: str
    supersedes: str | None = None  # As the audience that read it sees the chain.
    sensitive: bool = False  # One of its messages is.

    @property
    def scope(self) -> str:
        return GROUP if self.owner is None else "PERSON"

    @property
    def hearsay(self) -> bool:
        return self.owner is not None and self.owner != self.source


def layer_of(owner: int | None, source: int, kind: Kind) -> Layer:
    if owner is None:
        return Layer.INSIGHT if kind is Kind.NORM else Layer.INTERACTION
    return Layer.CORE if owner == source else Layer.PROFILE


def platform_of(identifier: str) -> str:
    return identifier.partition(":")[0]
