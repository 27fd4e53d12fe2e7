"""The Socket Mode connection, through Bolt."""

import re
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from slack_bolt import BoltResponse
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest

from bot.chat.assistant import Assistant
from bot.failures import log_failure
from bot.slack.api import SILENT, Api, Json
from bot.slack.blocks import FORM
from bot.slack.events import Events
from bot.slack.interactions import Interactions

PING_SECONDS = 5
_ANY = re.compile(".*")


class _Handler(AsyncSocketModeHandler):
    """Events skip Bolt's routing, which costs as much as storing them and has nothing to choose between."""

    def __init__(self, app: AsyncApp, app_token: str | None, events: Events) -> None:
        super().__init__(app, app_token, logger=SILENT, ping_interval=PING_SECONDS)
        self._events = events

    async def handle(self, client: SocketModeClient, req: SocketModeRequest) -> None:  # type: ignore[override]
        if req.type != "events_api":
            await super().handle(client, req)
            return
        try:
            await self._events.handle(req.payload.get("event", {}))
        except Exception as error:  # Without its acknowledgement, Slack sends the event again.
            log_failure(error)
        else:
            await client.send_socket_mode_response({"envelope_id": req.envelope_id})


def to_handler(
    assistant: Assistant, bot_api: Api, app_api: Api, events: Events, interactions: Interactions
) -> AsyncSocketModeHandler:
    # Bolt's own check calls auth.test, and acknowledges the request unhandled if that fails.
    async def authorize(enterprise_id: str | None, team_id: str | None) -> AuthorizeResult:
        return AuthorizeResult(enterprise_id=enterprise_id, team_id=team_id, bot_token=bot_api.client.token)

    async def withhold_ack(error: Exception) -> BoltResponse:
        log_failure(error)
        return BoltResponse(status=500)

    def after_ack(work: Callable[[Json], Coroutine[Any, Any, None]]) -> Callable[..., Awaitable[None]]:
        async def listener(ack: AsyncAck, body: Json) -> None:
            await ack()
            assistant.spawn(work(body))

        return listener

    app = AsyncApp(
        name="sayso",
        logger=SILENT,
        client=bot_api.client,
        authorize=authorize,
        process_before_response=True,  # Otherwise the ack goes out before the listener has run.
        request_verification_enabled=False,  # Signatures are for HTTP. The app token vouches for the socket.
    )
    app.command(_ANY)(after_ack(interactions.command))
    app.action(_ANY)(after_ack(interactions.press))
    app.shortcut(_ANY)(after_ack(interactions.shortcut))
    app.view(FORM)(after_ack(interactions.submit))
    app.error(withhold_ack)
    return _Handler(app, app_api.client.token, events)
