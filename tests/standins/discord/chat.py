"""Driving messages and reactions."""

from dataclasses import replace

from . import limits, mentions, payloads
from .servers import Servers
from .state import COMPONENTS_V2, DM, FORUM, HAS_SNAPSHOT, LOADING, Channel, Message, User, flatten, now

REPLY = 19
DELETED_USER = 456226577798135808


class Chat(Servers):
    """What people say and do in channels."""

    def dm(self, user):
        """Return the channel between `user` and the bot."""
        for channel in self.channels.values():
            if channel.type == DM and user in channel.members:
                return channel
        channel = Channel(self.new_id(), user.name, DM, members=[user])
        self.channels[channel.id] = channel
        return channel

    def say(self, user, channel, content="", *, reply_to=None, ping=True, forward=None, at=None, **fields):
        """Post a message and return it. Mention with `user.mention`, `role.mention` or "@everyone".

        A reply mentions the author of `reply_to` unless `ping` is false. `forward` attaches a snapshot of
        another message. `at` backdates the id. `fields` sets more of the Message: `embeds`, `files`, or
        `type` for a system notice. As on Discord, speaking in a thread reopens it, and adds the speaker
        and any mentioned user who can see its parent.
        """
        assert self.can(user, channel), f"{user.name} cannot see {channel.name}"
        message = Message(self.new_id(at), channel, user, content, **fields)
        if reply_to:
            message.type, message.reply_to, message.mentions_replied = REPLY, reply_to, ping
        if forward:
            message.forwarded = replace(forward)
            message.flags |= HAS_SNAPSHOT
        return self.publish(message)

    def say_by_webhook(self, channel, name, content, *, webhook_id=None, at=None, **fields):
        """Post under any name. By default all names share the channel's one webhook, and so its id."""
        webhook_id = webhook_id or (channel.parent or channel).id ^ (1 << 21)
        author = User(webhook_id, name, bot=True)
        message = Message(self.new_id(at), channel, author, content, webhook_id=webhook_id, **fields)
        return self.publish(message)

    def say_as_deleted(self, channel, content):
        """Put in history a message of an account that has since been deleted. They all share one id."""
        author = User(DELETED_USER, "Deleted User")
        with self.offline():
            return self.publish(Message(self.new_id(), channel, author, content))

    def add_post(self, user, forum, title, content):
        """Start a forum post and return its first message, whose `channel` is the new thread."""
        thread = self.add_thread(forum, title, members=[user])
        return self.publish(Message(thread.id, thread, user, content))

    def edit(self, message, content):
        """Change a message's text."""
        message.history.append(replace(message, history=[]))
        message.content, message.edited_at = content, now()
        self._message_event("MESSAGE_UPDATE", message)

    def unfurl(self, message, title="A link preview"):
        """Add an embed, causing an update with the same text and no new edit time."""
        message.embeds = [*message.embeds, {"type": "link", "title": title}]
        self._message_event("MESSAGE_UPDATE", message)

    def delete(self, message):
        """Delete a message."""
        message.deleted = True
        if message.channel.messages.pop(message.id, None) and self.hears_in(message.channel, "messages"):
            self.emit("MESSAGE_DELETE", {"id": str(message.id)} | payloads.location(message.channel))

    def bulk_delete(self, messages):
        """Delete several messages of one channel, with a single event."""
        (channel,) = {message.channel for message in messages}
        with self.offline():
            for message in messages:
                self.delete(message)
        if self.hears_in(channel, "messages"):
            ids = [str(message.id) for message in messages]
            self.emit("MESSAGE_DELETE_BULK", {"ids": ids} | payloads.location(channel))

    def react(self, user, message, emoji="👍"):
        """Add a reaction. Write a custom emoji as "name:id"."""
        users = message.reactions.setdefault(emoji, [])
        if user in users:
            return
        users.append(user)
        extra = {"message_author_id": str(message.author.id)}
        if guild := message.channel.guild:
            extra["member"] = payloads.member(guild.members[user.id])
        self._reaction_event("MESSAGE_REACTION_ADD", user, message, emoji, extra)

    def unreact(self, user, message, emoji="👍"):
        """Take a reaction back."""
        message.reactions[emoji].remove(user)
        if not message.reactions[emoji]:
            del message.reactions[emoji]
        self._reaction_event("MESSAGE_REACTION_REMOVE", user, message, emoji, {})

    def clear_reactions(self, message, emoji=None):
        """As a moderator, remove every reaction, or those of one emoji. Votes in a poll stay."""
        for given in (message.reactions, message.super_reactions):
            for text in [text for text in given if emoji in (None, text)]:
                del given[text]
        if self.hears_in(message.channel, "reactions"):
            data = {"message_id": str(message.id)} | payloads.location(message.channel)
            if emoji:
                self.emit("MESSAGE_REACTION_REMOVE_EMOJI", data | {"emoji": payloads.emoji(emoji)})
            else:
                self.emit("MESSAGE_REACTION_REMOVE_ALL", data)

    def publish(self, message):
        """Put a finished Message in its channel. Tests normally call `say` instead."""
        channel = message.channel
        assert channel.type != FORUM, "Forums hold only threads: use add_post"
        if message.author is self.bot:
            self.sent.append(message)
        if message.ephemeral:
            return message
        if channel.archived:
            self.archive(channel, False)
        if channel.parent and not message.webhook_id:
            named = [] if message.author is self.bot else mentions.user_ids(message.content)
            for user in [message.author, *filter(None, map(self.users.get, named))]:
                if self.can(user, channel.parent):
                    self.join_thread(channel, user)
        channel.messages[message.id] = message
        self._message_event("MESSAGE_CREATE", message)
        return message

    def accept_message(self, channel, body, files, **fields):
        """Check and publish a message that the bot sent over REST."""
        blank = Message(self.new_id(), channel, self.bot, flags=body.get("flags") or 0, **fields)
        return self.publish(_filled(blank, body, files))

    def accept_edit(self, message, body, files):
        """Check and apply an edit that the bot sent over REST."""
        edited = _filled(message, body, files)
        if not message.loading:
            edited.history, edited.edited_at = [*message.history, replace(message, history=[])], now()
        edited.flags &= ~LOADING
        vars(message).update(vars(edited))  # In place, because tests hold on to the message.
        self._message_event("MESSAGE_UPDATE", message)
        return message

    def _message_event(self, name, message):
        if not message.ephemeral and self.hears_in(message.channel, "messages"):
            self.emit(name, payloads.message(message, self, live=True))

    def _reaction_event(self, name, user, message, emoji, extra):
        if self.hears_in(message.channel, "reactions"):
            data = {"user_id": str(user.id), "message_id": str(message.id), "emoji": payloads.emoji(emoji)}
            self.emit(name, data | {"burst": False, "type": 0} | payloads.location(message.channel) | extra)


def _filled(message, body, files):
    """Return a checked copy of `message` with a request's fields applied."""
    empty = {"content": "", "embeds": [], "components": []}
    draft = replace(message, **{key: body[key] or blank for key, blank in empty.items() if key in body})
    draft.files = message.files | files
    draft.flags |= (body.get("flags") or 0) & COMPONENTS_V2
    limits.check_message(draft)
    # Edits count too, but only for text that they supply, and never as a reply.
    replied = message.reply_to.author if message.reply_to and "message_reference" in body else None
    shown = [item.get("content", "") for item in flatten(body.get("components") or [])]
    text = "\n".join([body.get("content") or "", *shown])
    draft.pings = [*message.pings, *mentions.pings(text, body.get("allowed_mentions"), replied)]
    return draft
