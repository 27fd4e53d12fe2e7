"""The configured servers, and their members on the roster."""

import asyncio
from collections.abc import Collection
from dataclasses import replace

import discord

from bot.config import Settings
from bot.discord.ids import to_id, to_snowflake
from bot.discord.limits import MemberLists
from memory.store import Memory
from memory.types import Account

ACCOUNTS_A_TRANSACTION = 200  # Live messages wait for the write lock meanwhile.

User = discord.User | discord.Member


class Servers:
    def __init__(self, client: discord.Client, settings: Settings, memory: Memory) -> None:
        self._client, self._settings, self._memory = client, settings, memory
        self._admitted: dict[int, discord.Guild] = {}
        self._member_lists = MemberLists(client)

    @property
    def configured(self) -> list[int]:
        return [to_snowflake(to_id(server)) for server in self._settings.discord.servers]

    @property
    def present(self) -> list[discord.Guild]:
        return [server for id_ in self.configured if (server := self.get(id_))]

    def get(self, server_id: int | None) -> discord.Guild | None:
        """A configured server, while all of its members are known."""
        server = self._client.get_guild(server_id or 0)
        # The SDK builds each server afresh, without its members, whenever it starts a new session.
        return (
            server if server and server is self._admitted.get(server.id) and not server.unavailable else None
        )

    def member(self, user_id: int) -> discord.Member | None:
        """From a server where they are more than a guest, if there is one."""
        found = filter(None, (server.get_member(user_id) for server in self.present))
        return min(found, key=lambda member: member.flags.guest, default=None)

    def account(self, user: User) -> Account:
        member = self.member(user.id)
        known = member or user
        aliases = tuple(filter(None, (known.global_name, known.name)))
        guest = member is not None and member.flags.guest
        return Account(to_id(user.id), known.display_name, aliases, guest, left=member is None, bot=user.bot)

    async def admit(self, server: discord.Guild) -> None:
        await self._member_lists.load(server)
        if self._client.get_guild(server.id) is not server:
            return
        self._admitted[server.id] = server
        members = [member for member in server.members if not member.bot]
        for batch in discord.utils.as_chunks(members, ACCOUNTS_A_TRANSACTION):
            await self.see(batch)

    async def see(self, users: Collection[User]) -> None:
        await asyncio.to_thread(self._see, [self.account(user) for user in users])

    async def mark_departures(self) -> None:
        """Find who left while the bot was away. With a server missing, nobody can be said to have."""
        if len(self.present) < len(self.configured):
            return
        roster = self._memory.roster
        people = await asyncio.to_thread(roster.everyone)
        here = {member.id for server in self.present for member in server.members}
        absent = [id_ for one in people for id_ in one.accounts if to_snowflake(id_) not in here]

        def mark() -> None:
            accounts = map(roster.account, filter(to_snowflake, absent))
            self._see([replace(one, left=True) for one in accounts if one and not one.left])

        await asyncio.to_thread(mark)

    def _see(self, accounts: Collection[Account]) -> None:
        with self._memory.db.transaction():
            for account in accounts:
                self._memory.roster.see(account)
