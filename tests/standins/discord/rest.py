"""What every REST request goes through: recording, the token, injected faults and encoding."""

import json
from dataclasses import dataclass, field

from aiohttp import web

from .errors import ApiError

PREFIX = "/api/v10"


@dataclass
class Call:
    """One request. `route` is its pattern, such as "GET /channels/{channel}"; `params` fills it in."""

    route: str
    params: dict[str, str]
    query: dict[str, str]
    body: dict | list = field(repr=False)
    files: dict[str, str] = field(repr=False)
    status: int | None = None
    error: str | None = None


@dataclass
class Fault:
    """A planned refusal. Set `times` to 0 to lift it."""

    route: str
    error: ApiError
    times: float
    after: int
    channel: object

    def strikes(self, call):
        elsewhere = self.channel and call.params.get("channel") != str(self.channel.id)
        if call.route != self.route or elsewhere or self.times <= 0:
            return False
        if self.after:
            self.after -= 1
            return False
        self.times -= 1
        return True


def handler(world, route, endpoint):
    """Wrap `endpoint(world, call)`, which returns JSON or None, as an aiohttp handler."""

    async def handle(request):
        call = Call(route, dict(request.match_info), dict(request.query), *await _read(request))
        world.calls.append(call)
        # The SDK retries a 429 only if it has a Via header.
        headers = {"Via": "1.1 stand-in"}
        try:
            # An interaction's token in the path is its only credential.
            if "token" not in call.params and request.headers.get("Authorization") != f"Bot {world.token}":
                raise ApiError(401, 0, "401: Unauthorized")
            world.rates.admit(call, headers)
            for fault in world.faults:
                if fault.strikes(call):
                    raise fault.error
            body = endpoint(world, call)
            call.status = 204 if body is None else 200
        except ApiError as error:
            call.status, call.error, body = error.status, str(error), error.body
        except Exception as error:
            world.crashes.append(error)
            call.status, body = 501, {"code": 0, "message": repr(error)}  # The SDK would retry a 500.
        if body is None:
            return web.Response(status=204, headers=headers)
        headers["Content-Type"] = "application/json"  # The SDK parses only this, with no charset.
        if "retry_after" in body:
            headers["Retry-After"] = str(body["retry_after"])
        return web.Response(status=call.status, body=json.dumps(body).encode(), headers=headers)

    return handle


def unsupported(world, call):
    raise NotImplementedError(f"Add {call.route.split()[0]} /{call.params['path']} to the Discord stand-in")


async def _read(request):
    """Return a request's JSON and its files."""
    if request.content_type != "multipart/form-data":
        return json.loads(await request.text() or "{}"), {}
    body, files = {}, {}
    async for part in await request.multipart():
        text = (await part.read()).decode(errors="replace")
        if part.name == "payload_json":
            body = json.loads(text)
        else:
            files[part.filename] = text
    return body, files
