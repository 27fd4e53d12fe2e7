"""What the bot learns of its workspace on signing in, kept for imports, which have no token."""

import json
from dataclasses import asdict

from bot.slack.ids import Installation, stored_id
from memory.store import Memory

UNKNOWN_URL = "https://slack.com/"  # An export does not give its workspace's address.
_SETTING = "slack_installation"


def recall(memory: Memory) -> Installation | None:
    stored = memory.db.setting(_SETTING)
    return Installation(**json.loads(stored)) if stored else None


def remember(memory: Memory, installation: Installation) -> None:
    """Also gives the workspace's address to links that were imported without it."""
    if recall(memory) == installation:
        return
    for channel in memory.channels.all().values():
        if channel.space == stored_id(installation.team):
            memory.db.execute(
                """UPDATE messages SET url = ?1 || substr(url, length(?2))
                WHERE channel = ?3 AND substr(url, 1, length(?2)) = ?2""",
                *(installation.url.rstrip("/"), UNKNOWN_URL, channel.id),
            )
    memory.db.set_setting(_SETTING, json.dumps(asdict(installation)))
