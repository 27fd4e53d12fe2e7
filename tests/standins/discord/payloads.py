"""State as Discord's JSON."""

from . import mentions
from .permissions import can
from .state import DM, IS_GUEST, VOICE, Role


def user(account):
    return {
        "id": str(account.id),
        "username": account.name,
        "global_name": account.global_name,
        "discriminator": "0",
        "avatar": None,
        "bot": account.bot,
    }


def member(standing, *, with_user=True):
    data = {
        "nick": standing.nick,
        "roles": [str(held.id) for held in standing.roles],
        "joined_at": standing.joined_at.isoformat(),
        "deaf": False,
        "mute": False,
        "flags": IS_GUEST if standing.guest_in else 0,
    }
    return data | {"user": user(standing.user)} if with_user else data


def role(item):
    data = {
        "id": str(item.id),
        "name": item.name,
        "permissions": str(item.permissions),
        "position": list(item.guild.roles).index(item.id),
        "color": 0,
        "colors": {"primary_color": 0, "secondary_color": None, "tertiary_color": None},
        "hoist": False,
        "managed": item.bot_id is not None,
        "mentionable": True,
        "flags": 0,
    }
    return data | {"tags": {"bot_id": str(item.bot_id)}} if item.bot_id else data


def thread_member(thread, account):
    joined = thread.archive_changed_at.isoformat()
    return {"id": str(thread.id), "user_id": str(account.id), "join_timestamp": joined, "flags": 0}


def channel(place, bot):
    last = max(place.messages, default=None)
    data = {"id": str(place.id), "type": place.type, "last_message_id": last and str(last), "flags": 0}
    if place.type == DM:
        return data | {"recipients": [user(account) for account in place.members]}
    data |= {"guild_id": str(place.guild.id), "name": place.name, "rate_limit_per_user": 0}
    if not place.parent:
        overwrites = [
            {"id": str(who.id), "type": int(not isinstance(who, Role)), "allow": str(yes), "deny": str(no)}
            for who, (yes, no) in place.overwrites.items()
        ]
        data |= {"position": 0, "parent_id": None, "nsfw": place.nsfw, "permission_overwrites": overwrites}
        return data | {"bitrate": 64000, "user_limit": 0} if place.type == VOICE else data
    if bot in place.members:
        data["member"] = thread_member(place, bot)
    return data | {
        "parent_id": str(place.parent.id),
        "owner_id": str(place.owner.id),
        "message_count": len(place.messages),
        "member_count": min(len(place.members), 50),  # Discord stops counting at 50.
        "thread_metadata": {
            "archived": place.archived,
            "locked": place.locked,
            "auto_archive_duration": 1440,
            "archive_timestamp": place.archive_changed_at.isoformat(),
        },
    }


def thread_list(threads, bot):
    return {
        "threads": [channel(thread, bot) for thread in threads],
        "members": [thread_member(thread, bot) for thread in threads if bot in thread.members],
    }


def active_threads(server, bot):
    return [
        place for place in server.channels.values() if place.parent and not place.archived and can(bot, place)
    ]


def guild(server):
    return {
        "id": str(server.id),
        "name": server.name,
        "icon": None,
        "owner_id": str(server.owner.id),
        "roles": [role(item) for item in server.roles.values()],
        "emojis": [],
        "stickers": [],
        "features": [],
        "preferred_locale": "en-US",
    }


def guild_create(server, bot, *, presences):
    large = len(server.members) > 250
    # Everyone else must be asked for in chunks, as on Discord.
    members = server.members.values() if presences and not large else [server.members[bot.id]]
    return guild(server) | {
        "unavailable": False,
        "large": large,
        "member_count": len(server.members),
        "members": [member(standing) for standing in members],
        "channels": [channel(place, bot) for place in server.channels.values() if not place.parent],
        "threads": [channel(thread, bot) for thread in active_threads(server, bot)],
    }


def location(place):
    data = {"channel_id": str(place.id)}
    return data | {"guild_id": str(place.guild.id)} if place.guild else data


def emoji(text):
    name, _, custom_id = text.partition(":")
    return {"id": custom_id or None, "name": name}


def _attachments(item):
    urls = {name: f"http://127.0.0.1/attachments/{name}" for name in item.files}
    return [
        {
            "id": str(item.id + n),
            "filename": name,
            "size": len(item.files[name]),
            "url": url,
            "proxy_url": url,
        }
        for n, (name, url) in enumerate(urls.items())
    ]


def _body(item, world, readable):
    server = item.channel.guild
    users = [world.users[id_] for id_ in mentions.user_ids(item.content) if id_ in world.users]
    if item.mentions_replied and item.reply_to.author not in users:
        users.append(item.reply_to.author)
    roles = [str(id_) for id_ in mentions.role_ids(item.content) if server and id_ in server.roles]
    readable = readable or not server or item.author is world.bot or world.bot in users
    return {
        "type": item.type,
        "content": item.content if readable else "",
        "embeds": item.embeds if readable else [],
        "components": item.components if readable else [],
        "attachments": _attachments(item) if readable else [],
        "timestamp": item.created_at.isoformat(),
        "edited_timestamp": item.edited_at and item.edited_at.isoformat(),
        "flags": item.flags,
        "mentions": [user(account) | _standing(account, server) for account in users],
        "mention_roles": roles,
    } | ({"poll": _poll(item.poll)} if item.poll and readable else {})


def _poll(item):
    counts = [
        {"id": id_, "count": len(users), "me_voted": False} for id_, users in item.votes.items() if users
    ]
    return {
        "question": {"text": item.question},
        "answers": [{"answer_id": id_, "poll_media": {"text": text}} for id_, text in item.answers.items()],
        "expiry": item.expiry.isoformat(),
        "allow_multiselect": item.multiple,
        "layout_type": 1,
    } | ({"results": {"is_finalized": item.closed, "answer_counts": counts}} if item.counted else {})


def _reaction(item, text, bot):
    normal, burst = item.reactions.get(text, []), item.super_reactions.get(text, [])
    return {
        "emoji": emoji(text),
        "count": len(normal) + len(burst),
        "count_details": {"normal": len(normal), "burst": len(burst)},
        "me": bot in normal,
    }


def _standing(account, server):
    standing = server and server.members.get(account.id)
    return {"member": member(standing, with_user=False)} if standing else {}


def message(item, world, *, live=False, nested=False):
    """Return a message. Only `live` (gateway) ones carry the guild and the author's membership."""
    readable = world.gateway.intents.message_content if live else "message_content" in world.portal_intents
    data = _body(item, world, readable) | {
        "id": str(item.id),
        "channel_id": str(item.channel.id),
        "author": user(item.author),
        "mention_everyone": bool(mentions.crowds(item.content)),
        "tts": False,
        "pinned": False,
        "reactions": [_reaction(item, text, world.bot) for text in item.reactions | item.super_reactions],
    }
    if live:
        data |= location(item.channel) | _standing(item.author, item.channel.guild)
    if item.webhook_id:
        data["webhook_id"] = str(item.webhook_id)
    if item.application_id:
        data["application_id"] = str(item.application_id)
    if item.interaction_metadata:
        data |= {"interaction_metadata": item.interaction_metadata, "application_id": str(world.bot.id)}
    if source := item.reply_to or item.forwarded:
        reference = {"type": int(source is item.forwarded), "message_id": str(source.id)}
        data["message_reference"] = reference | location(source.channel)
    if item.reply_to and not nested:
        data["referenced_message"] = None if source.deleted else message(source, world, nested=True)
    if item.forwarded:
        data["message_snapshots"] = [{"message": _body(item.forwarded, world, readable)}]
    thread = world.channels.get(item.id)
    if thread and thread.parent is item.channel:
        data["thread"] = channel(thread, world.bot)
    return data
