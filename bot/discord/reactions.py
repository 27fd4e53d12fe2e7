"""Who reacted to a message. A vote in a poll is stored as a reaction, with its answer as the emoji."""

import asyncio
import logging
import sys
from collections import Counter
from contextlib import suppress

import discord

from bot.chat.platform import PlatformError
from bot.discord.authors import DELETED_USER
from bot.discord.connection import refusals
from bot.discord.ids import to_id
from bot.discord.messages import answers_of, to_emoji
from bot.discord.servers import Servers, User
from memory.audience import Audience
from memory.chat.imported import stored_revisions
from memory.store import Memory

logger = logging.getLogger(__name__)

POLLS_REMEMBERED = 200


class Reactions:
    def __init__(self, client: discord.Client, servers: Servers, memory: Memory) -> None:
        self._client, self._servers, self._memory = client, servers, memory
        self._answers: dict[int, dict[int, str]] = {}  # By message. A poll's answers never change.

    def is_stored(self, lies_in: int, message_id: int) -> bool:
        return bool(stored_revisions(self._memory, [to_id(lies_in, message_id)]))

    async def read(self, message: discord.Message) -> list[tuple[str, str]]:
        """Every (account, emoji or answer), at a call or more for each emoji and answer."""
        given: list[tuple[User, str]] = []
        with refusals():
            for reaction in message.reactions:
                emoji = to_emoji(reaction.emoji)
                given += [(user, emoji) async for user in reaction.users()]
                if reaction.burst_count:
                    given += [(user, emoji) async for user in reaction.users(type=discord.ReactionType.burst)]
            if message.poll:
                names = answers_of(message.poll)
                for answer in message.poll.answers:
                    # The SDK would stop at the poll's count, which can be missing or behind.
                    given += [(user, names[answer.id]) async for user in answer.voters(limit=sys.maxsize)]
        people = {user for user, _ in given if not user.bot and user.id != DELETED_USER}
        if unknown := [user for user in people if self._memory.roster.account(to_id(user.id)) is None]:
            await self._servers.see(unknown)
        return [(to_id(user.id), emoji) for user, emoji in given if user in people]

    async def read_again(self, lies_in: int, message_id: int) -> bool:
        """Replace a stored message's reactions and votes with Discord's, and say whether that was done."""
        if not self.is_stored(lies_in, message_id):
            return False
        try:
            given = await self.read(await self._fetch(lies_in, message_id))
        except PlatformError as error:
            logger.warning("Could not read the reactions to %s. %s", to_id(lies_in, message_id), error)
            return False
        await asyncio.to_thread(self._replace, to_id(lies_in, message_id), given)
        return True

    async def withdraw(self, event: discord.RawReactionActionEvent) -> None:
        """Another skin tone, or a super reaction, is stored as the same emoji and may still stand."""
        lies_in, id_, emoji = event.channel_id, event.message_id, to_emoji(event.emoji)
        await asyncio.to_thread(
            self._memory.capture.unreact, to_id(lies_in, id_), to_id(event.user_id), emoji
        )
        if not self.is_stored(lies_in, id_):
            return
        with suppress(PlatformError):  # Then it stays withdrawn, which is the safer mistake.
            alike = [
                one for one in (await self._fetch(lies_in, id_)).reactions if to_emoji(one.emoji) == emoji
            ]
            if any(str(one.emoji) != str(event.emoji) or one.burst_count or event.burst for one in alike):
                await self.read_again(lies_in, id_)

    def counts_agree(self, message: discord.Message, channel: str) -> bool:
        """Whether as many are stored of each emoji as history shows."""
        shown = Counter[str]()
        for reaction in message.reactions:
            shown[to_emoji(reaction.emoji)] += reaction.count
        here = Audience(frozenset({channel}))
        stored = self._memory.messages.reactions(here, [to_id(message.channel.id, message.id)])
        return shown == Counter(emoji for _, _, emoji in stored)

    def remember_poll(self, message: discord.Message) -> None:
        if message.poll and self.is_stored(message.channel.id, message.id):
            self._answers[message.id] = answers_of(message.poll)
            if len(self._answers) > POLLS_REMEMBERED:
                del self._answers[next(iter(self._answers))]

    async def answer_of(self, vote: discord.RawPollVoteActionEvent) -> str | None:
        """A vote names its answer only by id. None if the poll is not stored, or cannot be fetched."""
        if vote.message_id not in self._answers and self.is_stored(vote.channel_id, vote.message_id):
            try:
                self.remember_poll(await self._fetch(vote.channel_id, vote.message_id))
            except PlatformError as error:
                logger.warning(
                    "Could not read the poll %s. %s", to_id(vote.channel_id, vote.message_id), error
                )
        return self._answers.get(vote.message_id, {}).get(vote.answer_id)

    async def _fetch(self, lies_in: int, message_id: int) -> discord.Message:
        with refusals():
            return await self._client.get_partial_messageable(lies_in).fetch_message(message_id)

    def _replace(self, message: str, given: list[tuple[str, str]]) -> None:
        with self._memory.db.transaction():
            self._memory.capture.unreact(message)
            for account, emoji in given:
                self._memory.capture.react(message, account, emoji)
