"""Slash commands, shortcuts, button presses, modals and the Home tab."""

import time
from dataclasses import dataclass, field
from typing import Any

from tests.standins import PATIENCE

from .core import Core
from .limits import check_view
from .model import APP_ID, TEAM_ID, Ack, ApiError, Call, Channel, Json, Message, User, View, nodes
from .wire import to_message_json

_TEAM = {"id": TEAM_ID, "domain": "standin"}


@dataclass
class Responder:
    """What a response_url is tied to. `source` is the message whose button was pressed."""

    user: User
    channel: Channel
    source: Message | None = None
    uses: int = 0
    expires: float = field(default_factory=lambda: time.monotonic() + 30 * 60)
    replies: list[Message] = field(default_factory=list)


class Interactions(Core):
    """Each interaction needs an open socket and returns its Ack.

    A response_url takes five posts. After a press, it replaces the pressed message unless told
    replace_original=False. After a command, it can replace nothing.
    A trigger_id opens one modal, within `PATIENCE`.
    """

    def __init__(self, **options: Any):
        super().__init__(**options)
        self.responders: dict[str, Responder] = {}
        self.triggered_in: dict[str, View] = {}  # The modal that a trigger_id came from, for views.push.

    async def command(self, user: User, channel: Channel, text: str = "", *, name: str = "/sayso") -> Ack:
        """Run a slash command, which works in channels that the bot is not in too."""
        assert user.team_id == TEAM_ID, "Outsiders cannot run slash commands."
        assert "commands" in self.scopes, "Slash commands need the commands scope."
        responder = Responder(user, channel)
        payload = self._handles(responder) | {
            "command": name,
            "text": text,
            "team_id": TEAM_ID,
            "team_domain": _TEAM["domain"],
            "channel_id": channel.id,
            "channel_name": channel.name,
            "user_id": user.id,
            "user_name": user.name,
        }
        ack = await self.sockets.deliver(self.to_envelope("slash_commands", payload))
        ack.replies = responder.replies
        if ack.payload:
            self.calls.append(call := Call("ack", ack.payload))
            try:
                await self._reply(responder, ack.payload)
            except ApiError as error:
                raise _refuse(call, error) from None
        return ack

    async def shortcut(self, user: User, message: Message, callback_id: str) -> Ack:
        """Choose one of the app's entries in a message's menu, which works in threads too."""
        assert "commands" in self.scopes, "Shortcuts need the commands scope."
        channel, responder = message.channel, Responder(user, message.channel)
        payload = self._handles(responder) | {
            "type": "message_action",
            "callback_id": callback_id,
            "team": _TEAM,
            "user": _to_actor(user),
            "channel": {"id": channel.id, "name": channel.name},
            "message_ts": message.ts,
            "message": to_message_json(message),
        }
        ack = await self.sockets.deliver(self.to_envelope("interactive", payload))
        ack.replies = responder.replies
        return ack

    async def open_app(self, user: User, tab: str = "home") -> Ack | None:
        """Open the app's Home tab, or with "messages" its conversation."""
        event = {"type": "app_home_opened", "user": user.id, "channel": self.dm(user).id, "tab": tab}
        return await self.emit(event)

    async def press(self, user: User, shown: Message | View, button: str | Json) -> Ack:
        """Press a button, given by label, by action_id, or as one of `shown.buttons`.

        Anyone may press, even on another's ephemeral, so that tests can check the app's own guard.
        """
        found = [
            (block.get("block_id", f"block{index}"), node)
            for index, block in enumerate(shown.blocks)
            for node in nodes(block)
            if node.get("type") == "button" and button in (node, node.get("action_id"), node["text"]["text"])
        ]
        assert found, f"No button {button!r} among {[b['text']['text'] for b in shown.buttons]}"
        return await self._act(user, shown, {"block_id": found[0][0]} | found[0][1])

    async def rate(self, user: User, message: Message, *, up: bool) -> Ack:
        """Press one of a message's thumbs."""
        [thumbs] = [node for node in nodes(message.blocks) if node.get("type") == "feedback_buttons"]
        chosen = thumbs["positive_button" if up else "negative_button"]
        action = {"type": "feedback_buttons", "block_id": "auto", "action_id": thumbs["action_id"]}
        return await self._act(user, message, action | chosen)

    async def _act(self, user: User, shown: Message | View, action: Json) -> Ack:
        payload = {
            "type": "block_actions",
            "team": _TEAM,
            "user": _to_actor(user),
            "actions": [{"action_id": "auto", "action_ts": self.new_ts()} | action],
        }
        if isinstance(shown, View):  # It has no channel and no response_url.
            assert shown.open, "This modal has closed."
            payload |= {
                "trigger_id": self._trigger(user),
                "container": {"type": "view", "view_id": shown.id},
                "view": {"id": shown.id, "private_metadata": ""} | shown.body,
            }
            if shown.body["type"] == "modal":
                self.triggered_in[payload["trigger_id"]] = shown
            return await self.sockets.deliver(self.to_envelope("interactive", payload))
        channel, responder = shown.channel, Responder(user, shown.channel, shown)
        container = {"type": "message", "message_ts": shown.ts, "channel_id": channel.id}
        container |= {"thread_ts": shown.thread_ts} if shown.thread_ts else {}
        payload |= self._handles(responder) | {
            "channel": {"id": channel.id, "name": channel.name},
            "container": container | {"is_ephemeral": shown.to is not None},
        }
        if not shown.to:  # Slack keeps no copy of an ephemeral.
            payload["message"] = to_message_json(shown)
        ack = await self.sockets.deliver(self.to_envelope("interactive", payload))
        ack.replies = responder.replies
        return ack

    async def submit(self, view: View, values: dict[str, str | Json] | None = None) -> Ack:
        """Submit a modal. `values` maps an input's action_id or block_id to its text, or its raw state.

        The modal closes unless the ack's response_action is errors, update or push.
        """
        assert view.open, "This modal has closed."
        left, state = dict(values or {}), {}
        for index, block in enumerate(view.body["blocks"]):
            if block["type"] == "input":
                element = block["element"]
                block_id, action_id = block.get("block_id", f"block{index}"), element.get("action_id", "auto")
                value = left.pop(action_id, left.pop(block_id, element.get("initial_value")))
                assert value or block.get("optional"), f"Input {block_id} is required."
                entry = value if isinstance(value, dict) else {"value": value}
                state[block_id] = {action_id: {"type": element["type"]} | entry}
        assert not left, f"No such inputs: {list(left)}"
        filled = {"id": view.id, "team_id": TEAM_ID, "state": {"values": state}}
        payload = {
            "type": "view_submission",
            "api_app_id": APP_ID,
            "team": _TEAM,
            "user": _to_actor(view.user),
            "trigger_id": self._trigger(view.user),
            "view": {"private_metadata": "", "callback_id": ""} | view.body | filled,
            "response_urls": [],
        }
        ack = await self.sockets.deliver(self.to_envelope("interactive", payload))
        action = ack.payload.get("response_action")
        view.open = action in ("errors", "update", "push")
        if ack.payload:
            self.calls.append(call := Call("ack", ack.payload))
            if action in ("update", "push"):
                try:
                    check_view(body := ack.payload.get("view"))
                except ApiError as error:
                    raise _refuse(call, error) from None
                if action == "update":
                    view.body = body
                else:
                    self.views.append(View(self.new_id("V"), view.user, body))
        return ack

    async def handle_response(self, key: str, body: Json) -> None:
        """Serve a post to a response_url."""
        responder = self.responders.get(key)
        if responder is None or time.monotonic() > responder.expires:
            raise ApiError("expired_url")
        if responder.uses >= 5:
            raise ApiError("used_url")
        responder.uses += 1
        original = responder.source
        if original and body.get("delete_original"):
            await self.remove(original, wait=False)
        elif original and body.get("replace_original", True):
            await self.republish(original, body)
            if original not in responder.replies:
                responder.replies.append(original)
        else:
            await self._reply(responder, body)

    async def _reply(self, responder: Responder, body: Json) -> None:
        reader = None if body.get("response_type") == "in_channel" else responder.user
        responder.replies.append(await self.publish(responder.channel, body, to=reader))

    def _handles(self, responder: Responder) -> Json:
        self.responders[key := self.new_id("R")] = responder
        url = f"{self.url}/respond/{key}"
        return {"api_app_id": APP_ID, "response_url": url, "trigger_id": self._trigger(responder.user)}

    def _trigger(self, user: User) -> str:
        self.triggers[key := self.new_id("trigger")] = (user, time.monotonic() + PATIENCE)
        return key


def _to_actor(user: User) -> Json:
    return {"id": user.id, "username": user.name, "name": user.name, "team_id": user.team_id}


def _refuse(call: Call, error: ApiError) -> AssertionError:
    # Slack has no way to tell the app, so tell the test.
    call.error, call.detail = error.code, error.extra
    return AssertionError(f"Slack would refuse the ack's payload: {error.code} {error.extra}")
