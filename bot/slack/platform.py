"""Slack as a `Platform`."""

import asyncio
import logging
import math
import sqlite3
from collections.abc import AsyncIterator, Collection
from contextlib import suppress
from enum import IntEnum
from functools import partial
from typing import Any

from aiohttp import WSMessage
from slack_sdk.socket_mode.aiohttp import SocketModeClient

from bot.chat.assistant import Assistant
from bot.chat.platform import HistoryPage, Place, Rights
from bot.chat.view import View
from bot.config import Secrets
from bot.failures import log_failure
from bot.slack import blocks
from bot.slack.api import REVOKED, Json, SlackError
from bot.slack.app_home import AppHome
from bot.slack.catching_up import CatchUp
from bot.slack.channels import Channels
from bot.slack.checking import Checker
from bot.slack.connection import to_handler
from bot.slack.events import Events
from bot.slack.history import History
from bot.slack.ids import NAME, Installation, slack_id, stored_id, ts_of
from bot.slack.interactions import Interactions
from bot.slack.messages import Messages
from bot.slack.pacing import Clock
from bot.slack.people import People
from bot.slack.setup import AGENT_SCOPE, granted_scopes
from bot.slack.tokens import APP_TOKEN, BOT_TOKEN
from memory.errors import SaysoError
from memory.privacy.journal import HOME

logger = logging.getLogger(__name__)

RETRY_SECONDS = 15.0
LONGEST_REFRESH = 30  # Seconds from Slack's request for a new socket until that counts as an outage.


class Gap(IntEnum):
    """Why events may have been missed."""

    NONE = 0
    REFRESH = 1
    OUTAGE = 2


class SlackPlatform:
    name = NAME
    whispers_in_channels = True

    def __init__(self, assistant: Assistant, secrets: Secrets, clock: Clock | None = None) -> None:
        self._assistant, self._settings = assistant, assistant.engine.settings
        self._api = BOT_TOKEN.api(self._settings.slack.api_url, secrets, clock)
        self._app_api = APP_TOKEN.api(self._settings.slack.api_url, secrets)
        self._wake = asyncio.Event()
        self._gap, self._refresh_asked_at = Gap.NONE, -math.inf
        self._channels: Channels | None = None
        self._socket: SocketModeClient | None = None
        self.ready = asyncio.Event()  # Every gap has been attended to.

    async def run(self) -> None:
        assistant, memory = self._assistant, self._assistant.memory
        installation, socket_url = await self._sign_in()
        self._people = people = People(self._api, memory, installation)
        self._channels = channels = Channels(self._api, memory, installation, people)
        messages = Messages(memory, installation, people, channels, self._settings.slack.bots, self._is_agent)
        self._history = History(self._api, memory, messages)
        self._checker = Checker(self._api, memory, people, channels)
        self._catch_up = CatchUp(self._api, assistant, people, channels, self._history)
        app = AppHome(self._api, people, partial(assistant.homes.publish, self), self._is_agent)
        self._events = Events(assistant, installation, people, channels, messages, app)
        interactions = Interactions(assistant, self._api, messages, app)
        handler = to_handler(assistant, self._api, self._app_api, self._events, interactions)
        self._socket = handler.client
        handler.client.wss_uri = socket_url
        handler.client.on_message_listeners.append(self._on_raw_frame)
        handler.client.message_listeners.append(self._on_frame)
        handler.client.socket_mode_request_listeners.append(self._after_ack)
        try:
            await handler.connect_async()
            await self._keep_in_step(channels)
        finally:
            self.ready.clear()
            self._socket = None
            await handler.close_async()
        for channel in channels.stored():
            await channels.drop(channel)
        logger.warning(
            "The Slack app was uninstalled or its token revoked, so nothing more is stored from Slack. "
            "To erase Slack's messages and records, run `sayso purge slack`. "
            "To erase everything, stop Sayso and delete %s and its backups.",
            self._settings.data,
        )

    async def connected(self) -> bool:
        if self._socket is None or not self._catch_up.has_listed:
            return False
        return self._is_refreshing() or await self._socket.is_connected()

    def fits(self, view: View) -> bool:
        return blocks.fits(view)

    def may_post(self, channel: str) -> bool:
        return True  # Slack says so only by refusing, and those who speak there are told one by one.

    async def post(self, place: Place, view: View) -> str:
        channel, message = slack_id(place.channel), blocks.to_message(view)
        sent = await self._api.call(
            "chat.postMessage", channel=channel, thread_ts=place.address or None, **message
        )
        return stored_id(sent["channel"], sent["ts"])

    async def edit(self, reference: str, view: View) -> None:
        if reference.endswith(HOME):
            await self._api.call("views.publish", user_id=slack_id(reference), view=blocks.to_home(view))
            return
        message = blocks.to_message(view)
        await self._api.call("chat.update", channel=slack_id(reference), ts=ts_of(reference), **message)

    async def delete(self, reference: str) -> None:
        await self._api.call("chat.delete", channel=slack_id(reference), ts=ts_of(reference))

    async def show_working(self, place: Place, on: bool) -> None:
        if self._is_agent:  # Slack has an indicator for agents alone.
            thread = {"channel_id": slack_id(place.channel), "thread_ts": place.address}
            status = "processing" if on else "active"
            await self._api.call("agents.sessions.setStatus", status=status, **thread)

    async def direct_place(self, account: str) -> Place:
        return Place(account, direct=True)  # chat.postMessage takes a user's id, and needs no further scope.

    async def whisper(self, place: Place, account: str, view: View) -> None:
        if self._is_bot(account):
            return
        # Never in the thread: Slack shows nothing in one that has no replies yet.
        channel, message = slack_id(place.channel), blocks.to_message(view)
        await self._api.call("chat.postEphemeral", channel=channel, user=slack_id(account), **message)

    async def rights(self, account: str, channel: str) -> Rights:
        if self._is_bot(account):
            return Rights()
        return await self._people.rights(slack_id(account), with_groups=bool(self._settings.rights.commands))

    async def refresh(self, channels: Collection[str], viewer: str | None = None) -> None:
        ours = [slack_id(channel) for channel in channels if channel.startswith(stored_id(""))]
        if ours and self._channels:
            await self._checker.check(ours, viewer)

    def listens_by_default(self, channel: str) -> bool:
        return self._channels is not None and slack_id(channel) in self._channels.joined

    def history(
        self, channel: str, state: dict[str, Any], scanned_until: float | None
    ) -> AsyncIterator[HistoryPage]:
        return self._history.pages(slack_id(channel), state, scanned_until)

    def _is_bot(self, account: str) -> bool:
        """A workflow can ask, but is no user."""
        known = self._assistant.memory.roster.account(account)
        return known is not None and known.bot

    async def _sign_in(self) -> tuple[Installation, str]:
        try:
            me = await BOT_TOKEN.check(self._api)
            socket_url = (await APP_TOKEN.check(self._app_api))["url"]
        except SlackError as error:
            raise SaysoError(f"{error} Check the network and slack.api_url, then start again.") from None
        self._is_agent = AGENT_SCOPE in granted_scopes(me.headers)
        return Installation(me["team_id"], me["url"], me["user_id"], me["bot_id"]), socket_url

    def _is_refreshing(self) -> bool:
        return self._api.clock.now() - self._refresh_asked_at < LONGEST_REFRESH

    async def _on_raw_frame(self, frame: WSMessage) -> None:
        """The SDK keeps `disconnect` from its other listeners."""
        match '"disconnect"' in frame.data and frame.json():
            case {"type": "disconnect", "reason": "warning" | "refresh_requested"}:
                self._refresh_asked_at = self._api.clock.now()

    async def _on_frame(self, client: object, frame: Json, raw: str | None) -> None:
        if frame.get("type") == "hello":  # A new socket, and Slack replays nothing from before it.
            routine = self._is_refreshing() and self._catch_up.has_listed
            self._gap = max(self._gap, Gap.REFRESH if routine else Gap.OUTAGE)
            self._refresh_asked_at = -math.inf
            self._people.doubt_everyone()
            self.ready.clear()
            self._wake.set()

    async def _after_ack(self, client: object, request: object) -> None:
        if self._events.uninstalled:
            self._wake.set()

    async def _keep_in_step(self, channels: Channels) -> None:
        """Return once the app is uninstalled."""
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(RETRY_SECONDS):
                    await self._wake.wait()
            self._wake.clear()
            if self._events.uninstalled:
                return
            try:
                if self._gap:
                    await self._fill_gap(channels)
                elif not await self.connected():  # The SDK would retry a revoked token for ever.
                    await self._api.call("auth.test")
                    await APP_TOKEN.check(self._app_api)
                await self._catch_up.next_round()
            except sqlite3.OperationalError as error:  # A full disk, which the next round may find cleared.
                log_failure(error)
            except SlackError as error:
                if error.code in REVOKED:
                    return
                if error.lasting:
                    raise SaysoError(
                        f"{error} `sayso doctor` checks {BOT_TOKEN.variable} and its scopes."
                    ) from None
                logger.warning("%s Trying again shortly.", error)

    async def _fill_gap(self, channels: Channels) -> None:
        gap, self._gap = self._gap, Gap.NONE
        try:
            await (self._catch_up.after_outage() if gap is Gap.OUTAGE else self._catch_up.after_refresh())
        except (SlackError, sqlite3.OperationalError):
            self._gap = max(self._gap, gap)
            raise
        if not self._gap:
            self.ready.set()
        if gap is Gap.OUTAGE:
            logger.info("Connected to Slack. Channels that the bot is in: %d.", len(channels.joined))
