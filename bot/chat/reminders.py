"""Reminding those who asked for it, in private, of their tasks that are due today."""

import asyncio
import logging
import time
from dataclasses import replace
from datetime import date, datetime
from functools import partial

from bot.chat.assistant import Assistant
from bot.chat.commands.call import Invocation, own_accounts
from bot.chat.commands.parsing import to_packed
from bot.chat.commands.tasks import to_list
from bot.chat.platform import Platform, PlatformError
from bot.chat.posting import Reply
from bot.chat.view import Button
from memory.digest.schedules import POSTED_AT
from memory.language.dates import day_of
from memory.query.answer import Line, Style
from memory.reports.doubts import checked
from memory.tasks.task import Doubt, Status, Task
from memory.types import platform_of

logger = logging.getLogger(__name__)

MOST_LISTED = 7
STOP = Button("Stop reminders", to_packed(Invocation("reminders", {"choice": "off"})))


class Reminders:
    def __init__(self, assistant: Assistant) -> None:
        self._assistant, self._memory = assistant, assistant.memory
        self._seen_to: dict[str, date] = {}

    async def send_due(self, now: float | None = None) -> None:
        memory, now = self._memory, now or time.time()
        for account in await asyncio.to_thread(memory.tasks.marks.reminded):
            zone, platform = memory.zone_of(account), self._assistant.platforms.get(platform_of(account))
            morning = datetime.combine(day_of(now, zone), POSTED_AT, zone)
            if now < morning.timestamp() or self._seen_to.get(account) == morning.date():
                continue
            if platform and await platform.connected():
                try:
                    await self._remind(platform, account, morning)
                except PlatformError as error:
                    logger.warning("Could not remind %s. %s", account, error)
                self._seen_to[account] = morning.date()

    async def _remind(self, platform: Platform, account: str, morning: datetime) -> None:
        memory, slow = self._memory, self._assistant.threads.slow
        channels = {one.channel for task in await slow(self._due, account, morning) for one in task.sources}
        if not channels:
            return
        await self._assistant.refresh(channels, account)
        due = await slow(self._due, account, morning)
        due = [task for task in due if all(one.channel in channels for one in task.sources)]
        # Claimed first: a send that fails may still have arrived, and nobody wants two.
        if not due or not await slow(memory.journal.first_time, f"reminded {account} {morning.date()}"):
            return
        count, verb = ("A task", "is") if len(due) == 1 else (f"{len(due)} tasks", "are")
        lead = f"{count} of yours {'may be' if any(one.doubt for one in due) else verb} due today."
        view = to_list(Line.of(lead, style=Style.LEAD), due[:MOST_LISTED], memory, account)
        place, audience = await platform.direct_place(account), partial(memory.private_audience, [account])
        await Reply(memory, platform, place, audience).show(replace(view, buttons=(STOP,)))

    def _due(self, account: str, morning: datetime) -> list[Task]:
        """Nobody needs reminding of what they said this morning."""
        memory, today = self._memory, morning.date()
        owner, own = memory.roster.person_of(account), own_accounts(memory, account)
        audience = memory.private_audience([account])
        found = memory.tasks.find(audience, owners=[owner] if owner else [], status=Status.OPEN, due_by=today)
        due = [
            one
            for one in found
            if one.due == today
            and one.account in own
            and one.dated_by
            and one.dated_by.ts < morning.timestamp()
        ]
        return [one for one in checked(memory, audience, due) if one.doubt is not Doubt.MEANT]
