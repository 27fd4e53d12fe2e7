"""Replies that stay in a channel: posting, replacing and redacting them."""

import asyncio
import logging
from collections.abc import Mapping

from bot.chat.platform import Place, Platform, PlatformError
from bot.chat.view import View, split
from memory.store import Memory
from memory.types import platform_of

logger = logging.getLogger(__name__)

REDACTED = View.of("This reply was withdrawn, because something that it cited has been changed or erased.")


class Reply:
    """One reply, in as many messages as it needs."""

    def __init__(self, memory: Memory, platform: Platform, place: Place) -> None:
        self._memory, self._platform, self._place = memory, platform, place
        self._references: list[str] = []

    async def show(self, view: View) -> None:
        pages = split(view, self._platform.fits)
        for number, page in enumerate(pages):
            if number < len(self._references):
                await self._platform.edit(self._references[number], page)
            else:
                self._references.append(await self._platform.post(self._place, page))
            await asyncio.to_thread(self._note, self._references[number], page)
        while len(self._references) > len(pages):
            await self._platform.delete(self._references[-1])
            self._memory.journal.drop_reply(self._references.pop())

    def _note(self, reference: str, page: View) -> None:
        memory = self._memory
        with memory.db.transaction():
            memory.journal.note_reply(reference, page.cited)
            # An erasure between the last check and now could not know of this reply.
            stored = memory.messages.numbered(
                memory.operator_audience(), [page.sources[id_].seq for id_ in page.cited]
            )
            if len(stored) < len(page.cited):
                memory.journal.mark_stale([reference])


async def redact_stale_replies(memory: Memory, platforms: Mapping[str, Platform]) -> None:
    for reference in await asyncio.to_thread(memory.journal.stale_replies):
        if platform := platforms.get(platform_of(reference)):
            try:
                await platform.edit(reference, REDACTED)
            except PlatformError as error:
                logger.warning("Could not redact the reply %s. %s", reference, error)
                if not error.lasting:
                    continue
            await asyncio.to_thread(memory.journal.drop_reply, reference)
