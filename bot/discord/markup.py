"""Discord's markup as readable text, and plain text made safe to send."""

import re
import unicodedata
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

import discord

from bot.discord.ids import to_id

NameOf = Callable[[int], str | None]

_TOKEN = re.compile(
    r"<(?:@!?(?P<user>\d{1,20})|@&(?P<role>\d{1,20})|#(?P<channel>\d{1,20})|a?(?P<emoji>:\w+:)\d+"
    r"|t:(?P<time>\d{1,11})(?::[a-zA-Z])?|(?P<command>/[-\w ]+):\d+|(?P<url>https?://[^\s<>]+))>"
)
# The SDK's `escape_markdown` lets through mentions, and masked links that span lines.
_SPECIAL = re.compile(r"[\\*_~|`\[\]<]|:(?=//)")
_BLOCK_START = re.compile(r"^([ \t]*)([>+-]|#(?=#* ))|^([ \t]*\d+)(\.)(?=\s)", re.MULTILINE)
_TONED = re.compile("(.)[\U0001f3fb-\U0001f3ff]")


def as_account(user_id: int) -> str:
    return f"<{to_id(user_id)}>"


def to_text(content: str, server: discord.Guild | None, user: Callable[[int], str]) -> str:
    """Replace Discord's tokens, writing each person with `user`. Quotes and code keep their marks."""
    return with_names(content, user, partial(_role_name, server), partial(_channel_name, server))


def with_names(content: str, user: Callable[[int], str], role: NameOf, channel: NameOf) -> str:
    """Like `to_text`, where the names of roles and channels come from elsewhere than a server."""

    def readable(token: re.Match[str]) -> str:
        value = token[token.lastgroup or 0]
        match token.lastgroup:
            case "user":
                return user(int(value))
            case "role":
                return f"@{(role(int(value)) or 'role').removeprefix('@')}"
            case "channel":
                return f"#{channel(int(value)) or 'channel'}"
            case "time":
                return f"{datetime.fromtimestamp(int(value), UTC):%Y-%m-%d %H:%M} UTC"
        return value

    return _TOKEN.sub(readable, content).strip()


def without_skin_tone(emoji: str) -> str:
    def plain(toned: re.Match[str]) -> str:
        # A narrow character such as ✌ is an emoji only with a selector, whose place the tone took.
        return toned[1] + ("\ufe0f" if unicodedata.east_asian_width(toned[1]) in ("N", "A") else "")

    return _TONED.sub(plain, emoji)


def escape(text: str) -> str:
    return _BLOCK_START.sub(r"\1\3\\\2\4", _SPECIAL.sub(r"\\\g<0>", text))


def _role_name(server: discord.Guild | None, role_id: int) -> str | None:
    role = server.get_role(role_id) if server else None
    return role.name if role else None


def _channel_name(server: discord.Guild | None, channel_id: int) -> str | None:
    """Discord hides a channel's name from those who cannot view it, so only open channels are named."""
    channel = server.get_channel_or_thread(channel_id) if server else None
    if server is None or channel is None or channel.type is discord.ChannelType.private_thread:
        return None
    judged = channel.parent if isinstance(channel, discord.Thread) else channel
    return channel.name if judged and judged.permissions_for(server.default_role).view_channel else None
