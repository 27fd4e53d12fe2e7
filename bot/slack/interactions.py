"""`/sayso`, buttons and forms. Each is acknowledged at once and answered privately."""

import json
from collections.abc import AsyncIterator
from dataclasses import asdict, dataclass

from bot.chat.assistant import Assistant
from bot.chat.view import View
from bot.slack import blocks
from bot.slack.api import Api, Json, respond
from bot.slack.ids import stored_id
from bot.slack.messages import Messages


@dataclass(frozen=True)
class Origin:
    """What a `response_url` is tied to. It can replace the message that was pressed, and no other."""

    channel: str
    response_url: str
    pressed: bool = False
    public: bool = False
    thread_ts: str | None = None

    async def show(self, views: AsyncIterator[View]) -> None:
        """Where a reply could not be replaced, only the last view is sent."""
        if self.pressed and not self.public:
            async for view in views:
                await self._send(view, replace_original=True)
        elif every := [view async for view in views]:
            thread = {"thread_ts": self.thread_ts} if self.thread_ts else {}
            await self._send(every[-1], replace_original=False, **thread)

    async def _send(self, view: View, **options: object) -> None:
        await respond(self.response_url, blocks.to_message(view) | {"response_type": "ephemeral", **options})


class Interactions:
    def __init__(self, assistant: Assistant, api: Api, messages: Messages) -> None:
        self._assistant, self._api, self._messages = assistant, api, messages

    async def command(self, body: Json) -> None:
        channel = body["channel_id"]
        line = await self._messages.to_request(body.get("text") or "", channel)
        views = self._assistant.command(stored_id(body["user_id"]), stored_id(channel), line)
        await Origin(channel, body["response_url"]).show(views)

    async def press(self, body: Json) -> None:
        container, button = body["container"], body["actions"][0]
        origin = Origin(
            container["channel_id"],
            body["response_url"],
            pressed=True,
            public=not container.get("is_ephemeral"),
            thread_ts=container.get("thread_ts"),
        )
        if title := blocks.form_title(button["action_id"]):
            form = blocks.to_form(title, json.dumps([button["value"], asdict(origin)]))
            await self._api.call("views.open", trigger_id=body["trigger_id"], view=form)
        else:
            await self._run(body, origin, button["value"])

    async def submit(self, body: Json) -> None:
        action, origin = json.loads(body["view"]["private_metadata"])
        text = body["view"]["state"]["values"][blocks.FORM][blocks.FORM]["value"]
        await self._run(body, Origin(**origin), action, text or "")

    async def _run(self, body: Json, origin: Origin, action: str, text: str | None = None) -> None:
        account, channel = stored_id(body["user"]["id"]), stored_id(origin.channel)
        await origin.show(self._assistant.press(account, channel, action, text))
