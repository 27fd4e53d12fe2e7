"""Slack's Web API, with rate limits waited out and errors that quote nothing."""

import copy
import logging
import math
from collections.abc import AsyncIterator
from typing import Any, Self

import aiohttp
from pydantic import SecretStr
from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry.async_handler import AsyncRetryHandler
from slack_sdk.http_retry.builtin_async_handlers import (
    AsyncConnectionErrorRetryHandler,
    AsyncRateLimitErrorRetryHandler,
)
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse
from slack_sdk.webhook.async_client import AsyncWebhookClient

from bot.chat.platform import PlatformError
from bot.slack.pacing import Clock, Pace, RealClock

Json = dict[str, Any]

# Slack's limits on the methods that are called in numbers. Any other waits only when Slack says so.
CALLS_A_MINUTE = {
    "conversations.history": 50,
    "conversations.info": 50,
    "conversations.members": 100,
    "conversations.replies": 50,
    "reactions.get": 50,
    "usergroups.list": 20,
    "users.conversations": 50,
    "users.info": 100,
    "views.publish": 100,
}
RATE_LIMIT_RETRIES = 50
UNREACHABLE = "unreachable"
REVOKED = frozenset({"account_inactive", "token_revoked"})
_PASSING = frozenset(
    {UNREACHABLE, "ratelimited", "rate_limited", "internal_error", "fatal_error", "service_unavailable"}
    | {"request_timeout", "invalid_cursor", "team_added_to_org", "org_login_required"}
)

# The SDK logs whole payloads, which hold message text and tokens.
SILENT = logging.Logger("slack", logging.CRITICAL + 1)


class SlackError(PlatformError):
    def __init__(self, method: str, code: str) -> None:
        message = (
            f"Slack did not answer {method}." if code == UNREACHABLE else f"Slack refused {method}: {code}."
        )
        super().__init__(message, lasting=code not in _PASSING, gone=code == "message_not_found")
        self.code = code


class CallsSpentError(Exception):
    """An `Api` has made all the calls that it was limited to."""


class Api:
    def __init__(self, url: str, token: SecretStr, clock: Clock | None = None) -> None:
        self.clock = clock or RealClock()
        self.paces = {method: Pace(self.clock, calls) for method, calls in CALLS_A_MINUTE.items()}
        self.calls_left = math.inf
        self.client = AsyncWebClient(
            token.get_secret_value().strip(), base_url=url, logger=SILENT, retry_handlers=_retry_handlers()
        )

    def limited_to(self, calls: int) -> Self:
        limited = copy.copy(self)
        limited.calls_left = calls
        return limited

    async def call(self, method: str, **params: Any) -> AsyncSlackResponse:
        if self.calls_left < 1:
            raise CallsSpentError
        self.calls_left -= 1
        if method in self.paces:
            await self.paces[method].take()
        given = {key: value for key, value in params.items() if value is not None}
        # Only methods that write take JSON, and only they have nested values.
        nested = any(isinstance(value, list | dict) for value in given.values())
        try:
            return await (
                self.client.api_call(method, json=given)
                if nested
                else self.client.api_call(method, data=given)
            )
        except SlackApiError as error:
            body = getattr(error.response, "data", None)
            code = body.get("error") if isinstance(body, dict) else None
            raise SlackError(method, code or UNREACHABLE) from None
        except (aiohttp.ClientError, TimeoutError):
            raise SlackError(method, UNREACHABLE) from None

    async def pages(self, method: str, **params: Any) -> AsyncIterator[AsyncSlackResponse]:
        cursor = None
        while True:
            page = await self.call(method, cursor=cursor, **params)
            yield page
            if not (cursor := (page["response_metadata"] or {}).get("next_cursor")):
                return

    async def every(self, method: str, key: str, **params: Any) -> list[Any]:
        return [item async for page in self.pages(method, **params) for item in page[key]]


async def respond(response_url: str, body: Json) -> None:
    webhook = AsyncWebhookClient(response_url, logger=SILENT, retry_handlers=_retry_handlers())
    try:
        response = await webhook.send_dict(body)
    except (aiohttp.ClientError, TimeoutError):
        raise SlackError("a private reply", UNREACHABLE) from None
    if response.status_code != 200:
        code = response.body if response.body.isidentifier() else f"status {response.status_code}"
        raise SlackError("a private reply", code)


def _retry_handlers() -> list[AsyncRetryHandler]:
    return [AsyncConnectionErrorRetryHandler(), AsyncRateLimitErrorRetryHandler(RATE_LIMIT_RETRIES)]
