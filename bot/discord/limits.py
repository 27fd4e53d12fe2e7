"""The two rate limits that the SDK does not keep by itself: all requests together, and member lists."""

import asyncio
import logging
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import aiohttp
import discord
from discord.gateway import DiscordWebSocket

logger = logging.getLogger(__name__)

WINDOW_SECONDS = 1.0
REQUESTS_A_WINDOW = 50
MEMBER_LIST_SECONDS = 120


def paced_requests() -> aiohttp.TraceConfig:
    """Holds each request back until it is within the limit. Answers to interactions are exempt."""
    free = asyncio.Semaphore(REQUESTS_A_WINDOW)

    async def take(_: object, request: SimpleNamespace, start: aiohttp.TraceRequestStartParams) -> None:
        if {"interactions", "webhooks"}.isdisjoint(start.url.parts):
            request.counted = await free.acquire()

    async def give_back(_: object, request: SimpleNamespace, _end: object) -> None:
        # Timed from its end, since Discord counts it on arrival, and that can be late.
        if vars(request).pop("counted", False):
            asyncio.get_running_loop().call_later(WINDOW_SECONDS, free.release)

    trace = aiohttp.TraceConfig()
    trace.on_request_start.append(take)
    trace.on_request_end.append(give_back)
    trace.on_request_exception.append(give_back)
    return trace


class MemberLists:
    """Discord gives a server's list once in 30 seconds, and a restart can ask sooner.

    The SDK ignores the refusal and goes on waiting, and has no public way to hear of it or to ask again.
    """

    def __init__(self, client: discord.Client) -> None:
        self._client, self._state = client, client._connection
        self._deadlines: dict[int, asyncio.Timeout] = {}
        self._locks: dict[int, asyncio.Lock] = {}
        self._state.parsers["RATE_LIMITED"] = self._refused

    async def load(self, server: discord.Guild) -> None:
        """Return once it has all of its members, or is no longer the client's."""
        async with self._locks.setdefault(server.id, asyncio.Lock()):
            while self._client.get_guild(server.id) is server and not server.chunked:
                self._state._chunk_requests.pop(server.id, None)
                with suppress(TimeoutError):
                    async with asyncio.timeout(MEMBER_LIST_SECONDS) as deadline:
                        self._deadlines[server.id] = deadline
                        try:
                            await server.chunk()
                            return
                        except (discord.ConnectionClosed, aiohttp.ClientError, OSError):
                            await asyncio.sleep(WINDOW_SECONDS)  # The SDK is reconnecting.
                        finally:
                            del self._deadlines[server.id]

    def _refused(self, event: dict[str, Any]) -> None:
        if event["opcode"] != DiscordWebSocket.REQUEST_MEMBERS:
            return
        deadline = self._deadlines.get(int(event["meta"]["guild_id"]))
        if deadline and not deadline.expired():
            logger.info("Discord will list a server's members in %.0f seconds.", event["retry_after"])
            deadline.reschedule(asyncio.get_running_loop().time() + event["retry_after"])
