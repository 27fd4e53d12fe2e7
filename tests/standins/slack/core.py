"""The workspace's state, and the plumbing that the driver and the Web API share."""

import asyncio
import inspect
import itertools
import math
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from tests.standins import PATIENCE

from .limits import check_message
from .model import APP_ID, OTHER_TEAM_ID, TEAM_ID, Ack, Call, Channel, Json, Message, User, View, strings
from .pings import find_pings
from .rates import Clock, Rates
from .scopes import DEFAULT_SCOPES, subscription
from .sockets import Sockets
from .wire import to_message_event, to_message_json


@dataclass
class Fault:
    """An injected refusal."""

    method: str
    error: str
    times: int | None
    after: int
    retry_after: int | None = None


class Core:
    """One workspace with the app installed."""

    bot_token = "xoxb-standin"
    app_token = "xapp-standin"
    team_id = TEAM_ID

    def __init__(
        self,
        *,
        scopes: Iterable[str] = DEFAULT_SCOPES,
        events: Iterable[str] | None = None,
        page_size: int = 1000,
        ack_timeout: float = PATIENCE,
        clock: Clock | None = None,
    ):
        self.clock = clock or Clock()
        self.rates = Rates(self.clock)
        self.edit_window = math.inf  # Seconds for which a workspace lets a message be edited.
        self.scopes = set(scopes)
        self.events = None if events is None else set(events)
        self.page_size = page_size
        self.installed = True
        self.hidden_before = 0.0  # History leaves out older messages, as on the free plan.
        self.admits_hiding = True  # Whether it then says is_limited.
        self.url = ""
        self.bot = User("U0SAYSO", "sayso", "Sayso", bot_id="B0SAYSO")
        self.slackbot = User("USLACKBOT", "slackbot", "Slackbot")
        self.users = {user.id: user for user in (self.bot, self.slackbot)}
        self.channels: dict[str, Channel] = {}
        self.groups: dict[str, str] = {}
        self.group_members: dict[str, list[User]] = {}
        self.calls: list[Call] = []
        self.posts: list[Message] = []
        self.ephemerals: list[Message] = []
        self.views: list[View] = []
        self.homes: dict[User, View] = {}
        self.prompts: dict[Channel, list[Json]] = {}
        self.statuses: dict[tuple[Channel, str], float] = {}  # When each thread's indicator lapses.
        self.pings: list[str] = []
        self.faults: list[Fault] = []
        self.triggers: dict[str, tuple[User, float] | None] = {}  # id -> (user, expiry), or None once used
        self.sockets = Sockets(ack_timeout)
        self._serial = itertools.count(1)
        self._stamps: set[int] = set()
        self._offline = False

    # Set-up. These send no events.

    def add_user(
        self,
        name: str,
        *,
        outsider: bool = False,
        bot: bool = False,
        groups: Iterable[str] = (),
        **fields: Any,
    ) -> User:
        """Add an account. `fields` are User's: admin, owner, guest, tz, real_name, display_name.

        An outsider belongs to another team. `groups` are user group handles; `self.groups` has their ids.
        """
        user = User(self.new_id("U"), name, **{"real_name": name.title(), "display_name": name} | fields)
        user.team_id = OTHER_TEAM_ID if outsider else user.team_id
        user.bot_id = self.new_id("B") if bot else None
        self.users[user.id] = user
        for handle in groups:
            self.groups.setdefault(handle, self.new_id("S"))
            self.group_members.setdefault(handle, []).append(user)
        return user

    def add_channel(
        self,
        name: str,
        *,
        members: Iterable[User] = (),
        private: bool = False,
        bot_member: bool = True,
        ext_shared: bool = False,
    ) -> Channel:
        """Add a channel. Its id starts with C even when it is private."""
        people = {*members, *([self.bot] if bot_member else [])}
        channel = Channel(self.new_id("C"), name, private, ext_shared, members=people)
        self.channels[channel.id] = channel
        return channel

    def dm(self, user: User) -> Channel:
        """Get the DM between this user and the bot."""
        for channel in self.channels.values():
            if channel.dm_with is user:
                return channel
        channel = Channel(self.new_id("D"), "directmessage", True, dm_with=user, members={user, self.bot})
        self.channels[channel.id] = channel
        return channel

    def add_group_dm(self, members: Iterable[User]) -> Channel:
        """Add a group DM that includes the bot."""
        channel = self.add_channel("mpdm-group-1", members=members, private=True)
        channel.group_dm = True
        return channel

    def shows_working(self, message: Message) -> bool:
        """Whether the working indicator shows in this message's thread."""
        return self.statuses.get((message.channel, message.thread_ts or message.ts), 0) > self.clock.now()

    # Faults and waiting.

    def fail(self, method: str, error: str, *, times: int | None = 1, after: int = 0) -> None:
        """Let `after` calls of a method (or "response_url") through, then refuse `times` (None: all).

        `faults.clear()` lifts every fault.
        """
        self.faults.append(Fault(method, error, times, after))

    def rate_limit(self, method: str, *, retry_after: int = 0, times: int | None = 1, after: int = 0) -> None:
        """Like `fail`, but answer 429 with a Retry-After header."""
        self.faults.append(Fault(method, "ratelimited", times, after, retry_after))

    @contextmanager
    def offline(self) -> Iterator[None]:
        """Let changes happen with no event delivered, as they do whenever no socket is open."""
        before, self._offline = self._offline, True
        try:
            yield
        finally:
            self._offline = before

    async def until(self, predicate: Callable[[], Any], *, within: float = PATIENCE) -> Any:
        """Wait until `predicate()`, which may be async, is truthy, and return its value."""
        deadline = time.monotonic() + within
        while True:
            value = predicate()
            if value := await value if inspect.isawaitable(value) else value:
                return value
            if time.monotonic() > deadline:
                recent = [(call.method, call.error, call.detail) for call in self.calls[-5:]]
                raise AssertionError(f"Still false after {within} s. Last calls: {recent}")
            # Polled, so that a predicate can watch the app's own state too.
            await asyncio.sleep(0.02)

    async def connected(self, *, within: float = PATIENCE) -> None:
        """Wait until the app has a socket open."""
        await self.until(lambda: self.sockets.open, within=within)

    async def ask_to_reconnect(self) -> None:
        """Send `disconnect`, as Slack does every few hours, and wait for the app's new socket."""
        opened = self.sockets.opened
        await self.sockets.open[-1].send_json({"type": "disconnect", "reason": "refresh_requested"})
        await self.until(lambda: self.sockets.opened > opened)

    async def drop_socket(self) -> None:
        """Close the socket unannounced. The SDK reconnects by itself: await `connected()`."""
        await self.sockets.close()

    async def redeliver(self, ack: Ack | Json) -> Ack:
        """Send an event again as a retry, given its Ack or its envelope."""
        envelope = ack.envelope if isinstance(ack, Ack) else ack
        retry = {"retry_attempt": envelope.get("retry_attempt", 0) + 1, "retry_reason": "timeout"}
        return await self.sockets.deliver(envelope | retry | {"envelope_id": self.new_id("env")})

    async def emit(self, event: Json, channel: Channel | None = None, *, wait: bool = True) -> Ack | None:
        """Deliver any event, or return None if the app would not hear it.

        It does not while offline or uninstalled, outside `channel`, or without the subscription or scope.
        """
        name, scope = subscription(event)
        if self._offline or not self.installed or not self.sockets.open:
            return None
        if channel and self.bot not in channel.members:
            return None
        if (self.events is not None and name not in self.events) or (scope and scope not in self.scopes):
            return None
        payload = {
            "type": "event_callback",
            "team_id": TEAM_ID,
            "api_app_id": APP_ID,
            "event_id": self.new_id("Ev"),
            "event_time": int(time.time()),
            "event": {"event_ts": self.new_ts()} | deepcopy(event),
            "authorizations": [{"team_id": TEAM_ID, "user_id": self.bot.id, "is_bot": True}],
            "is_ext_shared_channel": bool(channel and channel.ext_shared),
        }
        envelope = self.to_envelope("events_api", payload) | {"retry_attempt": 0, "retry_reason": ""}
        return await (self.sockets.deliver(envelope) if wait else self.sockets.send(envelope))

    # For the stand-in's own use.

    def new_id(self, prefix: str) -> str:
        """Make an id. Ids sort in order of creation."""
        return f"{prefix}{next(self._serial):08d}"

    def new_ts(self, at: datetime | None = None) -> str:
        """Make an unused timestamp."""
        micros = round((at.timestamp() if at else time.time()) * 1e6)
        while micros in self._stamps:
            micros += 1
        self._stamps.add(micros)
        return f"{micros // 10**6:010d}.{micros % 10**6:06d}"

    def to_envelope(self, kind: str, payload: Json) -> Json:
        """Wrap a payload for the socket."""
        head = {"type": kind, "envelope_id": self.new_id("env")}
        return head | {"accepts_response_payload": kind != "events_api", "payload": payload}

    async def publish(self, channel: Channel, body: Json, *, to: User | None = None) -> Message:
        """Post the bot's message, as an ephemeral if `to` is given."""
        check_message(body)
        self.pings += find_pings(body)
        text, blocks = body.get("text") or "", body.get("blocks") or []
        message = Message(channel, self.bot, self.new_ts(), text, blocks, body.get("thread_ts"), to=to)
        (self.ephemerals if to else self.posts).append(message)
        if not to:
            message.extra = self._previews(body)
            channel.messages[message.ts] = message
            # Slack echoes the bot's own messages.
            await self.emit(to_message_event(channel, **to_message_json(message)), channel, wait=False)
        return message

    async def republish(self, message: Message, body: Json) -> None:
        """Replace the bot's message. Text without blocks removes the old blocks, but attachments stay."""
        check_message(body)
        self.pings += find_pings(body)
        edited = {"edited": {"user": self.bot.id, "ts": self.new_ts()}}
        text, blocks = body.get("text") or "", body.get("blocks") or []
        attachments = {"attachments": body["attachments"]} if "attachments" in body else {}
        extra = message.extra | attachments | self._previews(body) | edited
        await self.change(message, wait=False, text=text, blocks=blocks, extra=extra)

    async def change(self, message: Message, *, wait: bool = True, **fields: Any) -> Ack | None:
        """Set fields of a message, keep its old version and send message_changed."""
        before = to_message_json(message)
        message.edits.append(replace(message, edits=[]))
        vars(message).update(fields)
        after = to_message_json(message)
        return await self._amend(message, wait, "message_changed", message=after, previous_message=before)

    async def remove(self, message: Message, *, wait: bool = True) -> Ack | None:
        """Delete a message, leaving a tombstone if it has replies."""
        message.deleted = True
        if message.replies:
            stone = {"subtype": "tombstone", "text": "This message was deleted.", "user": self.slackbot}
            blank = {"blocks": [], "reactions": {}, "extra": {"hidden": True}}
            return await self.change(message, wait=wait, **stone, **blank)
        message.channel.messages.pop(message.ts, None)
        before = to_message_json(message)
        return await self._amend(
            message, wait, "message_deleted", deleted_ts=message.ts, previous_message=before
        )

    def _previews(self, body: Json) -> Json:
        """Links to messages are reported to unfurl even when labelled, and with both flags off."""
        links = re.findall(r"/archives/(\w+)/p(\d+)(\d{6})", " ".join(strings(body)))
        linked = [
            self.channels[id_].messages.get(f"{s}.{us}") for id_, s, us in links if id_ in self.channels
        ]
        previews = [{"is_msg_unfurl": True, "text": one.text} for one in linked if one]
        return {"attachments": previews} if previews else {}

    async def _amend(self, target: Message, wait: bool, subtype: str, **fields: Any) -> Ack | None:
        if target.to:
            return None
        event = to_message_event(target.channel, self.new_ts(), subtype=subtype, hidden=True, **fields)
        return await self.emit(event, target.channel, wait=wait)
