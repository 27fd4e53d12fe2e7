"""Which scope each method and event needs."""

from .model import Json

DEFAULT_SCOPES = frozenset(
    {"app_mentions:read", "chat:write", "commands", "reactions:read", "usergroups:read", "users:read"}
    | {"channels:history", "channels:join", "channels:read", "groups:history", "groups:read"}
    | {"im:history", "im:read", "im:write"}
)

# By Channel.kind: the first half of scopes such as groups:read, and the end of names such as message.groups.
FAMILIES = {"channel": "channels", "group": "groups", "im": "im", "mpim": "mpim"}

_EVENT_SCOPES = {
    "app_mention": "app_mentions:read",
    "reaction_added": "reactions:read",
    "reaction_removed": "reactions:read",
    "user_change": "users:read",
    "channel_rename": "channels:read",
    "channel_deleted": "channels:read",
    "channel_archive": "channels:read",
    "group_archive": "groups:read",
    "channel_left": "channels:read",
    "group_rename": "groups:read",
    "group_deleted": "groups:read",
    "group_left": "groups:read",
}


def subscription(event: Json) -> tuple[str, str | None]:
    """Give the event's name in a manifest, and the scope without which it is not sent."""
    if event["type"] == "message":
        family = FAMILIES[event["channel_type"]]
        return f"message.{family}", f"{family}:history"
    return event["type"], _EVENT_SCOPES.get(event["type"])
