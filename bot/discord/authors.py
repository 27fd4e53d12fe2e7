"""Accounts for speakers who share an id with others."""

import hashlib

from bot.discord.ids import to_id
from memory.types import Account

DELETED_USER = 456226577798135808  # Discord gives it to the messages of every deleted account.


def webhook_account(webhook_id: int, name: str) -> Account:
    """Everyone who speaks through a webhook has its id, and only the name tells them apart."""
    speaker = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:12]
    return Account(to_id(f"{webhook_id}-{speaker}"), name, bot=True)


def deleted_account(message_id: int) -> Account:
    """Nothing tells deleted accounts apart, so each message has its own. Like a bot, it gets no records."""
    return Account(to_id(f"{DELETED_USER}-{message_id}"), "Deleted User", left=True, bot=True, anonymous=True)
