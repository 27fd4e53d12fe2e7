"""Slack's two tokens, and what to do when one is missing or wrong."""

from dataclasses import dataclass

from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.config import Secrets
from bot.slack.api import REVOKED, Api, SlackError
from bot.slack.pacing import Clock
from memory.errors import SaysoError

_IF_UNINSTALLED = " If the app is gone for good, `sayso purge slack` erases its messages and records."


@dataclass(frozen=True)
class Token:
    variable: str
    prefix: str
    probe: str  # A method that only a good token of this kind can call.
    source: str

    def api(self, url: str, secrets: Secrets, clock: Clock | None = None) -> Api:
        secret = getattr(secrets, self.variable.lower())
        if secret is None:
            raise SaysoError(f"{self.variable} is not set. {self._advice}")
        value = secret.get_secret_value().strip()
        if not (value.startswith(self.prefix) and value.isascii() and value.isprintable()):
            raise SaysoError(f"{self.variable} is not the right kind of token. {self._advice}")
        return Api(url, secret, clock)

    async def check(self, api: Api) -> AsyncSlackResponse:
        """Raises `SlackError` only if Slack could not judge the token."""
        try:
            return await api.call(self.probe)
        except SlackError as error:
            if not error.lasting:
                raise
            erase = _IF_UNINSTALLED if error.code in REVOKED else ""
            raise SaysoError(f"Slack refused {self.variable} ({error.code}). {self._advice}{erase}") from None

    @property
    def _advice(self) -> str:
        return f"Set it to the token that starts with {self.prefix}, from {self.source}."


BOT_TOKEN = Token("SLACK_BOT_TOKEN", "xoxb-", "auth.test", "the app's OAuth & Permissions page")
APP_TOKEN = Token(
    "SLACK_APP_TOKEN",
    "xapp-",
    "apps.connections.open",
    "App-Level Tokens on the app's Basic Information page, with the scope connections:write",
)
