"""Posting each channel's digest when it is due.

No platform posts a message and commits to our database in one step. So the period is claimed first, then
a bare heading is posted and noted, and only then is that edited into the digest. An edit can be repeated,
so a kill at any moment neither posts twice nor leaves team memory in a message that cannot be redacted.
"""

import asyncio
import logging
import time
from dataclasses import replace
from datetime import datetime
from functools import partial

from bot.chat.assistant import Assistant
from bot.chat.digest_view import DigestWording
from bot.chat.platform import Place, Platform, PlatformError
from bot.chat.posting import Reply
from bot.chat.view import View
from bot.failures import log_failure
from memory.digest.build import count_waiting, make_digest, still_holds
from memory.digest.items import Digest
from memory.digest.schedules import Schedule, Schedules, last_due
from memory.types import platform_of

logger = logging.getLogger(__name__)

PATIENCE = 1800  # Seconds that a digest waits for history scans and the Writer.
REFRESH_SECONDS = 120
ATTEMPTS = 4
HEADING = View.of("/sayso catchup shows what has happened.")


class DigestPosts:
    def __init__(self, assistant: Assistant) -> None:
        self._assistant, self._memory = assistant, assistant.memory
        self._schedules, self._started = Schedules(self._memory.db), time.time()

    async def post_due(self) -> None:
        for schedule in (await asyncio.to_thread(self._schedules.all)).values():
            platform = self._assistant.platforms.get(platform_of(schedule.channel))
            if platform is None or not await platform.connected():
                continue
            try:
                await self._attend(platform, schedule)
            except PlatformError as error:
                logger.warning("Could not post the digest in %s. %s", schedule.channel, error)
            except Exception as error:  # One channel's trouble must not cost the others theirs.
                log_failure(error)

    async def _attend(self, platform: Platform, schedule: Schedule) -> None:
        channel, listens = schedule.channel, self._assistant.listens(schedule.channel)
        if schedule.heading:  # Left by a kill, or by an edit that failed.
            digest = await self._checked(schedule) if listens and schedule.every else None
            await self._fill(platform, schedule, schedule.heading, digest)
            return
        if schedule.every is None:
            return
        due = last_due(schedule.every, time.time(), self._memory.policy.timezone)
        if due.timestamp() <= schedule.done_until:
            return
        if not listens:
            await asyncio.to_thread(self._claim, channel, due)
            return
        if self._is_sealed(channel) or await asyncio.to_thread(self._is_behind, schedule, due.timestamp()):
            return
        digest = await self._checked(schedule)
        if self._is_sealed(channel) or not await asyncio.to_thread(self._claim, channel, due):
            return
        if not digest.items:
            await asyncio.to_thread(self._finish, channel, digest)
            return
        # If this fails it may still have been posted, so it is not tried again. Its news goes in the next.
        reference = await platform.post(Place(channel), replace(HEADING, title=_title(schedule)))
        await asyncio.to_thread(self._schedules.set_heading, channel, reference)
        await self._fill(platform, schedule, reference, await self._checked(schedule))

    async def _fill(
        self, platform: Platform, schedule: Schedule, heading: str, digest: Digest | None
    ) -> None:
        memory, channel = self._memory, schedule.channel
        audience = partial(memory.channel_audience, channel)
        reply = Reply(memory, platform, Place(channel), audience)
        reply.posted[heading] = HEADING
        try:
            if digest and digest.items:
                wording = DigestWording(digest, memory.policy.timezone, channel)
                await reply.show(wording.fitted(_title(schedule), platform.fits))
                # A record that was removed meanwhile could not know of this post.
                if not await asyncio.to_thread(still_holds, memory, audience(), digest):
                    await asyncio.to_thread(memory.journal.mark_stale, [heading])
            else:
                await platform.delete(heading)
        except PlatformError as error:
            if error.lasting:
                await asyncio.to_thread(self._schedules.set_heading, channel, None)
            raise
        await asyncio.to_thread(self._finish, channel, digest)

    async def _checked(self, schedule: Schedule) -> Digest:
        """A digest that still holds once the platforms have confirmed who reads its channels."""
        memory, channel, slow = self._memory, schedule.channel, self._assistant.threads.slow
        for _ in range(ATTEMPTS):
            digest = await slow(self._make, schedule)
            channels = {channel, *(message.channel for message in digest.sources)}
            try:
                await asyncio.wait_for(self._assistant.refresh(channels, channel), REFRESH_SECONDS)
            except TimeoutError:
                raise PlatformError("Who reads its channels is unknown.", lasting=False) from None
            if await slow(lambda made: still_holds(memory, memory.channel_audience(channel), made), digest):
                return digest
        raise PlatformError("Its messages kept changing.", lasting=False)

    def _make(self, schedule: Schedule) -> Digest:
        audience = self._memory.channel_audience(schedule.channel)
        told = self._schedules.told(schedule.channel)
        digest = make_digest(
            self._memory, audience, self._assistant.engine.annotator, schedule.since, told=told
        )
        # The last few minutes of a busy chat are always waiting, which is not worth a line.
        overdue = count_waiting(self._memory, audience, schedule.since, time.time() - PATIENCE)
        return replace(digest, waiting=overdue)

    def _claim(self, channel: str, due: datetime) -> bool:
        # The journal outlives the restoring of an older backup, which would make a digest due again.
        with self._memory.db.transaction():
            claimed = self._schedules.claim(channel, due.timestamp())
            return claimed and self._memory.journal.first_time(f"digest {channel} {due.date()}")

    def _finish(self, channel: str, digest: Digest | None) -> None:
        audience = self._memory.channel_audience(channel)
        self._schedules.finish(channel, audience, digest.covered if digest else ())

    def _is_sealed(self, channel: str) -> bool:
        """It was deleted, or the bot cannot see it for now."""
        stored = self._memory.channels.get(channel)
        return stored is None or not stored.readers

    def _is_behind(self, schedule: Schedule, due: float) -> bool:
        memory, assistant, now = self._memory, self._assistant, time.time()
        audience = memory.channel_audience(schedule.channel)
        if now < self._started + PATIENCE and any(
            (memory.channels.scan_progress(channel)[0] or 0) < self._started
            for channel in audience.channels
            if platform_of(channel) in assistant.platforms and assistant.listens(channel)
        ):
            return True
        patient = now < max(due, self._started) + PATIENCE
        unread = count_waiting(memory, audience, schedule.since, due) or memory.steps.are_behind(audience)
        return patient and bool(unread)


def _title(schedule: Schedule) -> str:
    return f"{schedule.every or ''} digest".strip().capitalize()
