"""The running bot's scheduled work."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from bot.chat.assistant import Assistant
from bot.chat.digest_posts import DigestPosts
from bot.chat.posting import redact_stale_replies
from bot.chat.reminders import Reminders
from bot.failures import log_failure
from bot.service.monitoring import Monitor
from bot.service.writing import Writing
from memory.chat.capture import SECONDS_A_DAY
from memory.discussions.annotating import annotate_next
from memory.tasks.tracking import track_next
from memory.types import platform_of

logger = logging.getLogger(__name__)

PAUSE_AFTER_FAILURE = 30.0
DIGEST_TICKS = 30  # What is due is kept in the database, so the scheduler only has to look.


class Upkeep:
    def __init__(self, assistant: Assistant, monitor: Monitor) -> None:
        self._assistant, self._memory, self._monitor = assistant, assistant.memory, monitor
        self._slow = assistant.threads.slow
        self.writing, self.digests = Writing(assistant.engine), DigestPosts(assistant)
        self.reminders = Reminders(assistant)
        self._failures_seen = self._failures_made_good = 0

    async def embed(self) -> None:
        while not self._assistant.intake.in_burst:
            if not await self._slow(self._memory.indexing.embed_batch):
                self._monitor.embedder_is_level()
                await self._slow(self._memory.indexing.update_index)
                return

    async def annotate(self) -> None:
        while not self._assistant.intake.in_burst:
            if await self._slow(annotate_next, self._memory, self._assistant.engine.annotator) is None:
                return

    async def track(self) -> None:
        while not self._assistant.intake.in_burst:
            if await self._slow(track_next, self._memory, self._assistant.engine.tracker) is None:
                return

    async def write(self) -> None:
        while await self._slow(self.writing.step):
            pass

    async def erase(self) -> None:
        self._assistant.commands.expire()
        if days := self._memory.policy.retention_days:
            await self._slow(self._memory.erasure.older_than, time.time() - days * SECONDS_A_DAY)
        await self._slow(self._memory.erasure.scrub)

    async def redact(self) -> None:
        await redact_stale_replies(self._memory, self._assistant.platforms)

    async def republish(self) -> None:
        await self._assistant.homes.keep_up(self._assistant.platforms)

    async def resume_scans(self) -> None:
        for channel in list(self._assistant.backfill.failed):
            self._assistant.catch_up(channel)

    async def recover(self) -> None:
        """Read history again after a full disk. Scans are costly, so it waits for a round with no failure."""
        assistant, db = self._assistant, self._memory.db
        if db.failed_writes == self._failures_made_good:
            return
        earlier, self._failures_seen = self._failures_seen, db.failed_writes
        if earlier != self._failures_seen:
            return
        await self._slow(db.set_setting, "recovered", str(time.time()))  # Raises if it is still full.
        self._failures_made_good = earlier
        logger.info("The database can be written to again. Reading the history that was missed.")
        for channel in await self._slow(self._memory.channels.all):
            if platform := assistant.platforms.get(platform_of(channel)):
                assistant.spawn(assistant.backfill.scan(platform, channel))


def schedule(upkeep: Upkeep, tick: float) -> AsyncIOScheduler:
    # It warns of every tick that is skipped while a long job runs, which is as intended.
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True})
    for job, ticks in (
        (upkeep.embed, 1),
        (upkeep.annotate, 1),
        (upkeep.track, 3),
        (upkeep.write, 1),
        (upkeep.erase, 3),
        (upkeep.redact, 3),
        (upkeep.republish, 3),
        (upkeep.digests.post_due, DIGEST_TICKS),
        (upkeep.resume_scans, 60),
        (upkeep.recover, 60),
        (upkeep.reminders.send_due, 60),
    ):
        scheduler.add_job(
            _guarded, "interval", [job, tick], seconds=ticks * tick, next_run_time=datetime.now(UTC)
        )
    scheduler.start()
    return scheduler


async def _guarded(job: Callable[[], Awaitable[None]], tick: float) -> None:
    """One failing job, such as the Writer without its model, must not stop the others or flood the log."""
    with suppress(asyncio.CancelledError):
        try:
            await job()
        except Exception as error:
            log_failure(error)
            await asyncio.sleep(PAUSE_AFTER_FAILURE * tick)
