"""The platform's own sign that the bot is working. No reply waits for it, or fails with it."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from bot.chat.platform import Place, Platform, PlatformError

CLEARING_SECONDS = 5


@contextmanager
def working(
    platform: Platform, place: Place, spawn: Callable[[Coroutine[Any, Any, None]], None]
) -> Iterator[None]:
    done = asyncio.Event()
    spawn(_show_until(done, platform, place))
    try:
        yield
    finally:
        done.set()


async def _show_until(done: asyncio.Event, platform: Platform, place: Place) -> None:
    try:
        with suppress(PlatformError):
            while not done.is_set():
                lasts = await platform.show_working(place, True)
                with suppress(TimeoutError):
                    await asyncio.wait_for(done.wait(), lasts)
    finally:  # Also on shutting down, since Slack's would stay for ever.
        with suppress(PlatformError, TimeoutError):
            await asyncio.wait_for(platform.show_working(place, False), CLEARING_SECONDS)
