"""Slack's events. When `handle` returns, the event is committed and can be acknowledged."""

import asyncio
from collections import defaultdict

from bot.chat.assistant import Assistant
from bot.slack.api import Json
from bot.slack.channels import Channels
from bot.slack.ids import Installation, stored_id
from bot.slack.markup import to_emoji
from bot.slack.messages import Messages
from bot.slack.people import People

_ACCESS_NOTICES = ("channel_convert_to_private", "channel_convert_to_public")


class Events:
    def __init__(
        self,
        assistant: Assistant,
        installation: Installation,
        people: People,
        channels: Channels,
        messages: Messages,
    ) -> None:
        self._assistant, self._memory, self._installation = assistant, assistant.memory, installation
        self._people, self._channels, self._messages = people, channels, messages
        # The SDK runs events side by side, but a reaction must not overtake its message.
        self._in_order: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.uninstalled = False

    async def handle(self, event: Json) -> None:
        match event:
            case {"type": "message" | "app_mention", "channel": channel}:
                async with self._in_order[channel]:
                    await self._message(channel, event)
            case {"type": "reaction_added" | "reaction_removed", "item": {"channel": channel, "ts": ts}}:
                async with self._in_order[channel]:
                    await self._reaction(channel, ts, event)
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
            case {"type": "channel_deleted" | "group_deleted", "channel": channel}:
                await asyncio.to_thread(self._memory.erasure.channel, stored_id(channel))
                await self._channels.leave(channel)
            case {"type": "channel_id_changed", "old_channel_id": old, "new_channel_id": new}:
                await self._channels.change_id(old, new)
                self._assistant.catch_up(stored_id(new))
            case {"type": "app_uninstalled"} | {"type": "tokens_revoked", "tokens": {"bot": [_, *_]}}:
                self.uninstalled = True
            case {"channel": {"id": channel}} | {"channel": str(channel)}:  # Joins, leaves, renames, sharing.
                self._channels.forget_name(channel)
                if channel in self._channels.joined:
                    await self._channels.read(channel)

    async def _message(self, channel: str, event: Json) -> None:
        match event:
            case {"subtype": "message_deleted", "deleted_ts": ts} | {
                "subtype": "message_changed",
                "message": {"subtype": "tombstone", "ts": ts},
            }:
                await self._assistant.erase([stored_id(channel, ts)])
            case {"subtype": notice} if notice in _ACCESS_NOTICES:
                await self._channels.read(channel)
            case _:
                direct, message = event.get("channel_type") == "im", event.get("message", event)
                if not direct:
                    await self._find(channel, event)
                if heard := await self._messages.to_heard(channel, message, direct=direct):
                    await self._assistant.hear(heard, is_edit=message is not event or "edited" in message)

    async def _find(self, channel: str, event: Json) -> None:
        """Take up a channel whose invitation was missed, or that is heard from before the first sync."""
        if channel not in self._channels.joined:
            # A mention alone does not say whether it is from a channel or a group DM.
            in_channel = event.get("channel_type") in ("channel", "group")
            await (self._channels.hear_from if in_channel else self._channels.read)(channel)
            if channel in self._channels.joined:
                self._assistant.catch_up(stored_id(channel))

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
                if after.id in stored.readers and stored.outsiders != (after.guest and not after.left):
                    await self._channels.read(channel)
