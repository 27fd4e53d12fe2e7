"""Who can read a channel, in the form that `memory.audience` compares."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from operator import or_

import discord

from bot.discord.ids import to_id
from memory.audience import AGE_CHECK, EVERYONE, Access, Channel

Overwrites = Mapping[int, tuple[int, int]]  # The allowed and the denied bits, by role or member.


def is_voice(channel: object) -> bool:
    return isinstance(channel, discord.VoiceChannel | discord.StageChannel)


def can_see(channel: object, permissions: discord.Permissions) -> bool:
    """Whether they see its new messages."""
    return permissions.view_channel and (permissions.connect or not is_voice(channel))


def can_read(channel: object, permissions: discord.Permissions) -> bool:
    return can_see(channel, permissions) and permissions.read_message_history


def can_post(permissions: discord.Permissions, *, in_thread: bool) -> bool:
    sends = permissions.send_messages_in_threads if in_thread else permissions.send_messages
    return sends and permissions.embed_links


class Readers:
    """A server's members at one moment. Those with the same roles are judged together.

    It does not use the SDK's `permissions_for`, which goes on applying the overwrites of a deleted role.
    """

    def __init__(self, server: discord.Guild) -> None:
        self._server, self._granted = server, {role.id: role.permissions.value for role in server.roles}
        self._alike: dict[frozenset[int], dict[int, str]] = defaultdict(dict)
        self._has_guests = False
        for member in server.members:
            if member.flags.guest:
                self._has_guests = True
            elif member != server.me:
                self._alike[self._roles_of(member)][member.id] = to_id(member.id)

    def own_permissions(self, channel: discord.abc.GuildChannel) -> discord.Permissions:
        me = self._server.me
        return self._permissions(_overwrites(channel), self._roles_of(me), me.id)

    def to_channel(self, channel: discord.abc.GuildChannel) -> Channel:
        """Someone who sees new messages but no history is an outsider, not a reader.

        They cannot be told what the channel holds. Yet they would see a reply there, and no set of readers
        could show that they may read its sources, so such a channel's replies use no other channel.
        The same goes for a voice channel while the server has a guest, who can use just one of them.
        """
        readers, outsiders, everyone = set[str](), self._has_guests and is_voice(channel), True
        for names, permissions in self._groups(_overwrites(channel)):
            if can_read(channel, permissions):
                readers.update(names)
            else:
                everyone = False
                outsiders |= can_see(channel, permissions)
        if getattr(channel, "nsfw", False):
            readers.add(AGE_CHECK)
        elif everyone:  # Not if a role or member is shut out: it would open the channel to other platforms.
            readers.add(EVERYONE)
        space = to_id(self._server.id)
        return Channel(to_id(channel.id), channel.name, space, Access.ROLES, frozenset(readers), outsiders)

    def _groups(self, overwrites: Overwrites) -> Iterator[tuple[list[str], discord.Permissions]]:
        own_role = self._server.self_role
        for role in self._granted.keys() - {own_role.id if own_role else 0}:
            yield [f"role:{role}"], self._permissions(overwrites, frozenset({role}) - {self._server.id})
        singled_out = {self._server.owner_id, *overwrites}
        for roles, members in self._alike.items():
            for id_ in members.keys() & singled_out:
                yield [members[id_]], self._permissions(overwrites, roles, id_)
            if rest := [account for id_, account in members.items() if id_ not in singled_out]:
                yield rest, self._permissions(overwrites, roles)

    def _permissions(
        self, overwrites: Overwrites, roles: frozenset[int], member: int = 0
    ) -> discord.Permissions:
        everyone = self._server.id
        held = discord.Permissions(_union(self._granted.get(role, 0) for role in (everyone, *roles)))
        if held.administrator or member == self._server.owner_id:
            return discord.Permissions.all()
        for layer in ([everyone], roles, [member]):
            if pairs := [overwrites[target] for target in layer if target in overwrites]:
                allowed, denied = map(_union, zip(*pairs, strict=True))
                held.value = held.value & ~denied | allowed
        return held

    def _roles_of(self, member: discord.Member) -> frozenset[int]:
        return frozenset(role.id for role in member.roles) - {self._server.id}


def _overwrites(channel: discord.abc.GuildChannel) -> Overwrites:
    pairs = {target.id: overwrite.pair() for target, overwrite in channel.overwrites.items()}
    return {target: (allowed.value, denied.value) for target, (allowed, denied) in pairs.items()}


def _union(bits: Iterable[int]) -> int:
    return reduce(or_, bits, 0)
