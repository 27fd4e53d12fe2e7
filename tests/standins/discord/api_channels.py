"""Endpoints for channels, messages, reactions, polls and threads."""

import time
from datetime import datetime

from . import limits, payloads
from .api_servers import need_members_intent, page, page_size
from .chat import REPLY
from .errors import ApiError, found, missing_access, missing_permissions, require
from .state import DM, EPHEMERAL, FORUM, PRIVATE_THREAD, PUBLIC_THREAD


def _channel(world, call, *needed):
    channel = found(world.channels.get(int(call.params["channel"])), 10003, "Channel")
    if not world.can(world.bot, channel):
        raise missing_access()
    if not world.can(world.bot, channel, *needed):
        raise missing_permissions()
    return channel


def _message(world, call, *needed):
    return found(_channel(world, call, *needed).messages.get(int(call.params["message"])), 10008, "Message")


def _need_unlocked(world, channel):
    if channel.locked and not world.can(world.bot, channel, "manage_threads"):
        raise ApiError(403, 160005, "Thread is locked")


def history(world, call):
    channel, limit = _channel(world, call), page_size(call, 50, 100)
    bounds = {key: int(call.query[key]) for key in ("before", "after", "around") if key in call.query}
    require(len(bounds) <= 1, "before, after and around exclude each other")
    ids = sorted(channel.messages) if world.can(world.bot, channel, "read_message_history") else []
    if "after" in bounds:
        ids = [id_ for id_ in ids if id_ > bounds["after"]][:limit]
    elif "around" in bounds:
        ids = ids[max(0, sum(id_ < bounds["around"] for id_ in ids) - limit // 2) :][:limit]
    else:
        ids = [id_ for id_ in ids if id_ < bounds.get("before", 1 << 64)][-limit:]
    return [payloads.message(channel.messages[id_], world) for id_ in reversed(ids)]


def fetch_message(world, call):
    return payloads.message(_message(world, call, "read_message_history"), world)


def create_message(world, call):
    channel = _channel(world, call)
    needed = ["send_messages_in_threads" if channel.parent else "send_messages"]
    _channel(world, call, *needed, *(["attach_files"] if call.files else []))
    if channel.type == FORUM:
        raise ApiError(400, 50008, "Cannot send messages in a non-text channel")
    _need_unlocked(world, channel)
    if channel.type == DM:
        (user,) = channel.members
        if not (user.accepts_dms and any(user.id in guild.members for guild in world.joined_guilds())):
            raise ApiError(403, 50007, "Cannot send messages to this user")
    body = call.body | {"flags": (call.body.get("flags") or 0) & ~EPHEMERAL}
    if body.get("embeds") and not world.can(world.bot, channel, "embed_links"):
        # Discord drops the embeds silently if there is text to send.
        if not body.get("content"):
            raise missing_permissions()
        del body["embeds"]
    fields = _reply_fields(world, channel, body.get("message_reference"))
    channel.typing_until = 0
    return payloads.message(world.accept_message(channel, body, call.files, **fields), world)


def _reply_fields(world, channel, reference):
    if not reference:
        return {}
    if not world.can(world.bot, channel, "read_message_history"):
        raise ApiError(403, 160002, "Cannot reply without permission to read message history")
    target = channel.messages.get(int(reference["message_id"]))
    require(target or not reference.get("fail_if_not_exists", True), "message_reference: Unknown message")
    return {"reply_to": target, "type": REPLY} if target else {}


def edit_message(world, call):
    message = _message(world, call)
    if message.author is not world.bot:
        raise ApiError(403, 50005, "Cannot edit a message authored by another user")
    _need_unlocked(world, message.channel)
    if message.channel.archived:
        raise ApiError(400, 50083, "Thread is archived")
    return payloads.message(world.accept_edit(message, call.body, call.files), world)


def delete_message(world, call):
    message = _message(world, call)
    if message.author is not world.bot:
        _channel(world, call, "manage_messages")
    world.delete(message)


def typing(world, call):
    needed = "send_messages_in_threads" if _channel(world, call).parent else "send_messages"
    _channel(world, call, needed).typing_until = time.monotonic() + 10


def reaction_users(world, call):
    message = _message(world, call, "read_message_history")
    given = message.super_reactions if call.query.get("type") == "1" else message.reactions
    return _users(call, given.get(call.params["emoji"], []))


def answer_voters(world, call):
    poll, answer = _message(world, call, "read_message_history").poll, int(call.params["answer"])
    require(poll and answer in poll.answers, "no such answer")
    return {"users": _users(call, poll.votes.get(answer, []))}


def _users(call, users):
    return [payloads.user(user) for user in page(call, {user.id: user for user in users}, 25, 100)]


def add_reaction(world, call):
    message = _message(world, call, "read_message_history", "add_reactions")
    world.react(world.bot, message, call.params["emoji"])


def remove_reaction(world, call):
    message, emoji = _message(world, call), call.params["emoji"]
    if world.bot in message.reactions.get(emoji, []):
        world.unreact(world.bot, message, emoji)


def start_thread(world, call):
    message = _message(world, call, "create_public_threads")
    if message.channel.parent or message.channel.type == DM:
        raise ApiError(400, 50024, "Cannot execute action on this channel type")
    if message.id in world.channels:
        raise ApiError(400, 160004, "A thread has already been created for this message")
    limits.length(call.body["name"], "thread name", 100, 1)
    thread = world.add_thread(message.channel, call.body["name"], members=[world.bot], start=message)
    return payloads.channel(thread, world.bot)


def _archived(world, call, kind, *needed, joined=False):
    parent, limit = _channel(world, call, "read_message_history", *needed), page_size(call, 50, 100)
    threads = [thread for thread in parent.threads if thread.archived and thread.type == kind]
    # The bot's own private threads are paged by id, the others by when they were archived.
    if joined:
        keys = {thread: thread.id for thread in threads if world.bot in thread.members}
    else:
        keys = {thread: thread.archive_changed_at for thread in threads}
    threads = sorted(keys, key=keys.get, reverse=True)
    if before := call.query.get("before"):
        bound = int(before) if joined else datetime.fromisoformat(before)
        threads = [thread for thread in threads if keys[thread] < bound]
    return payloads.thread_list(threads[:limit], world.bot) | {"has_more": len(threads) > limit}


def archived_public(world, call):
    return _archived(world, call, PUBLIC_THREAD)


def archived_private(world, call):
    return _archived(world, call, PRIVATE_THREAD, "manage_threads")


def archived_joined(world, call):
    return _archived(world, call, PRIVATE_THREAD, joined=True)


def thread_members(world, call):
    need_members_intent(world)
    thread = _channel(world, call)
    return [payloads.thread_member(thread, user) for user in thread.members]


def thread_member(world, call):
    thread = _channel(world, call)
    user = next((user for user in thread.members if user.id == int(call.params["user"])), None)
    return payloads.thread_member(thread, found(user, 10007, "Member"))


def join_thread(world, call):
    thread = _channel(world, call)
    if thread.archived:
        raise ApiError(400, 50083, "Thread is archived")
    world.join_thread(thread, world.bot)


ROUTES = {
    "GET /channels/{channel}": lambda world, call: payloads.channel(_channel(world, call), world.bot),
    "POST /channels/{channel}/typing": typing,
    "GET /channels/{channel}/messages": history,
    "POST /channels/{channel}/messages": create_message,
    "GET /channels/{channel}/messages/{message}": fetch_message,
    "PATCH /channels/{channel}/messages/{message}": edit_message,
    "DELETE /channels/{channel}/messages/{message}": delete_message,
    "GET /channels/{channel}/messages/{message}/reactions/{emoji}": reaction_users,
    "PUT /channels/{channel}/messages/{message}/reactions/{emoji}/@me": add_reaction,
    "DELETE /channels/{channel}/messages/{message}/reactions/{emoji}/@me": remove_reaction,
    "GET /channels/{channel}/polls/{message}/answers/{answer}": answer_voters,
    "POST /channels/{channel}/messages/{message}/threads": start_thread,
    "GET /channels/{channel}/threads/archived/public": archived_public,
    "GET /channels/{channel}/threads/archived/private": archived_private,
    "GET /channels/{channel}/users/@me/threads/archived/private": archived_joined,
    "GET /channels/{channel}/thread-members": thread_members,
    "GET /channels/{channel}/thread-members/{user}": thread_member,
    "PUT /channels/{channel}/thread-members/@me": join_thread,
    "POST /channels/{channel}/thread-members/@me": join_thread,
}
