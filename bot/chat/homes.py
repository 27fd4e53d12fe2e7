"""Home tabs. One stays as it was published, so it is published again when it shows what it no longer may."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Mapping

from bot.chat.commands.call import Invocation
from bot.chat.commands.dispatch import CommandRunner
from bot.chat.commands.home import HOME_TAB
from bot.chat.platform import Platform, PlatformError
from bot.chat.view import View
from memory.privacy.journal import HOME
from memory.store import Memory
from memory.types import platform_of

logger = logging.getLogger(__name__)

_POLICY = "homes_policy"


class Homes:
    def __init__(self, memory: Memory, commands: CommandRunner) -> None:
        self._memory, self._commands = memory, commands
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._checked: object = None

    async def publish(self, platform: Platform, account: str) -> None:
        """It counts as stale until it is noted, so that a kill leaves it due. A failure shows as its text."""
        reference = account + HOME
        async with self._locks[account]:
            before = await asyncio.to_thread(self._begin, account)
            try:
                async for view in self._commands.run(platform, account, "", Invocation(HOME_TAB.name)):
                    await platform.edit(reference, view)
                    await asyncio.to_thread(self._finish, account, view, before)
            except PlatformError as error:
                logger.warning("Could not publish the Home tab of %s. %s", account, error)
                if error.lasting:
                    await asyncio.to_thread(self._memory.journal.postpone, reference)

    async def keep_up(self, platforms: Mapping[str, Platform]) -> None:
        await asyncio.to_thread(self._mark_exposed)
        for reference in await asyncio.to_thread(self._memory.journal.stale_replies):
            account, platform = reference.removesuffix(HOME), platforms.get(platform_of(reference))
            is_due = account != reference and not self._locks[account].locked()
            if is_due and platform and await platform.connected():
                await self.publish(platform, account)

    def _begin(self, account: str) -> str | None:
        with self._memory.db.transaction():
            self._memory.journal.note_reply(account + HOME, [account])
            self._memory.journal.mark_stale([account + HOME])
            return self._memory.erasure.latest()

    def _finish(self, account: str, view: View, erasure_before: str | None) -> None:
        memory = self._memory
        with memory.db.transaction():
            memory.journal.note_reply(account + HOME, [account, *view.sources], view.about)
            readable = memory.private_audience([account]).channels
            hidden = {one.channel for one in view.sources.values()} - readable
            if hidden or memory.erasure.latest() != erasure_before:
                memory.journal.mark_stale([account + HOME])

    def _mark_exposed(self) -> None:
        """It costs two reads while nobody's access has changed."""
        memory = self._memory
        state = memory.channels.last_change(), memory.roster.restricted()
        if state == self._checked:
            return
        homes, cited = memory.journal.homes(), memory.journal.cited_channels()
        policy = f"person_records={memory.policy.person_records}"
        if memory.db.setting(_POLICY) == policy:
            readable = {one: memory.private_audience([one.removesuffix(HOME)]).channels for one in homes}
            homes = [one for one in homes if cited.get(one, set()) - readable[one]]
        with memory.db.transaction():
            memory.journal.mark_stale(homes)
            memory.db.set_setting(_POLICY, policy)
        self._checked = state
