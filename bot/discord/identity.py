"""How the bot is mentioned in each server, kept for imports, which have no token."""

import json
from dataclasses import asdict, dataclass

from memory.store import Memory


@dataclass(frozen=True)
class Identity:
    user: int
    role: int | None  # Its managed role.


def recall(memory: Memory, server_id: int) -> Identity | None:
    stored = memory.db.setting(_setting(server_id))
    return Identity(**json.loads(stored)) if stored else None


def remember(memory: Memory, server_id: int, identity: Identity) -> None:
    if recall(memory, server_id) != identity:
        memory.db.set_setting(_setting(server_id), json.dumps(asdict(identity)))


def _setting(server_id: int) -> str:
    return f"discord_identity:{server_id}"
