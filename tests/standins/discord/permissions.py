"""Who may do what. Only the flag names come from the SDK, so its own arithmetic can be checked."""

from discord import Permissions

from .state import DM, PRIVATE_THREAD, VOICE

ALL = Permissions.all().value


def bits(*names):
    """Return the bits for permission names as discord.py spells them."""
    return Permissions(**dict.fromkeys(names, True)).value


ADMINISTRATOR, VIEW, MANAGE_THREADS = bits("administrator"), bits("view_channel"), bits("manage_threads")
EVERYDAY = (
    "view_channel",
    "read_message_history",
    "send_messages",
    "send_messages_in_threads",
    "create_public_threads",
    "embed_links",
    "attach_files",
    "add_reactions",
    "mention_everyone",
    "use_application_commands",
    "connect",
)


def in_guild(user, guild):
    """Return a user's permission bits before overwrites."""
    if user.id not in guild.members:
        return 0
    value = guild.everyone.permissions
    for role in guild.members[user.id].roles:
        value |= role.permissions
    return ALL if user is guild.owner or value & ADMINISTRATOR else value


def in_channel(user, channel):
    """Return a user's permission bits in a channel: none if they cannot see it."""
    if channel.type == DM:
        return bits(*EVERYDAY) if user.bot or user in channel.members else 0
    guild = channel.guild
    if user.id not in guild.members:
        return 0
    if invited_to := guild.members[user.id].guest_in:
        return bits(*EVERYDAY) if channel is invited_to else 0
    if (channel.parent or channel).nsfw and not user.adult:
        return 0
    value = in_guild(user, guild)
    if value == ALL:
        return value
    overwrites = (channel.parent or channel).overwrites
    for layer in ([guild.everyone], guild.members[user.id].roles, [user]):
        pairs = [overwrites[target] for target in layer if target in overwrites]
        for _, deny in pairs:
            value &= ~deny
        for allow, _ in pairs:
            value |= allow
    if channel.type == PRIVATE_THREAD and user not in channel.members and not value & MANAGE_THREADS:
        return 0
    return value if value & VIEW else 0


def can(user, channel, *names):
    """Say whether a user sees a channel's messages and holds the named permissions in it."""
    wanted = VIEW | bits(*names, *(["connect"] if channel.type == VOICE else []))
    return in_channel(user, channel) & wanted == wanted
