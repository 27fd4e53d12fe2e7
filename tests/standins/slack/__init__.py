"""A loopback stand-in for Slack that the real slack-bolt talks to.

    async with SlackStandIn() as slack:
        ana = slack.add_user("ana")
        general = slack.add_channel("general", members=[ana])

        app = AsyncApp(client=AsyncWebClient(slack.bot_token, base_url=slack.api_url))
        ...  # add listeners
        handler = AsyncSocketModeHandler(app, slack.app_token)
        await handler.connect_async()

        question = await slack.say(ana, general, f"{slack.bot.mention} who owns billing?")
        [reply] = await slack.until(lambda: slack.replies_to(question))
        assert not slack.pings and not slack.refused
        await handler.close_async()

Where to read on:
    standin.py       options, and what is recorded
    activity.py      what people do: say, edit, join, rename, ...
    interactions.py  slash commands, shortcuts, buttons, modals and the Home tab
    core.py          adding users and channels, injected faults, the socket, `offline` and `until`
    rates.py         rate limits, and the clock that they follow
    model.py         the objects that these return

Bolt acks an event before its listener finishes, so wait for effects with `until`. It never acks an
event that has no listener: pass `events=` to subscribe to only those that the app handles.
It also drops the ack of a command or press whose listener raises just after `await ack()`.
The SDK reads proxy variables, so remove `PROXY_VARIABLES` from the environment before making a client.
"""

from .model import Ack, Call, Channel, Message, User, View
from .scopes import DEFAULT_SCOPES
from .sockets import NoAckError
from .standin import SlackStandIn

PROXY_VARIABLES = ("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy")

__all__ = [
    "DEFAULT_SCOPES",
    "PROXY_VARIABLES",
    "Ack",
    "Call",
    "Channel",
    "Message",
    "NoAckError",
    "SlackStandIn",
    "User",
    "View",
]
