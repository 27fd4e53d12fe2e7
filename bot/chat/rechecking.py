"""Finding posted replies whose readers may no longer read what they cite."""

import asyncio
import logging
import time
from collections.abc import Mapping

from bot.chat.platform import Platform, PlatformError, channel_of
from memory.audience import in_channel
from memory.chat.screening import Sensitivity
from memory.store import Memory
from memory.types import platform_of

logger = logging.getLogger(__name__)

RETRY_SECONDS = 3600  # For a reply that could be neither edited nor deleted.
REFRESH_SECONDS = 30
_CHECKED = "replies_checked"


async def recheck_replies(memory: Memory, platforms: Mapping[str, Platform]) -> None:
    """Queue them for redaction. It costs three reads while no readers change and nothing is held back."""
    connected = {name: one for name, one in platforms.items() if await one.connected()}
    shared, hour = sorted(memory.policy.shared_platforms), time.time() // RETRY_SECONDS
    changes = (memory.channels.last_change(), memory.screening.last_change())
    state = repr((changes, sorted(connected), shared, hour))
    if memory.db.setting(_CHECKED) == state:
        return
    exposed = await asyncio.to_thread(_exposed, memory, connected)
    if exposed:
        # A change reaches the stored channels one by one, and a withdrawal cannot be undone.
        channels = {channel for sources in exposed.values() for channel in sources}
        try:
            async with asyncio.timeout(REFRESH_SECONDS):
                for name, platform in connected.items():
                    if its_own := [channel for channel in channels if platform_of(channel) == name]:
                        await platform.refresh(its_own)
        except (PlatformError, TimeoutError):
            logger.warning("Could not confirm who reads the channels behind some posted replies.")
        exposed = await asyncio.to_thread(_exposed, memory, connected)
    held_back = await asyncio.to_thread(_citing_held_back, memory)
    await asyncio.to_thread(_finish, memory, [*exposed, *held_back], state)


def _exposed(memory: Memory, platforms: Mapping[str, Platform]) -> dict[str, set[str]]:
    """Each such reply, with its channel and the sources that are hidden from there."""
    channels, usable, exposed = memory.channels.all(), dict[str, frozenset[str]](), {}
    for reference, sources in memory.journal.cited_channels().items():
        here = channels.get(channel_of(reference))
        # A direct message has no stored channel. In a sealed one, the bot knows no readers and cannot edit.
        if here and here.readers and platform_of(here.id) in platforms:
            if here.id not in usable:
                usable[here.id] = in_channel(channels, here.id, memory.policy.shared_platforms).channels
            if hidden := sources - usable[here.id]:
                exposed[reference] = {here.id, *hidden}
    return exposed


def _citing_held_back(memory: Memory) -> list[str]:
    """A remark can prove to be about someone after it was quoted. A direct message has no stored channel."""
    everywhere = memory.operator_audience()
    sensitive = memory.journal.cited_as_sensitive(Sensitivity.OWN)
    cited = [(reference, id_) for reference, id_ in sensitive if channel_of(reference) in everywhere.channels]
    shown = memory.messages.get(everywhere, {id_ for _, id_ in cited})
    return [reference for reference, id_ in cited if id_ not in shown]


def _finish(memory: Memory, exposed: list[str], state: str) -> None:
    with memory.db.transaction():
        memory.journal.mark_stale([*exposed, *memory.journal.postponed_replies()])
        memory.db.set_setting(_CHECKED, state)
