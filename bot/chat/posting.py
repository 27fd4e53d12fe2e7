"""Replies that stay in a channel: posting, replacing and redacting them."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from weakref import WeakValueDictionary

from bot.chat.platform import Place, Platform, PlatformError
from bot.chat.rechecking import recheck_replies
from bot.chat.view import View, split
from memory.audience import Audience
from memory.privacy.journal import HOME
from memory.store import Memory
from memory.types import platform_of

logger = logging.getLogger(__name__)

REDACTED = View.of("This reply was withdrawn, because something that it cited was changed, erased or hidden.")

_locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


def _editing(reference: str) -> asyncio.Lock:
    """Keeps a redaction and a rewording of one message from undoing each other's entry in the journal."""
    return _locks.setdefault(reference, asyncio.Lock())


class Reply:
    """One reply, in as many messages as it needs."""

    def __init__(
        self, memory: Memory, platform: Platform, place: Place, audience: Callable[[], Audience]
    ) -> None:
        self._memory, self._platform, self._place, self._audience = memory, platform, place, audience
        self.posted: dict[str, View] = {}  # What each of its messages shows now, by reference.

    async def show(self, view: View) -> None:
        pages, references = split(view, self._platform.fits), list(self.posted)
        for reference, page in zip(references, pages, strict=False):
            async with _editing(reference):
                await self._platform.edit(reference, page)
                await self._note(reference, page)
        for page in pages[len(references) :]:
            await self._note(await self._platform.post(self._place, page), page)
        for reference in references[len(pages) :]:
            await self._platform.delete(reference)
            del self.posted[reference]
            await asyncio.to_thread(self._memory.journal.drop_reply, reference)

    async def withdraw_if_unsafe(self) -> None:
        """Queue for redaction whatever cites a message that is gone, or now hidden from its readers."""
        await asyncio.to_thread(self._mark_unsafe, dict(self.posted))

    async def _note(self, reference: str, page: View) -> None:
        self.posted[reference] = page
        await asyncio.to_thread(self._journal, reference, page)
        # An erasure between the last check and now could not know of this reply.
        await asyncio.to_thread(self._mark_unsafe, {reference: page})

    def _journal(self, reference: str, page: View) -> None:
        held_back = {*page.cited} - self._memory.messages.get(self._audience(), page.cited).keys()
        self._memory.journal.note_reply(reference, page.cited, page.about, held_back)

    def _mark_unsafe(self, pages: Mapping[str, View]) -> None:
        memory, audience = self._memory, self._audience()
        for reference, page in pages.items():
            cited = [page.sources[id_].seq for id_ in page.cited]
            subjects = filter(None, map(memory.roster.person_of, page.about))
            lost = len(memory.messages.numbered(audience.whole, cited)) < len(cited)
            if lost or any(one.opted_out for one in subjects):
                memory.journal.mark_stale([reference])


async def redact_stale_replies(memory: Memory, platforms: Mapping[str, Platform]) -> None:
    await recheck_replies(memory, platforms)
    for reference in await asyncio.to_thread(memory.journal.stale_replies):
        if not reference.endswith(HOME) and (platform := platforms.get(platform_of(reference))):
            async with _editing(reference):
                if reference in await asyncio.to_thread(memory.journal.stale_replies):
                    await _redact(memory, platform, reference)


async def _redact(memory: Memory, platform: Platform, reference: str) -> None:
    try:
        await _take_down(platform, reference)
    except PlatformError as error:
        if not error.gone:
            logger.warning("Could not redact the reply %s. %s", reference, error)
            if error.lasting:
                await asyncio.to_thread(memory.journal.postpone, reference)
            return
    await asyncio.to_thread(memory.journal.drop_reply, reference)


async def _take_down(platform: Platform, reference: str) -> None:
    try:
        await platform.edit(reference, REDACTED)
    except PlatformError as error:
        if error.gone or not error.lasting:
            raise
        await platform.delete(reference)  # A locked thread, or a closed edit window, still allows this.
