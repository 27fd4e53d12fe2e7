"""Slack's JSON for users, channels and messages."""

from datetime import datetime
from zoneinfo import ZoneInfo

from .model import APP_ID, TEAM_ID, Channel, Json, Message, User


def to_user_json(user: User) -> Json:
    """Describe a user as users.info does."""
    zone = None if user.tz == "UTC" else ZoneInfo(user.tz)
    return {
        "id": user.id,
        "team_id": user.team_id,
        "name": user.name,
        "real_name": user.real_name,
        "deleted": user.deleted,
        "tz": user.tz,
        "tz_offset": int(datetime.now(zone).utcoffset().total_seconds()) if zone else 0,
        "is_admin": user.admin or user.owner,
        "is_owner": user.owner,
        "is_primary_owner": False,
        "is_restricted": user.guest,
        "is_ultra_restricted": False,
        "is_bot": user.bot_id is not None,
        "profile": {"real_name": user.real_name, "display_name": user.display_name, "team": user.team_id}
        | ({"bot_id": user.bot_id} if user.bot_id else {}),
    }


def to_channel_json(channel: Channel, bot: User) -> Json:
    """Describe a channel as conversations.info does."""
    common = {"id": channel.id, "is_archived": channel.archived, "context_team_id": TEAM_ID}
    if channel.dm_with:
        # A DM has no name, is_private or is_member.
        return common | {"is_im": True, "user": channel.dm_with.id}
    return common | {
        "name": channel.name,
        "is_channel": True,
        "is_group": False,
        "is_im": False,
        "is_mpim": channel.group_dm,
        "is_private": channel.private,
        "is_shared": channel.ext_shared,
        "is_ext_shared": channel.ext_shared,
        "is_member": bot in channel.members,
        "num_members": len(channel.members),
    }


def to_message_json(message: Message, reactors: int | None = 50) -> Json:
    """Describe a message as conversations.history does, which names only some of those who reacted."""
    user = message.user
    body: Json = {"type": "message", "ts": message.ts, "text": message.text}
    if message.subtype != "bot_message":
        body |= {"user": user.id, "team": user.team_id}
    if user.bot_id:
        body |= {"bot_id": user.bot_id, "app_id": APP_ID if user.bot_id == "B0SAYSO" else "A0OTHER"}
    if user.team_id != TEAM_ID:
        body |= {"user_team": user.team_id, "source_team": user.team_id}
    optional = {"subtype": message.subtype, "thread_ts": message.thread_ts, "blocks": message.blocks}
    optional["reactions"] = [
        {"name": name, "users": users[:reactors], "count": len(users)}
        for name, users in message.reactions.items()
        if users
    ]
    if replies := message.replies:
        optional |= {"thread_ts": message.ts, "reply_count": len(replies), "latest_reply": replies[-1].ts}
    return body | {key: value for key, value in optional.items() if value} | message.extra


def to_message_event(channel: Channel, ts: str, **fields: object) -> Json:
    """Wrap fields as a message event in this channel."""
    where = {"channel": channel.id, "channel_type": channel.kind}
    return {"type": "message", "ts": ts, "event_ts": ts} | where | fields
