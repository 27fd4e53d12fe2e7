"""The Web API's methods."""

import math
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from decimal import Decimal, InvalidOperation
from typing import Any

from .activity import Activity
from .limits import check_home, check_prompts, check_view
from .model import TEAM_ID, TEAM_URL, ApiError, Channel, Json, Message, User, View
from .pings import find_pings
from .scopes import FAMILIES
from .wire import to_channel_json, to_message_json, to_user_json

_TYPES = {"public_channel": "channel", "private_channel": "group", "im": "im", "mpim": "mpim"}


class WebApi:
    """Slack's `chat.postMessage` is served by `chat_postmessage`, and so on."""

    def __init__(self, slack: Activity):
        self._slack = slack

    async def apps_connections_open(self, params: Json) -> Json:
        return {"url": self._slack.url.replace("http", "ws", 1) + "/socket"}

    async def auth_test(self, params: Json) -> Json:
        bot = self._slack.bot
        team = {"url": TEAM_URL, "team": "Stand-in", "team_id": TEAM_ID, "is_enterprise_install": False}
        return team | {"user": bot.name, "user_id": bot.id, "bot_id": bot.bot_id}

    async def users_info(self, params: Json) -> Json:
        self._need("users:read")
        return {"user": to_user_json(self._user(params.get("user")))}

    async def users_list(self, params: Json) -> Json:
        self._need("users:read")
        page = self._page(
            "members", {u.id: u for u in self._slack.users.values() if u.team_id == TEAM_ID}, params
        )
        return page | {"members": list(map(to_user_json, page["members"]))}

    async def users_conversations(self, params: Json) -> Json:
        return self._list(params, self._user(params.get("user") or self._slack.bot.id))

    async def usergroups_list(self, params: Json) -> Json:
        self._need("usergroups:read")
        groups = []
        for handle, members in self._slack.group_members.items():
            users = {"users": [user.id for user in members]} if _flag(params, "include_users") else {}
            groups.append({"id": self._slack.groups[handle], "handle": handle, "name": handle} | users)
        return {"usergroups": groups}

    async def conversations_info(self, params: Json) -> Json:
        return {"channel": to_channel_json(self._channel(params, "read"), self._slack.bot)}

    async def conversations_list(self, params: Json) -> Json:
        return self._list(params)

    async def conversations_members(self, params: Json) -> Json:
        return self._page("members", {u.id: u.id for u in self._channel(params, "read").members}, params)

    async def conversations_history(self, params: Json) -> Json:
        everything = self._channel(params, "history", member=True).messages.values()
        shown = [m for m in everything if not m.thread_ts or m.subtype == "thread_broadcast"]
        return self._messages(shown, params, newest_first=True)

    async def conversations_replies(self, params: Json) -> Json:
        first = self._channel(params, "history", member=True).messages.get(params.get("ts"))
        if first is None:
            raise ApiError("thread_not_found")
        page = self._messages(first.replies, params)
        # The parent heads every page, whatever the bounds, so a client must deduplicate.
        return page | {"messages": [to_message_json(first), *page["messages"]]}

    async def conversations_join(self, params: Json) -> Json:
        self._need("channels:join")
        slack, channel = self._slack, self._channel(params)
        if channel.private:
            raise ApiError("method_not_supported_for_channel_type")
        if channel.archived:
            raise ApiError("is_archived")
        if slack.bot not in channel.members:
            channel.members.add(slack.bot)
            await slack.emit(slack.to_member_event("member_joined_channel", slack.bot, channel), wait=False)
        return {"channel": to_channel_json(channel, slack.bot)}

    async def conversations_open(self, params: Json) -> Json:
        self._need("im:write")
        return {"channel": to_channel_json(self._dm(params.get("users")), self._slack.bot)}

    async def chat_postmessage(self, params: Json) -> Json:
        message = await self._slack.publish(self._destination(params), params)
        return {"channel": message.channel.id, "ts": message.ts, "message": to_message_json(message)}

    async def chat_postephemeral(self, params: Json) -> Json:
        channel, user = self._destination(params), self._user(params.get("user"))
        if user not in channel.members:
            raise ApiError("user_not_in_channel")
        return {"message_ts": (await self._slack.publish(channel, params, to=user)).ts}

    async def chat_update(self, params: Json) -> Json:
        message = self._own(params, "cant_update_message")
        if time.time() - float(message.ts) > self._slack.edit_window:
            raise ApiError("edit_window_closed")
        await self._slack.republish(message, params)
        return {"channel": message.channel.id, "ts": message.ts, "message": to_message_json(message)}

    async def chat_delete(self, params: Json) -> Json:
        message = self._own(params, "cant_delete_message")
        await self._slack.remove(message, wait=False)
        return {"channel": message.channel.id, "ts": message.ts}

    async def chat_getpermalink(self, params: Json) -> Json:
        message = self._message(params, "message_ts")
        return {"channel": message.channel.id, "permalink": message.permalink}

    async def reactions_get(self, params: Json) -> Json:
        self._need("reactions:read")
        message = self._message(params, "timestamp")
        described = to_message_json(message, None) if _flag(params, "full") else to_message_json(message)
        return {"type": "message", "channel": message.channel.id, "message": described}

    async def views_open(self, params: Json) -> Json:
        return self._open(params, None)

    async def views_push(self, params: Json) -> Json:
        if (under := self._slack.triggered_in.get(params.get("trigger_id"))) is None:
            raise ApiError("not_found")
        return self._open(params, under)

    async def views_update(self, params: Json) -> Json:
        view = next((one for one in self._slack.views if one.id == params.get("view_id") and one.open), None)
        if view is None:
            raise ApiError("not_found")
        check_view(params.get("view"))
        return self._replace(view, params["view"])

    async def views_publish(self, params: Json) -> Json:
        slack, user = self._slack, self._user(params.get("user_id"))
        check_home(params.get("view"))
        home = slack.homes.setdefault(user, View(slack.new_id("V"), user, {"type": "home", "blocks": []}))
        return self._replace(home, params["view"])

    async def agents_sessions_setstatus(self, params: Json) -> Json:
        slack, channel = self._slack, self._destination({"channel": params.get("channel_id")})
        self._need("assistant:write")  # Only a declared agent may call it.
        if params.get("thread_ts") not in channel.messages:
            raise ApiError("invalid_thread_ts")
        if params.get("status") not in ("processing", "active", "suspended", "closed"):
            raise ApiError("invalid_arguments")
        slack.statuses[channel, params["thread_ts"]] = math.inf if params["status"] == "processing" else 0
        return {}

    async def assistant_threads_setsuggestedprompts(self, params: Json) -> Json:
        self._need("assistant:write")
        channel = self._channel({"channel": params.get("channel_id")})
        if "thread_ts" in params or not channel.dm_with:  # An agent's prompts belong to no thread.
            raise ApiError("invalid_arguments")
        check_prompts(params.get("prompts"))
        self._slack.prompts[channel] = params["prompts"]
        return {}

    def _open(self, params: Json, under: View | None) -> Json:
        slack, key = self._slack, params.get("trigger_id")
        if key not in slack.triggers:
            raise ApiError("invalid_trigger_id")
        if slack.triggers[key] is None:
            raise ApiError("exchanged_trigger_id")
        user, expires = slack.triggers[key]
        if time.monotonic() > expires:
            raise ApiError("expired_trigger_id")
        check_view(params.get("view"))
        slack.triggers[key] = None
        slack.pings += find_pings(params["view"])
        slack.views.append(view := View(slack.new_id("V"), user, params["view"], under=under))
        return {"view": view.body | {"id": view.id}}

    def _replace(self, view: View, body: Json) -> Json:
        self._slack.pings += find_pings(body)
        view.edits.append(view.body)
        view.body = body
        return {"view": body | {"id": view.id}}

    def _need(self, scope: str) -> None:
        if scope not in self._slack.scopes:
            raise ApiError("missing_scope", needed=scope, provided=",".join(sorted(self._slack.scopes)))

    def _user(self, user_id: str | None) -> User:
        if user_id not in self._slack.users:
            raise ApiError("user_not_found")
        return self._slack.users[user_id]

    def _dm(self, user_id: str | None) -> Channel:
        user = self._user(user_id)
        if user.deleted or user.bot_id:
            raise ApiError("user_disabled" if user.deleted else "cannot_dm_bot")
        return self._slack.dm(user)

    def _visible(self, channel: Channel) -> bool:
        return not channel.private or self._slack.bot in channel.members

    def _channel(self, params: Json, access: str | None = None, *, member: bool = False) -> Channel:
        channel = self._slack.channels.get(params.get("channel"))
        if channel is None or not self._visible(channel):
            raise ApiError("channel_not_found")
        if access:
            self._need(f"{FAMILIES[channel.kind]}:{access}")
        if member and self._slack.bot not in channel.members:
            raise ApiError("not_in_channel")
        return channel

    def _destination(self, params: Json) -> Channel:
        self._need("chat:write")
        if params.get("channel") in self._slack.users:
            return self._dm(params["channel"])
        channel = self._channel(params, member="chat:write.public" not in self._slack.scopes)
        if channel.archived:
            raise ApiError("is_archived")
        return channel

    def _message(self, params: Json, key: str) -> Message:
        message = self._channel(params).messages.get(params.get(key))
        if message is None:
            raise ApiError("message_not_found")
        return message

    def _own(self, params: Json, error: str) -> Message:
        self._need("chat:write")
        message = self._message(params, "ts")
        if message.user is not self._slack.bot:
            raise ApiError(error)
        return message

    def _list(self, params: Json, member: User | None = None) -> Json:
        kinds = [_TYPES.get(name.strip()) for name in (params.get("types") or "public_channel").split(",")]
        if None in kinds:
            raise ApiError("invalid_types")
        for kind in kinds:
            self._need(f"{FAMILIES[kind]}:read")
        channels = {
            channel.id: to_channel_json(channel, self._slack.bot)
            for channel in self._slack.channels.values()
            if channel.kind in kinds and self._visible(channel)
            if member is None or member in channel.members
            if not (channel.archived and _flag(params, "exclude_archived"))
        }
        return self._page("channels", channels, params)

    def _messages(self, messages: list[Message], params: Json, *, newest_first: bool = False) -> Json:
        oldest, latest = _bound(params, "oldest") or 0, _bound(params, "latest") or Decimal("inf")
        edges = (oldest, latest) if _flag(params, "inclusive") else ()
        kept = {m.ts: m for m in messages if oldest < Decimal(m.ts) < latest or Decimal(m.ts) in edges}
        visible = {ts: m for ts, m in kept.items() if float(ts) >= self._slack.hidden_before}
        page = self._page("messages", visible, params, reverse=newest_first)
        if len(visible) < len(kept) and self._slack.admits_hiding:
            page["is_limited"] = True
        more = bool(page["response_metadata"]["next_cursor"])
        return page | {"messages": [to_message_json(m) for m in page["messages"]], "has_more": more}

    def _page(self, name: str, items: dict[str, Any], params: Json, *, reverse: bool = False) -> Json:
        # A cursor names a key, not an offset, so that changes between pages skip nothing.
        keys = sorted(items, reverse=reverse)
        if cursor := params.get("cursor"):
            try:
                _, start = urlsafe_b64decode(cursor).decode().split("next:")
            except ValueError:
                raise ApiError("invalid_cursor") from None
            keys = [key for key in keys if (key <= start if reverse else key >= start)]
        size = min(int(params.get("limit") or 0) or 100, self._slack.page_size)
        cursor = urlsafe_b64encode(f"next:{keys[size]}".encode()).decode() if keys[size:] else ""
        return {name: [items[key] for key in keys[:size]], "response_metadata": {"next_cursor": cursor}}


def _flag(params: Json, name: str) -> bool:
    return params.get(name) in (True, "1", "true")


def _bound(params: Json, name: str) -> Decimal:
    try:
        return Decimal(str(params.get(name) or 0))
    except InvalidOperation:
        raise ApiError(f"invalid_ts_{name}") from None
