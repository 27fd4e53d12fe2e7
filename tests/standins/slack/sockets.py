"""The server's side of Socket Mode."""

import asyncio
import time
from contextlib import suppress

from aiohttp import WSMsgType, web

from .model import APP_ID, Ack, Json


class NoAckError(AssertionError):
    """The app did not acknowledge `envelope` in time."""

    def __init__(self, envelope: Json, seconds: float):
        kind = envelope["payload"].get("event", envelope)["type"]
        super().__init__(f"No ack for {kind} in {seconds} s: add a listener, or leave it out of events=.")
        self.envelope = envelope


class Sockets:
    """The open sockets, oldest first. Envelopes go to the newest."""

    def __init__(self, ack_timeout: float):
        self.ack_timeout = ack_timeout
        self.open: list[web.WebSocketResponse] = []
        self.opened = 0
        self.envelopes: list[Json] = []
        self._waiting: dict[str, asyncio.Future[Json]] = {}

    async def handle(self, request: web.Request) -> web.WebSocketResponse:
        """Greet a client, then collect its acks."""
        if len(self.open) >= 10:
            raise web.HTTPTooManyRequests(text="too_many_websockets")
        socket = web.WebSocketResponse(timeout=1)
        await socket.prepare(request)
        self.open.append(socket)
        self.opened += 1
        try:
            hello = {"num_connections": len(self.open), "connection_info": {"app_id": APP_ID}}
            await socket.send_json({"type": "hello"} | hello)
            async for frame in socket:
                if frame.type is WSMsgType.TEXT:
                    ack = frame.json()
                    waiter = self._waiting.get(ack.get("envelope_id"))
                    if waiter and not waiter.done():
                        waiter.set_result(ack.get("payload") or {})
        finally:
            if socket in self.open:
                self.open.remove(socket)
        return socket

    async def send(self, envelope: Json) -> None:
        """Send an envelope without waiting for its ack."""
        self.envelopes.append(envelope)
        # As on Slack, an envelope is lost if the socket is closing.
        with suppress(ConnectionError):
            await self.open[-1].send_json(envelope)

    async def deliver(self, envelope: Json) -> Ack:
        """Send an envelope and wait for its ack."""
        assert self.open, "No socket is open: connect the app, or await slack.connected()."
        waiter = self._waiting[envelope["envelope_id"]] = asyncio.get_running_loop().create_future()
        started = time.monotonic()
        try:
            await self.send(envelope)
            payload = await asyncio.wait_for(waiter, self.ack_timeout)
        except TimeoutError:
            raise NoAckError(envelope, self.ack_timeout) from None
        finally:
            del self._waiting[envelope["envelope_id"]]
        return Ack(envelope, payload, time.monotonic() - started)

    async def close(self) -> None:
        """Close every socket."""
        closing, self.open = self.open, []
        for socket in closing:
            await socket.close()
