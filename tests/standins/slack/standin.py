"""The HTTP server, and the object that tests hold."""

import json
from contextlib import suppress
from typing import Self

from aiohttp import web

from .activity import Activity
from .interactions import Interactions
from .model import ApiError, Call, Json, Message, strings
from .web_api import WebApi


class SlackStandIn(Activity, Interactions):
    """A Slack workspace on a free loopback port, for use with `async with`.

    Options (the first three are attributes too, and can be changed at any time):
        scopes       the bot token's scopes; DEFAULT_SCOPES covers everything served
        events       the manifest's bot_events, such as "message.channels"; None sends all
        page_size    the most items in one page, whatever limit the app asks for
        ack_timeout  seconds before a delivery raises NoAckError
        clock        what rate limits follow; give `slack.clock` to the app too, or `advance` it

    Records, oldest first:
        calls        every Call, refused or not; see also `calls_to` and `refused`
        posts        the bot's Messages, deleted ones too, each with its `edits`
        ephemerals   its ephemeral Messages, whether sent by API, ack or response_url
        views        its modals
        homes        each user's Home tab, as last published
        prompts      the suggested prompts that it set, by direct message channel
        pings        every live mention in an accepted message, ephemerals and edits included
        sent_text    all that it sent, for leak checks
    """

    async def __aenter__(self) -> Self:
        app = web.Application()
        app.router.add_route("*", "/api/{method}", self._serve_api)
        app.router.add_post("/respond/{key}", self._serve_response)
        app.router.add_get("/socket", self.sockets.handle)
        self._api = WebApi(self)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.sockets.close()
        await self._runner.cleanup()

    @property
    def api_url(self) -> str:
        """The `base_url` for AsyncWebClient."""
        assert self.url, "Enter the stand-in with `async with` first."
        return f"{self.url}/api/"

    @property
    def refused(self) -> list[Call]:
        """The calls that got an error, injected or not."""
        return [call for call in self.calls if call.error]

    @property
    def sent_text(self) -> str:
        """Every string that the app sent, one a line, including button values and refused calls."""
        return "\n".join(strings([call.params for call in self.calls]))

    def calls_to(self, method: str) -> list[Call]:
        """List the calls of one method."""
        return [call for call in self.calls if call.method == method]

    def replies_to(self, message: Message) -> list[Message]:
        """List the bot's later posts in this message's thread."""
        thread = (message.channel, message.thread_ts or message.ts)
        return [
            post for post in self.posts if (post.channel, post.thread_ts) == thread and post.ts > message.ts
        ]

    async def _serve_api(self, request: web.Request) -> web.Response:
        params = await _read_params(request)
        token = params.pop("token", None) or request.headers.get("Authorization", "").removeprefix("Bearer ")
        self.calls.append(call := Call(request.match_info["method"], params))
        headers = {}
        try:
            method = getattr(self._api, call.method.replace(".", "_").lower(), None)
            if method is None or call.method.startswith(("_", ".")):
                raise ApiError("unknown_method")
            self._check_token(call.method, token)
            headers["x-oauth-scopes"] = ",".join(sorted(self.scopes))
            self._inject(call)
            if wait := self.rates.admit(call.method, params):
                raise _too_many(call, wait)
            body = {"ok": True} | await method(params)
        except ApiError as error:
            call.error, call.detail = error.code, error.extra
            body = {"ok": False, "error": error.code} | error.extra
        return web.json_response(body, headers=headers)

    async def _serve_response(self, request: web.Request) -> web.Response:
        self.calls.append(call := Call("response_url", await _read_params(request)))
        try:
            self._inject(call)
            await self.handle_response(request.match_info["key"], call.params)
        except ApiError as error:
            call.error, call.detail = error.code, error.extra
            return web.Response(status=404 if error.code.endswith("_url") else 400, text=error.code)
        return web.Response(text="ok")

    def _check_token(self, method: str, token: str) -> None:
        if token not in (self.bot_token, self.app_token):
            raise ApiError("invalid_auth" if token else "not_authed")
        if (token == self.app_token) != (method == "apps.connections.open"):
            raise ApiError("not_allowed_token_type")
        if token == self.bot_token and not self.installed:
            raise ApiError("account_inactive")

    def _inject(self, call: Call) -> None:
        fault = next((f for f in self.faults if f.method == call.method and f.times != 0), None)
        if fault is None:
            return
        if fault.after:
            fault.after -= 1
            return
        if fault.times:
            fault.times -= 1
        if fault.retry_after is None:
            raise ApiError(fault.error)
        raise _too_many(call, fault.retry_after)


def _too_many(call: Call, retry_after: int) -> web.HTTPException:
    call.error = "ratelimited"
    return web.HTTPTooManyRequests(
        text=json.dumps({"ok": False, "error": call.error}),
        content_type="application/json",
        headers={"Retry-After": str(retry_after)},
    )


async def _read_params(request: web.Request) -> Json:
    params: Json = dict(request.query)
    if request.content_type == "application/json" and request.can_read_body:
        params |= await request.json()
    else:
        params |= await request.post()
    for key in ("blocks", "attachments", "view"):
        # These may arrive as JSON inside a string. One that does not parse fails the limits instead.
        if isinstance(params.get(key), str):
            with suppress(ValueError):
                params[key] = json.loads(params[key])
    return params
