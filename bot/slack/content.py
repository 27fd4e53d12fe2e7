"""All that a reader sees in a message, as Slack's markup. Other people's words are quoted lines."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from bot.slack.api import Json
from bot.slack.block_text import escape, join_lines, quote, to_markup

_SETTINGS = {
    "channel_topic": "topic",
    "group_topic": "topic",
    "channel_purpose": "purpose",
    "group_purpose": "purpose",
}
# The subtypes that can carry someone's own words.
SPEECH = (
    *(None, "me_message", "file_share", "thread_broadcast", "bot_message"),
    *("reply_broadcast", "file_comment", "reminder_add", *_SETTINGS),
)
_FORWARD_MARKS = ("is_share", "is_msg_unfurl", "is_reply_unfurl")
_PREVIEW_MARKS = ("from_url", "original_url", "app_unfurl_url", "is_app_unfurl")
_PLACEHOLDERS = ("This content can't be displayed.", "[no preview available]")
_BRIDGED_PARENT = re.compile(r" \(re @([^:\n]{1,80}): ")  # Matterbridge ends a reply with what it answers.


@dataclass(frozen=True)
class Content:
    own: str
    repeated: str  # What it forwards or relays.

    @property
    def whole(self) -> str:
        return f"{self.own}\n{self.repeated}".strip("\n") if self.repeated else self.own


@dataclass(frozen=True)
class Forward:
    """The original of a forward, by Slack's ids. Any of them may be empty."""

    user: str
    channel: str
    ts: str


def poster_of(message: Json) -> str | None:
    """The user who posted it. An old comment on a file names them only in the comment."""
    user: str | None = (message.get("comment") or {}).get("user") or message.get("user")
    return user


def content_of(message: Json, may_keep: Callable[[Forward], bool]) -> Content:
    """A forward is left out unless `may_keep` allows it.

    So is the preview of a linked page, which Slack adds later and changes without an edit.
    """
    body, repeated = _body(message), []
    if message.get("username") and body.endswith(")") and (parent := _BRIDGED_PARENT.search(body)):
        repeated.append(quote(f"In reply to {parent[1]}:\n{body[parent.end() : -1]}"))
        body = body[: parent.start()]
    own, names = [body], (message.get("username"), (message.get("bot_profile") or {}).get("name"))
    for attachment in message.get("attachments") or ():
        author, words = _string(attachment, "author_name"), _attached(attachment)
        if any(map(attachment.get, _FORWARD_MARKS)):
            user, channel, ts = (_string(attachment, key) for key in ("author_id", "channel_id", "ts"))
            source = escape(author or _string(attachment, "author_subname")) or (user and f"<@{user}>")
            if words and may_keep(Forward(user, channel, ts)):
                repeated.append(quote(f"Forwarded{source and f' from {source}'}:\n{words}"))
        elif any(map(attachment.get, _PREVIEW_MARKS)):
            continue
        elif author and author not in names:
            own.append(_string(attachment, "pretext"))
            repeated.append(quote(words and f"From {escape(author)}:\n{words}"))
        else:
            own += [_string(attachment, "pretext"), words]
    return Content(join_lines(own), join_lines(repeated))


def _body(message: Json) -> str:
    text, blocks = _string(message, "text"), message.get("blocks") or []
    if setting := _SETTINGS.get(message.get("subtype", "")):
        value = message.get(setting, text.partition(": ")[2])
        return f"Set the channel's {setting} to: {value}" if value else ""
    if message.get("subtype") == "file_comment":
        return _string(message.get("comment") or {}, "comment")
    # For what a person types, Slack writes `text` from the blocks. An app's is only for notifications.
    typed = "bot_id" not in message and all(block.get("type") == "rich_text" for block in blocks)
    return text if typed and text else to_markup(blocks) or text


def _attached(attachment: Json) -> str:
    parts = [_string(attachment, "title"), _forwarded_blocks(attachment) or _string(attachment, "text")]
    for field in _objects(attachment.get("fields")):
        parts.append(": ".join(filter(None, (_string(field, "title"), _string(field, "value")))))
    parts.append(to_markup(attachment.get("blocks")))
    if not any(map(attachment.get, _FORWARD_MARKS)):  # A forward's footer can name a private channel.
        parts.append(_string(attachment, "footer"))
    return join_lines(parts) or ("" if attachment.get("pretext") else _string(attachment, "fallback"))


def _forwarded_blocks(attachment: Json) -> str:
    inner = _objects([one.get("message") for one in _objects(attachment.get("message_blocks"))])
    return to_markup([message.get("blocks") for message in inner])


def _string(source: Json, key: str) -> str:
    value = source.get(key)
    if isinstance(value, int | float):
        return str(value)
    return value if isinstance(value, str) and value not in _PLACEHOLDERS else ""


def _objects(value: Any) -> list[Json]:
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []
