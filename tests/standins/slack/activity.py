"""What people do in the workspace."""

from datetime import datetime
from typing import Any

from .core import Core
from .model import OTHER_TEAM_ID, Ack, Channel, Message, User
from .wire import to_message_event, to_message_json, to_user_json

_SPEECH = (None, "me_message", "file_share", "thread_broadcast", "bot_message")


class Activity(Core):
    """Each action changes the state, delivers its events and waits for their acks.

    Except for `say`, it returns the Ack of its main event, or None if the app would not hear it (see `emit`).
    """

    async def say(
        self,
        user: User,
        channel: Channel,
        text: str,
        *,
        thread: Message | None = None,
        subtype: str | None = None,
        at: datetime | None = None,
        **extra: Any,
    ) -> Message:
        """Post `text` as it is on the wire, with tokens and entities. The acks are in the result's `acks`.

        `thread` is any message of the thread; `at` backdates; `extra` adds JSON such as files=[...].
        A mention of the bot arrives as message and then app_mention, except in `dm(user)`.
        A speaker who is not a member becomes one, with no event.
        """
        channel.members.add(user)
        return await self._post(user, channel, text, thread, subtype, at, **extra)

    async def edit(self, message: Message, text: str) -> Ack | None:
        """Edit a message."""
        edited = {"edited": {"user": message.user.id, "ts": self.new_ts()}}
        return await self.change(message, text=text, extra=message.extra | edited)

    async def delete(self, message: Message) -> Ack | None:
        """Delete a message. One with replies becomes a tombstone, which arrives as message_changed."""
        return await self.remove(message)

    async def unfurl(self, message: Message, preview: str = "A preview of the link") -> Ack | None:
        """Attach a link preview: message_changed, with the same text."""
        attachments = [{"id": 1, "from_url": "https://example.com/", "text": preview, "fallback": preview}]
        return await self.change(message, extra=message.extra | {"attachments": attachments})

    async def react(self, user: User, message: Message, name: str = "+1") -> Ack | None:
        """Add a reaction."""
        message.reactions.setdefault(name, []).append(user.id)
        return await self._reaction("reaction_added", user, message, name)

    async def unreact(self, user: User, message: Message, name: str = "+1") -> Ack | None:
        """Take a reaction back."""
        message.reactions[name].remove(user.id)
        return await self._reaction("reaction_removed", user, message, name)

    async def join(self, user: User, channel: Channel, *, inviter: User | None = None) -> Ack | None:
        """Join a channel: member_joined_channel, then a channel_join notice."""
        channel.members.add(user)
        event = self.to_member_event("member_joined_channel", user, channel)
        ack = await self.emit(event | ({"inviter": inviter.id} if inviter else {}), channel)
        await self._post(user, channel, f"{user.mention} has joined the channel", subtype="channel_join")
        return ack

    async def leave(self, user: User, channel: Channel) -> Ack | None:
        """Leave a channel: member_left_channel and a notice, but channel_left or group_left for the bot."""
        channel.members.remove(user)
        if user is self.bot:
            return await self.emit({"type": f"{channel.kind}_left", "channel": channel.id})
        ack = await self.emit(self.to_member_event("member_left_channel", user, channel), channel)
        await self._post(user, channel, f"{user.mention} has left the channel", subtype="channel_leave")
        return ack

    async def invite_bot(self, channel: Channel, *, by: User | None = None) -> Ack | None:
        """Add the bot to a channel."""
        return await self.join(self.bot, channel, inviter=by)

    async def change_user(self, user: User, **fields: Any) -> Ack | None:
        """Set fields of a User, such as admin=False: user_change."""
        for name, value in fields.items():
            assert hasattr(user, name), f"User has no field {name}"
            setattr(user, name, value)
        return await self.emit({"type": "user_change", "user": to_user_json(user)})

    async def rename_user(self, user: User, name: str) -> Ack | None:
        """Change a user's display name and real name."""
        return await self.change_user(user, display_name=name, real_name=name)

    async def deactivate(self, user: User) -> Ack | None:
        """Deactivate an account. It leaves its channels with no event but user_change."""
        for channel in self.channels.values():
            channel.members.discard(user)
        return await self.change_user(user, deleted=True)

    async def rename_channel(self, channel: Channel, name: str) -> Ack | None:
        """Rename a channel: channel_rename or group_rename."""
        channel.name = name
        event = {"type": f"{channel.kind}_rename", "channel": {"id": channel.id, "name": name}}
        return await self.emit(event, channel if channel.private else None)

    async def make_private(self, channel: Channel, *, by: User | None = None) -> Ack | None:
        """Convert a channel to private, which only a channel_convert_to_private notice announces."""
        channel.private = True
        text, subtype = "made this channel *private*.", "channel_convert_to_private"
        notice = await self._post(by or self.slackbot, channel, text, subtype=subtype)
        return next(iter(notice.acks), None)

    async def archive(self, channel: Channel, *, bot_leaves_first: bool = False) -> None:
        """Archive a channel, which is reported to remove the bot. The order of the two events is unknown."""
        channel.archived = True
        channel.members.discard(self.bot)
        kinds = ("left", "archive") if bot_leaves_first else ("archive", "left")
        for kind in kinds:
            await self.emit({"type": f"{channel.kind}_{kind}", "channel": channel.id})

    async def share(self, channel: Channel) -> Ack | None:
        """Share a channel with the outsiders' team: channel_shared."""
        channel.ext_shared = True
        event = {"type": "channel_shared", "channel": channel.id, "connected_team_id": OTHER_TEAM_ID}
        return await self.emit(event, channel)

    async def change_channel_id(self, channel: Channel) -> Ack | None:
        """Give a channel a new id, after which the old one is not found: channel_id_changed."""
        old, channel.id = channel.id, self.new_id("C")
        self.channels[channel.id] = self.channels.pop(old)
        event = {"type": "channel_id_changed", "old_channel_id": old, "new_channel_id": channel.id}
        return await self.emit(event, channel)

    async def delete_channel(self, channel: Channel) -> Ack | None:
        """Delete a channel: channel_deleted or group_deleted."""
        del self.channels[channel.id]
        event = {"type": f"{channel.kind}_deleted", "channel": channel.id}
        return await self.emit(event, channel if channel.private else None)

    async def uninstall(self) -> Ack | None:
        """Send app_uninstalled. No event follows it, and the bot token gives account_inactive."""
        try:
            return await self.emit({"type": "app_uninstalled"})
        finally:
            self.installed = False

    @staticmethod
    def to_member_event(kind: str, user: User, channel: Channel) -> dict[str, str]:
        """Describe a join or a leave."""
        where = {"channel": channel.id, "channel_type": "G" if channel.private else "C"}
        return {"type": kind, "user": user.id, "team": user.team_id} | where

    async def _post(self, user, channel, text, thread=None, subtype=None, at=None, **extra) -> Message:
        thread_ts = thread and (thread.thread_ts or thread.ts)
        message = Message(channel, user, self.new_ts(at), text, [], thread_ts, subtype, extra=extra)
        channel.messages[message.ts] = message
        body = to_message_json(message)
        events = [to_message_event(channel, **body)]
        if f"<@{self.bot.id}" in text and subtype in _SPEECH and not channel.dm_with:
            events.append(body | {"type": "app_mention", "channel": channel.id, "event_ts": message.ts})
        for event in events:
            if ack := await self.emit(event, channel):
                message.acks.append(ack)
        return message

    async def _reaction(self, kind: str, user: User, message: Message, name: str) -> Ack | None:
        item = {"type": "message", "channel": message.channel.id, "ts": message.ts}
        event = {"type": kind, "user": user.id, "reaction": name, "item": item, "item_user": message.user.id}
        return await self.emit(event, message.channel)
