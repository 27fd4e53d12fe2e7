"""Signing in to Discord, and its refusals as one-line errors."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

import aiohttp
import discord

from bot.chat.platform import PlatformError
from bot.config import Secrets
from bot.discord.limits import paced_requests
from memory.errors import SaysoError

UNKNOWN_CHANNEL, UNKNOWN_MESSAGE, MISSING_ACCESS, REPLY_NEEDS_HISTORY = 10003, 10008, 50001, 160002
NO_TOKEN = "DISCORD_TOKEN is not set. Copy it from the Bot page of Discord's Developer Portal."
WRONG_TOKEN = "Discord refused DISCORD_TOKEN. Reset it on the Bot page of Discord's Developer Portal."
NO_INTENTS = (
    "Switch on Server Members Intent and Message Content Intent on the Developer Portal's Bot page. "
    "From 10,000 users they need Discord's review, which must be renewed every year."
)
NO_SERVERS = "No Discord server is configured. Put your server's id in discord.servers: see `sayso init`."


class Refusal(PlatformError):
    def __init__(self, error: discord.HTTPException) -> None:
        # The error's own text can quote what was sent.
        passing = error.status == HTTPStatus.TOO_MANY_REQUESTS or isinstance(
            error, discord.DiscordServerError
        )
        super().__init__(
            f"Discord refused (HTTP {error.status}, code {error.code}).",
            lasting=not passing,
            gone=error.code in (UNKNOWN_CHANNEL, UNKNOWN_MESSAGE),
        )
        self.code = error.code


@contextmanager
def refusals() -> Iterator[None]:
    try:
        yield
    except discord.HTTPException as error:
        raise Refusal(error) from None
    except (aiohttp.ClientError, OSError) as error:
        raise PlatformError(f"Cannot reach Discord ({type(error).__name__}).", lasting=False) from None


def new_client(guild_ready_timeout: float = 2.0) -> discord.Client:
    # Below this level the SDK logs whole events, and warns that it cannot do voice.
    logging.getLogger("discord").setLevel(logging.ERROR)
    return discord.Client(
        intents=discord.Intents(
            guilds=True,
            members=True,
            messages=True,
            message_content=True,
            guild_reactions=True,
            guild_polls=True,
        ),
        allowed_mentions=discord.AllowedMentions.none(),
        max_messages=None,
        chunk_guilds_at_startup=False,  # `MemberLists` asks, and only for the configured servers.
        http_trace=paced_requests(),
        guild_ready_timeout=guild_ready_timeout,
    )


async def sign_in(client: discord.Client, secrets: Secrets) -> None:
    if secrets.discord_token is None:
        raise SaysoError(NO_TOKEN)
    try:
        with refusals():
            await client.login(secrets.discord_token.get_secret_value())
    except (discord.LoginFailure, ValueError):  # No header can hold some mistyped tokens.
        raise SaysoError(WRONG_TOKEN) from None


async def stay_connected(client: discord.Client) -> None:
    try:
        await client.connect()
    except discord.PrivilegedIntentsRequired:
        raise SaysoError(f"Discord refused the bot's intents. {NO_INTENTS}") from None
    except discord.ConnectionClosed as error:
        raise SaysoError(f"Discord closed the connection (code {error.code}). Run `sayso doctor`.") from None


async def fetch_member(client: discord.Client, server: int, user: int) -> discord.Member:
    """A member with their server's roles, both as they are now rather than as the gateway last said."""
    with refusals():
        return await (await client.fetch_guild(server, with_counts=False)).fetch_member(user)
