"""Who may see what. Every read of memory takes an `Audience`, and an empty one sees nothing."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

from memory.types import Account, platform_of

EVERYONE = "role:everyone"  # Among a channel's readers when every member of its space may view it.
# Among them when a reader must also pass an age check, of which the platform tells a bot nothing.
AGE_CHECK = "role:age-check"


class Access(StrEnum):
    PUBLIC = "public"  # Any full member of the workspace can read it.
    ROLES = "roles"  # `readers` is every role and member that may view it.
    PRIVATE = "private"  # Only its `readers`, and never quoted in another channel.


@dataclass(frozen=True)
class Channel:
    id: str
    name: str
    space: str  # `slack:T1`, `discord:2` or `import`
    access: Access = Access.PRIVATE
    readers: frozenset[str] = frozenset()
    outsiders: bool = False  # It has guests, or members from another organisation.
    parent: str | None = None  # Of a private thread, whose readers can all read the parent.

    @property
    def open_to_all(self) -> bool:
        return self.access is Access.PUBLIC or (self.access is Access.ROLES and EVERYONE in self.readers)

    @property
    def age_restricted(self) -> bool:
        return AGE_CHECK in self.readers


@dataclass(frozen=True)
class Audience:
    channels: frozenset[str] = frozenset()
    here: str | None = None  # The channel that the reply appears in, if others can see it.
    readers: frozenset[str] = frozenset()  # In private, the accounts that alone see the reply.
    unscreened: bool = False

    @property
    def whole(self) -> "Audience":
        """With the sensitive remarks that are otherwise held back. Never for text that will be shown."""
        return replace(self, unscreened=True)


def in_channel(channels: Mapping[str, Channel], channel_id: str, shared: frozenset[str]) -> Audience:
    """What a reply that everyone in the channel can see may use."""
    here = channels.get(channel_id)
    if here is None:
        return Audience()
    viewed_as = here if here.outsiders else channels.get(here.parent or "", here)
    usable = {source.id for source in channels.values() if _may_quote(viewed_as, source, shared)}
    return Audience(frozenset({here.id, *usable}), here.id)


def in_private(
    channels: Mapping[str, Channel],
    accounts: Iterable[Account],
    shared: frozenset[str],
    spoke_in: Collection[str] = (),
) -> Audience:
    """What a reply that only these accounts can see may use.

    Only having spoken in an age-restricted channel shows that they can open it.
    """
    readable: set[str] = set()
    present = [account for account in accounts if not account.left]
    for account in present:
        own = [channel for channel in channels.values() if _may_read(account, channel)]
        readable.update(one.id for one in own if not one.age_restricted or one.id in spoke_in)
        if not account.guest and any(channel.open_to_all for channel in own):
            readable.update(other.id for other in channels.values() if _bridged(account.id, other, shared))
    return Audience(frozenset(readable), readers=frozenset(account.id for account in present))


def in_public(
    channels: Mapping[str, Channel], platform: str, shared: frozenset[str] = frozenset()
) -> Audience:
    """What a reader with no account may use: the channels open to a whole workspace, server or import."""
    return Audience(
        frozenset(
            one.id
            for one in channels.values()
            if (one.open_to_all and platform_of(one.space) == platform) or _bridged(platform, one, shared)
        )
    )


def _may_quote(here: Channel, source: Channel, shared: frozenset[str]) -> bool:
    if source.id == here.id:
        return True
    if here.outsiders:
        return False
    if source.space != here.space:
        return _bridged(here.space, source, shared)
    if source.age_restricted and not here.age_restricted:
        return False
    if source.access is Access.ROLES:
        readers = here.readers - {AGE_CHECK} if here.age_restricted else here.readers
        return here.access is Access.ROLES and bool(readers) and readers <= source.readers
    return source.access is Access.PUBLIC


def _may_read(account: Account, channel: Channel) -> bool:
    same_platform = platform_of(account.id) == platform_of(channel.space)
    return account.id in channel.readers or (
        channel.access is Access.PUBLIC and same_platform and not account.guest
    )


def _bridged(viewer: str, source: Channel, shared: frozenset[str]) -> bool:
    platforms = {platform_of(viewer), platform_of(source.space)}
    return source.open_to_all and len(platforms) == 2 and platforms <= shared
