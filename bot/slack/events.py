"""Slack's events. When `handle` returns, the event is committed and can be acknowledged."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from bot.chat.assistant import Assistant
from bot.chat.platform import Heard
from bot.slack.api import Json
from bot.slack.app_home import AppHome
from bot.slack.channels import Channels
from bot.slack.ids import Installation, stored_id
from bot.slack.markup import to_emoji
from bot.slack.messages import Messages
from bot.slack.people import People

_ACCESS_NOTICES = ("channel_convert_to_private", "channel_convert_to_public")
_ARCHIVE_NOTICES = ("channel_archive", "group_archive")


def _is_new(event: Json) -> bool:
    return event.keys().isdisjoint(("subtype", "message", "edited"))


class Events:
    def __init__(
        self,
        assistant: Assistant,
        installation: Installation,
        people: People,
        channels: Channels,
        messages: Messages,
        app: AppHome,
    ) -> None:
        self._assistant, self._memory, self._installation = assistant, assistant.memory, installation
        self._people, self._channels, self._messages = people, channels, messages
        self._app = app
        # The SDK runs events side by side, but a reaction must not overtake its message.
        self._in_order: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._committing: dict[str, set[asyncio.Task[None]]] = defaultdict(set)
        self.uninstalled = False

    async def handle(self, event: Json) -> None:
        match event:
            case {"type": "message", "channel": channel} if _is_new(event):
                await self._new_message(channel, event)
            case {"type": "message" | "app_mention", "channel": channel}:
                async with self._after_earlier(channel):
                    await self._message(channel, event)
            case {"type": "reaction_added" | "reaction_removed", "item": {"channel": channel, "ts": ts}}:
                async with self._after_earlier(channel):
                    await self._reaction(channel, ts, event)
            case {"type": "app_home_opened", "tab": "home", "user": user}:
                self._assistant.spawn(self._app.publish(user))
            case {"type": "app_home_opened", "tab": "messages", "channel": channel}:
                self._assistant.spawn(self._app.suggest_prompts(channel))
            case {"type": "user_change", "user": user}:
                await self._user_changed(user)
            case {"type": "member_joined_channel", "channel": channel, "user": self._installation.user}:
                await self._channels.hear_from(channel)
                self._assistant.catch_up(stored_id(channel))
            case {"type": "channel_left" | "group_left", "channel": channel} | {
                "type": "member_left_channel",
                "channel": channel,
                "user": self._installation.user,
            }:
                await self._channels.leave(channel)
            case {"type": "channel_archive" | "group_archive", "channel": channel}:
                await self._channels.archive(channel)
            case {"type": "channel_deleted" | "group_deleted", "channel": channel}:
                await asyncio.to_thread(self._memory.erasure.channel, stored_id(channel))
                await self._channels.drop(channel)
            case {"type": "channel_id_changed", "old_channel_id": old, "new_channel_id": new}:
                await self._channels.change_id(old, new)
                self._assistant.catch_up(stored_id(new))
            case {"type": "app_uninstalled"} | {"type": "tokens_revoked", "tokens": {"bot": [_, *_]}}:
                self.uninstalled = True
            case {"channel": {"id": channel}} | {"channel": str(channel)}:  # Joins, leaves, renames, sharing.
                self._channels.forget_name(channel)
                if channel in self._channels.joined:
                    await self._channels.read(channel)

    @asynccontextmanager
    async def _after_earlier(self, channel: str) -> AsyncIterator[None]:
        async with self._in_order[channel]:
            if self._committing[channel]:
                await asyncio.wait(self._committing[channel])
            yield

    async def _new_message(self, channel: str, event: Json) -> None:
        """It holds the channel only until it is queued, so that a burst can share a commit."""
        async with self._in_order[channel]:
            if (heard := await self._to_heard(channel, event)) is None:
                return
            committing = asyncio.create_task(self._assistant.hear(heard))
            self._committing[channel].add(committing)
            committing.add_done_callback(self._committing[channel].discard)
        await committing

    async def _message(self, channel: str, event: Json) -> None:
        match event:
            case {"subtype": "message_deleted", "deleted_ts": ts} | {
                "subtype": "message_changed",
                "message": {"subtype": "tombstone", "ts": ts},
            }:
                await self._assistant.erase([stored_id(channel, ts)])
            case {"subtype": notice} if notice in _ACCESS_NOTICES:
                await self._channels.read(channel)
            case {"subtype": notice} if notice in _ARCHIVE_NOTICES:
                await self._channels.archive(channel)
            case _:
                if heard := await self._to_heard(channel, event):
                    await self._assistant.hear(heard, is_edit="message" in event or "edited" in event)

    async def _to_heard(self, channel: str, event: Json) -> Heard | None:
        direct = event.get("channel_type") == "im"
        if not direct:
            await self._find(channel, event)
        return await self._messages.to_heard(channel, event.get("message", event), direct=direct)

    async def _find(self, channel: str, event: Json) -> None:
        """Take up a channel whose invitation was missed, or that is heard from before the first sync."""
        if channel not in self._channels.joined:
            # A mention alone does not say whether it is from a channel or a group DM.
            in_channel = event.get("channel_type") in ("channel", "group")
            await (self._channels.hear_from if in_channel else self._channels.read)(channel)
            if channel in self._channels.joined:
                self._assistant.catch_up(stored_id(channel))
            elif self._memory.channels.get(stored_id(channel)) is None:
                self._channels.unread.pop(channel, None)  # Slack will never describe a group DM.

    async def _reaction(self, channel: str, ts: str, event: Json) -> None:
        capture, message, emoji = self._memory.capture, stored_id(channel, ts), to_emoji(event["reaction"])
        if event["type"] == "reaction_removed":
            await asyncio.to_thread(capture.unreact, message, stored_id(event["user"]), emoji)
            return
        if self._memory.channels.get(stored_id(channel)):  # Never a direct message.
            await self._find(channel, event)
        if self._assistant.listens(stored_id(channel)):
            [account] = (await self._people.meet([event["user"]])).values()
            if not account.bot:
                await asyncio.to_thread(capture.react, message, account.id, emoji)

    async def _user_changed(self, user: Json) -> None:
        before = self._memory.roster.account(stored_id(user["id"]))
        await self._people.update([user])
        after = self._memory.roster.account(stored_id(user["id"]))
        if before and after and (before.guest or after.guest):
            for channel, stored in self._channels.stored().items():
                changed = stored.outsiders != (after.guest and not after.left)
                if after.id in stored.readers and (changed or self._channels.is_frozen(channel)):
                    await self._channels.read(channel)
