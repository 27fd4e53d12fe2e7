"""The server itself: starting it, aiming the SDK at it, reconnections and injected failures."""

import asyncio
import math
from contextlib import AsyncExitStack, asynccontextmanager
from unittest.mock import patch

from aiohttp import web
from discord import Asset, Client
from discord.gateway import DiscordWebSocket
from discord.http import Route
from discord.state import ConnectionState
from yarl import URL

from tests.standins import PATIENCE

from . import api_channels, api_interactions, api_servers, rest
from .errors import ApiError
from .interactions import Interactions
from .rates import too_many

ROUTES = api_servers.ROUTES | api_channels.ROUTES | api_interactions.ROUTES


class DiscordStandIn(Interactions):
    """A Discord on a free loopback port, for one bot.

    Enter it before starting any client and close clients before leaving: in between, the SDK's
    process-wide hosts point here, and it skips its five-second pause before identifying again. Leaving
    raises if the bot used an endpoint that is not implemented.
    """

    def __init__(self):
        super().__init__()
        self.faults = []
        self.url = None

    async def __aenter__(self):
        app = web.Application()
        app.router.add_get("/gateway", self.gateway.serve)
        unknown = {
            f"{verb} /{{path:.*}}": rest.unsupported for verb in ("GET", "POST", "PUT", "PATCH", "DELETE")
        }
        for route, endpoint in (ROUTES | unknown).items():
            method, path = route.split()
            app.router.add_route(method, rest.PREFIX + path, rest.handler(self, route, endpoint))
        async with AsyncExitStack() as stack:
            runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
            await runner.setup()
            stack.push_async_callback(runner.cleanup)
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            host = f"127.0.0.1:{runner.addresses[0][1]}"
            self.url, self.gateway.url = f"http://{host}", f"ws://{host}/gateway"
            stack.enter_context(patch.object(Route, "BASE", self.url + rest.PREFIX))
            stack.enter_context(patch.object(Asset, "BASE", self.url))
            stack.enter_context(patch.object(DiscordWebSocket, "DEFAULT_GATEWAY", URL(self.gateway.url)))
            stack.enter_context(patch.object(Client, "before_identify_hook", _no_pause))
            stack.enter_context(patch.object(ConnectionState, "_chunk_timeout", lambda *_: PATIENCE))
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *exception):
        async with self._stack:
            for socket in list(self.gateway.sockets):
                # A fatal code, so that a forgotten client stops rather than reconnects to the real hosts.
                await socket.close(code=4004)
        if self.crashes:
            raise self.crashes[0]

    @asynccontextmanager
    async def running(self, client):
        """Start a discord.py client, wait until it is ready, and close it afterwards.

        Build it with `guild_ready_timeout=0.05`, or getting ready takes two seconds.
        """
        assert self.url and self.url + rest.PREFIX == Route.BASE, "Enter the stand-in first"
        task = asyncio.create_task(client.start(self.token))
        try:
            await self.until(lambda: task.done() or client.is_ready())
            if task.done():
                task.result()
            yield client
        finally:
            await client.close()
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    async def resume(self, meanwhile=None):
        """Drop the connection and wait for a resume, which replays the events of `meanwhile()`."""
        await self._reconnect(meanwhile, resumable=True)

    async def reidentify(self, meanwhile=None):
        """End the session and wait for a new one, which loses the events of `meanwhile()`.

        The client's `on_ready` follows later, once it has its guilds and members.
        """
        await self._reconnect(meanwhile, resumable=False)

    async def _reconnect(self, meanwhile, *, resumable):
        await self.delivered()
        self.gateway.detach(resumable=resumable)
        if meanwhile:
            meanwhile()
        await self.until(lambda: self.gateway.outbox)
        await self.delivered()

    def fail(self, route, status=403, code=50013, *, times=1, after=0, channel=None):
        """Refuse `route`, such as "POST /channels/{channel}/messages", and return the `rest.Fault`.

        It lets `after` calls through, then refuses `times` (None for all), in `channel` only if given.
        The SDK retries 500, 502 and 504 after real pauses of seconds; it raises at once on 503.
        """
        return self._add_fault(route, ApiError(status, code, "Injected failure"), times, after, channel)

    def rate_limit(self, route, retry_after=0.01, *, times=1, after=0, channel=None):
        """Answer `route` with 429s; otherwise like `fail`."""
        return self._add_fault(route, too_many(retry_after), times, after, channel)

    def calls_to(self, route):
        """Return the calls made to one route."""
        _check_route(route)
        return [call for call in self.calls if call.route == route]

    def _add_fault(self, route, error, times, after, channel):
        _check_route(route)
        self.faults.append(rest.Fault(route, error, math.inf if times is None else times, after, channel))
        return self.faults[-1]


def _check_route(route):
    assert route in ROUTES, f"No route {route!r}. Choose from:\n" + "\n".join(ROUTES)


async def _no_pause(client, shard_id, *, initial=False):
    pass
