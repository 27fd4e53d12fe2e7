"""Discord's ids as Sayso stores them."""

import re
from dataclasses import dataclass

import discord

NAME = "discord"
_SINGLE = re.compile(rf"{NAME}:(\d+)")
_MESSAGE = re.compile(rf"{NAME}:(\d+):(\d+)")


def to_id(*snowflakes: int | str) -> str:
    return ":".join([NAME, *map(str, snowflakes)])


def to_snowflake(identifier: str) -> int:
    """Of an account, a channel or a server. It is 0, which nothing on Discord has, for any other id."""
    match = _SINGLE.fullmatch(identifier)
    return int(match[1]) if match else 0


def to_snowflakes(message_id: str) -> tuple[int, int]:
    """Where a message lies and its own id, or zeros if it is not from Discord."""
    match = _MESSAGE.fullmatch(message_id)
    return (int(match[1]), int(match[2])) if match else (0, 0)


def time_of(snowflake: int) -> float:
    return discord.utils.snowflake_time(snowflake).timestamp()


@dataclass(frozen=True)
class Location:
    """Where messages lie. Those of a public thread or a forum post are stored under its parent."""

    channel: int
    lies_in: int
    in_forum: bool = False
    title: str = ""  # Of a forum post.

    def link(self, server: int | None, message: int) -> str:
        return f"https://discord.com/channels/{server or '@me'}/{self.lies_in}/{message}"

    @property
    def starter(self) -> str | None:
        """A public thread's first message, which shares its id. Only a forum keeps it inside the thread."""
        if self.lies_in == self.channel:
            return None
        return to_id(self.lies_in if self.in_forum else self.channel, self.lies_in)
