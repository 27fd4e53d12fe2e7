"""The gateway socket: identify, resume, heartbeats, member chunks and event dispatch."""

import asyncio
import json

from aiohttp import WSMsgType, web
from discord import Intents

from . import payloads
from .rates import GATEWAY_FRAMES, MEMBER_LISTS

PRIVILEGED = ("members", "message_content", "presences")


class Gateway:
    """One bot's session. `identifies` and `resumes` count the successful ones."""

    def __init__(self, world):
        self.world = world
        self.url = None
        self.intents = Intents.none()
        self.identifies = self.resumes = self.pongs = 0
        self.session_id = None
        self.frames = []  # The session's dispatches, kept for resuming.
        self.outbox = None  # Set while a socket is attached to the session.
        self.sockets = set()

    def dispatch(self, name, data):
        if self.session_id:
            self.frames.append(json.dumps({"op": 0, "t": name, "s": len(self.frames) + 1, "d": data}))
            if self.outbox:
                self.outbox.put_nowait(self.frames[-1])

    def ping(self):
        """Queue a WebSocket ping, which the client answers after reading all that came before."""
        self.outbox.put_nowait(b"")

    def detach(self, *, resumable):
        assert self.outbox, "The bot is not connected"
        self.outbox.put_nowait(json.dumps({"op": 7, "d": None} if resumable else {"op": 9, "d": False}))
        self.outbox = None
        if not resumable:
            self.session_id = None

    def send_guild(self, guild):
        presences = self.intents.presences
        self.dispatch("GUILD_CREATE", payloads.guild_create(guild, self.world.bot, presences=presences))

    async def serve(self, request):
        socket = web.WebSocketResponse(autoping=False)
        await socket.prepare(request)
        outbox = asyncio.Queue()
        outbox.put_nowait(json.dumps({"op": 10, "d": {"heartbeat_interval": 41250}}))
        writer = asyncio.create_task(self._write(socket, outbox))
        self.sockets.add(socket)
        try:
            async for frame in socket:
                if frame.type is WSMsgType.PONG:
                    self.pongs += 1
                elif frame.type is WSMsgType.TEXT and (code := self._receive(frame.json(), outbox)):
                    await socket.close(code=code)
        except Exception as error:
            self.world.crashes.append(error)
        finally:
            self.sockets.discard(socket)
            if self.outbox is outbox:
                self.outbox = None
            writer.cancel()
            await asyncio.gather(writer, return_exceptions=True)
        return socket

    async def _write(self, socket, outbox):
        while True:
            frame = await outbox.get()
            await (socket.send_str(frame) if frame else socket.ping())

    def _receive(self, frame, outbox):
        """Handle one frame, returning a close code if it is refused."""
        op, data = frame["op"], frame.get("d")
        if self.world.rates.wait(outbox, GATEWAY_FRAMES):
            return 4008
        if op in (2, 6) and data["token"] != self.world.token:
            return 4004
        if op == 1:
            outbox.put_nowait(json.dumps({"op": 11}))
        elif op == 2:
            intents = Intents._from_value(data["intents"])
            if any(getattr(intents, name) for name in set(PRIVILEGED) - self.world.portal_intents):
                return 4014
            self._identify(intents, outbox)
        elif op == 6:
            self._resume(data, outbox)
        elif op == 8:
            self._send_members(data)
        return None

    def _identify(self, intents, outbox):
        self.identifies += 1
        self.intents, self.outbox, self.frames = intents, outbox, []
        self.session_id = f"session-{self.identifies}"
        guilds = self.world.joined_guilds()
        ready = {
            "v": 10,
            "user": payloads.user(self.world.bot),
            "guilds": [{"id": str(guild.id), "unavailable": True} for guild in guilds],
            "application": {"id": str(self.world.bot.id), "flags": self.world.application_flags()},
            "session_id": self.session_id,
            "resume_gateway_url": self.url,
        }
        self.dispatch("READY", ready)
        for guild in guilds if intents.guilds else []:
            self.send_guild(guild)

    def _resume(self, data, outbox):
        if data["session_id"] != self.session_id:
            outbox.put_nowait(json.dumps({"op": 9, "d": False}))
            return
        self.resumes += 1
        self.outbox = outbox
        for frame in self.frames[data["seq"] or 0 :]:
            outbox.put_nowait(frame)
        self.dispatch("RESUMED", {})

    def _send_members(self, data):
        guild = self.world.guilds[int(data["guild_id"])]
        members = list(guild.members.values())
        if ids := data.get("user_ids"):
            members = [member for member in members if member.user.id in map(int, ids)]
        elif query := data.get("query", "").lower():
            members = [
                member
                for member in members
                if any(name.lower().startswith(query) for name in (member.user.name, member.nick or ""))
            ]
        elif not data.get("limit") and (wait := self.world.rates.wait(("members", guild.id), MEMBER_LISTS)):
            meta = {"guild_id": str(guild.id), "nonce": data.get("nonce")}
            self.dispatch("RATE_LIMITED", {"opcode": 8, "retry_after": wait, "meta": meta})
            return
        members = members[: data.get("limit") or None]
        starts = range(0, len(members) or 1, 1000)
        for index, start in enumerate(starts):
            chunk = {
                "guild_id": str(guild.id),
                "members": [payloads.member(member) for member in members[start : start + 1000]],
                "chunk_index": index,
                "chunk_count": len(starts),
                "nonce": data.get("nonce"),
            }
            self.dispatch("GUILD_MEMBERS_CHUNK", chunk)
