"""The invite link, and the checks that `sayso doctor` makes of Discord."""

import discord

from bot.chat.platform import PlatformError
from bot.config import Secrets, Settings
from bot.discord import connection
from bot.discord.ids import to_id, to_snowflake
from bot.discord.readers import is_voice
from bot.findings import Finding
from memory.errors import SaysoError

NEEDED = {
    "view_channel": "View Channels",
    "read_message_history": "Read Message History",
    "send_messages": "Send Messages",
    "send_messages_in_threads": "Send Messages in Threads",
    "embed_links": "Embed Links",
}


def invite_link(application_id: str) -> str:
    permissions = discord.Permissions(**dict.fromkeys(NEEDED, True))
    return discord.utils.oauth_url(application_id, permissions=permissions)


async def diagnose(settings: Settings, secrets: Secrets) -> list[Finding]:
    """It uses only the REST API, so it can run beside `sayso serve`."""
    async with connection.new_client() as client:
        try:
            await connection.sign_in(client, secrets)
        except SaysoError as error:
            return [Finding("Discord token", False, str(error))]
        findings = [Finding("Discord token", True, f"Signed in as {client.user}."), _intents(client)]
        if not settings.discord.servers:
            return [*findings, Finding("Discord servers", False, connection.NO_SERVERS)]
        unseen = set(settings.discord.channels)
        for server in settings.discord.servers:
            findings += await _server(client, server, unseen)
        return findings + [await _unlisted(client, id_) for id_ in sorted(unseen)]


async def _unlisted(client: discord.Client, channel_id: str) -> Finding:
    """A server's list leaves out the channels that the bot cannot view."""
    advice = "It is not a channel or forum of a server in discord.servers. Correct discord.channels."
    try:
        with connection.refusals():
            await client.fetch_channel(to_snowflake(to_id(channel_id)))
    except PlatformError as error:
        if isinstance(error, connection.Refusal) and error.code == connection.MISSING_ACCESS:
            advice = "It exists, but the bot cannot view it. Give the bot's role View Channel there."
        elif not error.lasting:
            advice = f"{error} Try again shortly."
    return Finding(f"Discord channel {channel_id}", False, advice)


def _intents(client: discord.Client) -> Finding:
    assert client.application
    flags = client.application.flags
    granted = (flags.gateway_guild_members or flags.gateway_guild_members_limited) and (
        flags.gateway_message_content or flags.gateway_message_content_limited
    )
    return Finding("Discord intents", granted, "Both are switched on." if granted else connection.NO_INTENTS)


async def _server(client: discord.Client, server_id: str, unseen: set[str]) -> list[Finding]:
    """Check a server and its configured channels, which are taken out of `unseen`."""
    assert client.user
    name = f"Discord server {server_id}"
    try:
        me = await connection.fetch_member(client, to_snowflake(to_id(server_id)), client.user.id)
        with connection.refusals():
            channels = [one for one in await me.guild.fetch_channels() if str(one.id) in unseen]
    except PlatformError as error:
        invite = (
            f"Check the id in discord.servers, and invite the bot: {invite_link(str(client.application_id))}"
        )
        return [Finding(name, False, f"{error} {invite if error.lasting else 'Try again shortly.'}")]
    unseen.difference_update(str(one.id) for one in channels)
    findings = [Finding(name, True, f"The bot is in {me.guild.name}.")]
    findings += [
        _permissions(f"in #{one.name}", one.permissions_for(me), voice=is_voice(one)) for one in channels
    ]
    return findings if channels else [*findings, _permissions(f"in {me.guild.name}", me.guild_permissions)]


def _permissions(where: str, held: discord.Permissions, *, voice: bool = False) -> Finding:
    needed = NEEDED | {"connect": "Connect"} if voice else NEEDED
    missing = [label for flag, label in needed.items() if not getattr(held, flag)]
    detail = f"Give the bot's role {', '.join(missing)}." if missing else "It has all that it needs."
    return Finding(f"Discord permissions {where}", not missing, detail)
