"""Who can read a channel, in the form that `memory.audience` compares."""

from collections import defaultdict

import discord

from bot.discord.ids import to_id
from memory.audience import EVERYONE, Access, Channel


def can_read(permissions: discord.Permissions) -> bool:
    return permissions.view_channel and permissions.read_message_history


class Readers:
    """A server's members at one moment. Those with the same roles are judged together."""

    def __init__(self, server: discord.Guild) -> None:
        self._server = server
        self._alike: dict[frozenset[discord.Role], dict[int, discord.Member]] = defaultdict(dict)
        for member in server.members:
            if member != server.me:
                self._alike[frozenset(member.roles)][member.id] = member

    def to_channel(self, channel: discord.abc.GuildChannel) -> Channel:
        """Someone who sees new messages but no history is an outsider, not a reader.

        They cannot be told what the channel holds. Yet they would see a reply there, and no set of readers
        could show that they may read its sources, so such a channel's replies use no other channel.
        """
        server, readers, outsiders, everyone = self._server, set[str](), False, True
        for names, permissions in self._permissions(channel):
            if can_read(permissions):
                readers.update(names)
            else:
                everyone = False
                outsiders |= permissions.view_channel
        if everyone:  # Not if a role or member is shut out: it would open the channel to other platforms.
            readers.add(EVERYONE)
        return Channel(
            to_id(channel.id), channel.name, to_id(server.id), Access.ROLES, frozenset(readers), outsiders
        )

    def _permissions(self, channel: discord.abc.GuildChannel) -> list[tuple[list[str], discord.Permissions]]:
        server = self._server
        found = [
            ([f"role:{role.id}"], channel.permissions_for(role))
            for role in server.roles
            if role != server.self_role
        ]
        singled_out = {server.owner_id, *(target.id for target in channel.overwrites)}
        for members in self._alike.values():
            groups = [[id_] for id_ in members if id_ in singled_out]
            groups.append([id_ for id_ in members if id_ not in singled_out])
            found += [
                (list(map(to_id, ids)), channel.permissions_for(members[ids[0]])) for ids in groups if ids
            ]
        return found
