"""`/sayso`, the message menu, buttons and forms. Each is acknowledged at once and answered privately."""

from bot.chat.assistant import Assistant
from bot.chat.menu import MENU
from bot.slack import blocks
from bot.slack.api import Api, Json
from bot.slack.app_home import AppHome
from bot.slack.ids import stored_id
from bot.slack.messages import Messages
from bot.slack.origins import InChannel, InDialog, Origin, from_metadata, to_metadata

NO_CHANNEL = "home"  # Stands for one in whatever began on the Home tab.


class Interactions:
    def __init__(self, assistant: Assistant, api: Api, messages: Messages, app: AppHome) -> None:
        self._assistant, self._api, self._messages, self._app = assistant, api, messages, app

    async def command(self, body: Json) -> None:
        channel = body["channel_id"]
        line = await self._messages.to_request(body.get("text") or "", channel)
        views = self._assistant.command(stored_id(body["user_id"]), stored_id(channel), line)
        await InChannel(channel, body["response_url"]).show(self._api, views)

    async def shortcut(self, body: Json) -> None:
        entry = next(one for one in MENU if one.kind == body["callback_id"])
        channel, message = body["channel"]["id"], body["message"]
        dialog = await InDialog.open(self._api, body["trigger_id"], channel, entry.short_name)
        asked = entry.on(stored_id(channel, message.get("thread_ts") or message["ts"]))
        await dialog.show(self._api, self._assistant.command(_account(body), stored_id(channel), asked))

    async def press(self, body: Json) -> None:
        button, origin = body["actions"][0], _origin(body)
        if button["action_id"] == blocks.THUMBS:  # Slack itself shows which was pressed.
            self._assistant.feedback.rate(_account(body), body["container"]["message_ts"], button["value"])
        elif title := blocks.form_title(button["action_id"]):
            form = blocks.to_form(title, to_metadata(button["value"], origin))
            method = "views.push" if isinstance(origin, InDialog) else "views.open"
            await self._api.call(method, trigger_id=body["trigger_id"], view=form)
        else:
            await self._run(body, origin, button["value"])

    async def submit(self, body: Json) -> None:
        action, origin = from_metadata(body["view"]["private_metadata"])
        text = body["view"]["state"]["values"][blocks.FORM][blocks.FORM]["value"]
        await self._run(body, origin, action, text or "")

    async def _run(self, body: Json, origin: Origin | None, action: str, text: str | None = None) -> None:
        origin = origin or await InDialog.open(self._api, body["trigger_id"], NO_CHANNEL, "Sayso")
        views = self._assistant.press(_account(body), stored_id(origin.channel), action, text)
        await origin.show(self._api, views)
        if origin.channel == NO_CHANNEL:
            await self._app.publish(body["user"]["id"])


def _account(body: Json) -> str:
    return stored_id(body["user"]["id"])


def _origin(body: Json) -> Origin | None:
    """None for the Home tab."""
    container = body["container"]
    if container["type"] == "view":
        view = body["view"]
        is_modal = view["type"] == "modal"
        return InDialog(view["private_metadata"], view["id"], view["title"]["text"]) if is_modal else None
    return InChannel(
        container["channel_id"],
        body["response_url"],
        pressed=True,
        public=not container.get("is_ephemeral"),
        thread_ts=container.get("thread_ts"),
    )
