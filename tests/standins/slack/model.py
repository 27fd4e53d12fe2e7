"""The objects that tests hold: people, channels, messages, and records of traffic."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

TEAM_ID = "T0HOME"
OTHER_TEAM_ID = "T0OTHER"
APP_ID = "A0SAYSO"
TEAM_URL = "https://standin.slack.com/"  # Only ever shown in links, never fetched.


class ApiError(Exception):
    """A refusal: Slack's error code, and any other fields of the response."""

    def __init__(self, code: str, **extra: Any):
        super().__init__(code)
        self.code = code
        self.extra = extra


def nodes(value: Any) -> Iterator[Json]:
    """Yield every object nested in a JSON value."""
    if isinstance(value, dict):
        yield value
        yield from nodes(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from nodes(item)


def strings(value: Any) -> Iterator[str]:
    """Yield every string nested in a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def visible_text(value: Any) -> list[str]:
    """List the text that a reader of these blocks would see."""
    return [node["text"] for node in nodes(value) if isinstance(node.get("text"), str)]


@dataclass(eq=False)
class User:
    """An account. `name` is the handle; `bot_id` is set for bots."""

    id: str
    name: str
    real_name: str = ""
    display_name: str = ""
    admin: bool = False
    owner: bool = False
    guest: bool = False
    team_id: str = TEAM_ID
    bot_id: str | None = None
    tz: str = "UTC"
    deleted: bool = False

    @property
    def mention(self) -> str:
        """The token that @-mentions this user."""
        return f"<@{self.id}>"


@dataclass(eq=False)
class Channel:
    """A channel, or the bot's DM with `dm_with`. `messages` includes replies, and is keyed by ts."""

    id: str
    name: str
    private: bool = False
    ext_shared: bool = False
    archived: bool = False
    dm_with: User | None = None
    group_dm: bool = False
    members: set[User] = field(default_factory=set, repr=False)
    messages: dict[str, "Message"] = field(default_factory=dict, repr=False)

    @property
    def kind(self) -> str:
        """The `channel_type` of its events: channel, group, im or mpim."""
        if self.group_dm:
            return "mpim"
        return "im" if self.dm_with else "group" if self.private else "channel"


@dataclass(eq=False)
class Message:
    """A message, updated in place.

    `edits` holds its earlier versions, oldest first. `to` is the sole reader of an ephemeral.
    `acks` are those of the events that announced it. `extra` is merged into its JSON.
    """

    channel: Channel
    user: User
    ts: str
    text: str
    blocks: list[Json] = field(default_factory=list)
    thread_ts: str | None = None
    subtype: str | None = None
    to: User | None = None
    deleted: bool = False
    extra: Json = field(default_factory=dict)
    reactions: dict[str, list[str]] = field(default_factory=dict, repr=False)
    edits: list["Message"] = field(default_factory=list, repr=False)
    acks: list["Ack"] = field(default_factory=list, repr=False)

    @property
    def content(self) -> str:
        """Its text and the text of its blocks, one piece a line."""
        return "\n".join(filter(None, [self.text, *visible_text(self.blocks)]))

    @property
    def buttons(self) -> list[Json]:
        """Its button elements."""
        return [node for node in nodes(self.blocks) if node.get("type") == "button"]

    @property
    def replies(self) -> list["Message"]:
        """The surviving replies in its thread, oldest first."""
        return [m for _, m in sorted(self.channel.messages.items()) if m.thread_ts == self.ts]

    @property
    def permalink(self) -> str:
        """The link that chat.getPermalink gives."""
        link = f"{TEAM_URL}archives/{self.channel.id}/p{self.ts.replace('.', '')}"
        return f"{link}?thread_ts={self.thread_ts}&cid={self.channel.id}" if self.thread_ts else link


@dataclass(eq=False)
class View:
    """A modal or the Home tab, shown to `user`. `body` is the view as the app last sent it."""

    id: str
    user: User
    body: Json
    open: bool = True
    under: "View | None" = None  # The modal that it was pushed onto.
    edits: list[Json] = field(default_factory=list, repr=False)  # Its earlier bodies.

    @property
    def deleted(self) -> bool:
        return not self.open

    @property
    def blocks(self) -> list[Json]:
        return self.body["blocks"]

    @property
    def content(self) -> str:
        return "\n".join(visible_text(self.blocks))

    @property
    def buttons(self) -> list[Json]:
        return [node for node in nodes(self.blocks) if node.get("type") == "button"]


@dataclass(eq=False)
class Ack:
    """The app's acknowledgement of `envelope`, with the `payload` that it carried.

    For a command or a button press, `replies` grows as the app answers in the ack or by response_url.
    """

    envelope: Json = field(repr=False)
    payload: Json
    seconds: float
    replies: list[Message] = field(default_factory=list)


@dataclass
class Call:
    """Something that the app sent: a Web API method, "response_url", or an "ack" with a payload."""

    method: str
    params: Json
    error: str | None = None
    detail: Json = field(default_factory=dict)
