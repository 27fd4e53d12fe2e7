"""Whom a message mentions, and whom it would notify."""

import re

from .errors import require


def user_ids(content):
    return list(dict.fromkeys(map(int, re.findall(r"<@!?(\d+)>", content))))


def role_ids(content):
    return list(dict.fromkeys(map(int, re.findall(r"<@&(\d+)>", content))))


def crowds(content):
    return [word for word in ("@everyone", "@here") if word in content]


def pings(content, allowed, replied_user=None):
    """Return the mentions that `allowed_mentions` lets through.

    This errs towards flagging: it ignores code spans and whether the bot may mention everyone.
    """
    if allowed is None:
        allowed = {"parse": ["users", "roles", "everyone"], "replied_user": True}
    parse = allowed.get("parse", [])
    result = crowds(content) if "everyone" in parse else []
    for kind, sigil, ids in (("users", "@", user_ids(content)), ("roles", "@&", role_ids(content))):
        listed = [int(id_) for id_ in allowed.get(kind, [])]
        require(not (listed and kind in parse), f"allowed_mentions both parses and lists {kind}")
        result += [f"<{sigil}{id_}>" for id_ in ids if kind in parse or id_ in listed]
    if replied_user and allowed.get("replied_user") and replied_user.mention not in result:
        result.append(replied_user.mention)
    return result
