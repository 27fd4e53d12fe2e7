"""Discord's markup as readable text, and plain text made safe to send."""

import re
from collections.abc import Callable
from datetime import UTC, datetime

import discord

from bot.discord.ids import to_id

_TOKEN = re.compile(
    r"<(?:@!?(?P<user>\d{1,20})|@&(?P<role>\d{1,20})|#(?P<channel>\d{1,20})|a?(?P<emoji>:\w+:)\d+"
    r"|t:(?P<time>\d{1,11})(?::[a-zA-Z])?|(?P<command>/[-\w ]+):\d+|(?P<url>https?://[^\s<>]+))>"
)
# The SDK's `escape_markdown` lets through mentions, and masked links that span lines.
_SPECIAL = re.compile(r"[\\*_~|`\[\]<]|:(?=//)")
_BLOCK_START = re.compile(r"^([ \t]*)([>+-]|#(?=#* ))|^([ \t]*\d+)(\.)(?=\s)", re.MULTILINE)


def as_account(user_id: int) -> str:
    return f"<{to_id(user_id)}>"


def to_text(content: str, server: discord.Guild | None, user: Callable[[int], str]) -> str:
    """Replace Discord's tokens, writing each person with `user`. Quotes and code keep their marks."""

    def readable(token: re.Match[str]) -> str:
        value = token[token.lastgroup or 0]
        match token.lastgroup:
            case "user":
                return user(int(value))
            case "role":
                role = server.get_role(int(value)) if server else None
                return f"@{role.name.removeprefix('@') if role else 'role'}"
            case "channel":
                return f"#{_channel_name(server, int(value))}"
            case "time":
                return f"{datetime.fromtimestamp(int(value), UTC):%Y-%m-%d %H:%M} UTC"
        return value

    return _TOKEN.sub(readable, content).strip()


def escape(text: str) -> str:
    return _BLOCK_START.sub(r"\1\3\\\2\4", _SPECIAL.sub(r"\\\g<0>", text))


def _channel_name(server: discord.Guild | None, channel_id: int) -> str:
    """Discord hides a channel's name from those who cannot view it, so only open channels are named."""
    channel = server.get_channel_or_thread(channel_id) if server else None
    if server is None or channel is None or channel.type is discord.ChannelType.private_thread:
        return "channel"
    judged = channel.parent if isinstance(channel, discord.Thread) else channel
    return channel.name if judged and judged.permissions_for(server.default_role).view_channel else "channel"
