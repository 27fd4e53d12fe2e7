"""Endpoints for the application, users, guilds and command sync."""

from . import limits, payloads, permissions
from .errors import found, missing_access, require


def page_size(call, default, most):
    limit = int(call.query.get("limit", default))
    require(1 <= limit <= most, f"limit must be 1 to {most}")
    return limit


def page(call, items, default, most):
    """Return one page of a dict keyed by id, in rising order."""
    after, before = int(call.query.get("after", 0)), int(call.query.get("before", 1 << 64))
    ids, limit = sorted(id_ for id_ in items if after < id_ < before), page_size(call, default, most)
    return [items[id_] for id_ in (ids[-limit:] if "before" in call.query else ids[:limit])]


def need_members_intent(world):
    if "members" not in world.portal_intents:
        raise missing_access()


def _guild(world, call):
    guild = found(world.guilds.get(int(call.params["guild"])), 10004, "Guild")
    if world.bot.id not in guild.members:
        raise missing_access()
    return guild


def _user(world, id_):
    return found(world.users.get(int(id_)), 10013, "User")


def application(world, call):
    return {
        "id": str(world.bot.id),
        "name": world.bot.name,
        "description": "",
        "icon": None,
        "bot_public": False,
        "bot_require_code_grant": False,
        "owner": payloads.user(world.bot) | {"id": "1", "username": "developer", "bot": False},
        "verify_key": "0" * 64,
        "flags": world.application_flags(),
    }


def my_guilds(world, call):
    return [
        {
            "id": str(guild.id),
            "name": guild.name,
            "icon": None,
            "owner": False,
            "features": [],
            "permissions": str(permissions.in_guild(world.bot, guild)),
            "approximate_member_count": len(guild.members),
        }
        for guild in page(call, {guild.id: guild for guild in world.joined_guilds()}, 200, 200)
    ]


def create_dm(world, call):
    # This succeeds even for someone whose DMs are closed; sending is what fails.
    return payloads.channel(world.dm(_user(world, call.body["recipient_id"])), world.bot)


def guild_channels(world, call):
    channels = [one for one in _guild(world, call).channels.values() if not one.parent]
    return [payloads.channel(one, world.bot) for one in channels if permissions.in_channel(world.bot, one)]


def guild_members(world, call):
    need_members_intent(world)
    return [payloads.member(member) for member in page(call, _guild(world, call).members, 1, 1000)]


def guild_member(world, call):
    return payloads.member(found(_guild(world, call).members.get(int(call.params["user"])), 10007, "Member"))


def active_threads(world, call):
    return payloads.thread_list(payloads.active_threads(_guild(world, call), world.bot), world.bot)


def _scope(world, call):
    return _guild(world, call).id if "guild" in call.params else None


def list_commands(world, call):
    return world.commands.get(_scope(world, call), [])


def sync_commands(world, call):
    scope = _scope(world, call)
    limits.check_commands(call.body)
    common = {"application_id": str(world.bot.id), "version": "1", "type": 1, "description": ""}
    if scope:
        common["guild_id"] = str(scope)
    world.commands[scope] = [common | command | {"id": str(world.new_id())} for command in call.body]
    return world.commands[scope]


ROUTES = {
    "GET /users/@me": lambda world, call: payloads.user(world.bot),
    "GET /users/@me/guilds": my_guilds,
    "POST /users/@me/channels": create_dm,
    "GET /users/{user}": lambda world, call: payloads.user(_user(world, call.params["user"])),
    "GET /oauth2/applications/@me": application,
    "GET /applications/@me": application,
    "GET /applications/{app}/commands": list_commands,
    "PUT /applications/{app}/commands": sync_commands,
    "GET /applications/{app}/guilds/{guild}/commands": list_commands,
    "PUT /applications/{app}/guilds/{guild}/commands": sync_commands,
    "GET /guilds/{guild}": lambda world, call: payloads.guild(_guild(world, call)),
    "GET /guilds/{guild}/roles": lambda world, call: payloads.guild(_guild(world, call))["roles"],
    "GET /guilds/{guild}/channels": guild_channels,
    "GET /guilds/{guild}/members": guild_members,
    "GET /guilds/{guild}/members/{user}": guild_member,
    "GET /guilds/{guild}/threads/active": active_threads,
}
