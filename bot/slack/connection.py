"""The Socket Mode connection, through Bolt."""

import re
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from slack_bolt import BoltResponse
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult

from bot.chat.assistant import Assistant
from bot.failures import log_failure
from bot.slack.api import SILENT, Api, Json
from bot.slack.blocks import FORM
from bot.slack.events import Events
from bot.slack.interactions import Interactions

PING_SECONDS = 5
_ANY = re.compile(".*")


def to_handler(
    assistant: Assistant, bot_api: Api, app_api: Api, events: Events, interactions: Interactions
) -> AsyncSocketModeHandler:
    # Bolt's own check calls auth.test, and acknowledges the event unhandled if that fails.
    async def authorize(enterprise_id: str | None, team_id: str | None) -> AuthorizeResult:
        return AuthorizeResult(enterprise_id=enterprise_id, team_id=team_id, bot_token=bot_api.client.token)

    async def commit(event: Json) -> None:
        await events.handle(event)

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
        ignoring_self_events_enabled=False,  # The bot's own joins and leaves matter.
        request_verification_enabled=False,  # Signatures are for HTTP. The app token vouches for the socket.
    )
    app.event(_ANY)(commit)
    app.command(_ANY)(after_ack(interactions.command))
    app.action(_ANY)(after_ack(interactions.press))
    app.view(FORM)(after_ack(interactions.submit))
    app.error(withhold_ack)
    return AsyncSocketModeHandler(app, app_api.client.token, logger=SILENT, ping_interval=PING_SECONDS)
