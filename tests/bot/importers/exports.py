"""A pottery studio's exports, in the shapes that Slack and DiscordChatExporter write."""

import json
import zipfile
from pathlib import Path

from bot.config import Settings
from bot.importers.sources import Choices, import_path

SERVER, KILNS = 1_200_000_000_000_000_000, 1_200_000_000_000_000_001
FIRST_ID = 1_300_000_000_000_000_000


def run(memory, path, workspace=None, **settings):
    return dict(import_path(memory, Settings(**settings), Path(path), Choices(workspace=workspace)))


def column(memory, name, purpose="chat"):
    return memory.db.column(f"SELECT {name} FROM messages WHERE purpose = ? ORDER BY ts, id", purpose)


def save_zip(files, name="export.zip"):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content if isinstance(content, str | bytes) else json.dumps(content))
    return name


def save_folder(files, name="export"):
    for path, content in files.items():
        Path(name, path).parent.mkdir(parents=True, exist_ok=True)
        Path(name, path).write_text(json.dumps(content, indent=2), encoding="utf-8")
    return name


def slack_user(id_, name, **more):
    return {"id": id_, "team_id": "T1", "name": name.lower(), "profile": {"real_name": name}} | more


def slack_message(second, user, text, **more):
    return {"type": "message", "ts": slack_ts(second), "user": user, "text": text} | more


def slack_ts(second):
    return f"{1_772_442_300 + second}.000100"


def slack_export(*messages):
    """The messages are said in #kilns."""
    return {
        "users.json": [
            slack_user("U1", "Ines"),
            slack_user("U2", "Kofi"),
            slack_user("U3", "Bram"),
            slack_user("U4", "Gus", is_restricted=True),
            slack_user("UB", "Sayso", is_bot=True),
        ],
        "channels.json": [{"id": "C1", "name": "kilns", "members": ["U1", "U2", "U3", "UB"]}],
        "groups.json": [{"id": "G1", "name": "pay", "members": ["U1", "U2"]}],
        "kilns/2026-03-02.json": list(messages),
    }


def discord_user(id_, name, bot=False, **more):
    names = {"name": name.lower(), "nickname": name, "discriminator": "4821" if bot else "0000"}
    return {"id": str(id_), "isBot": bot, "roles": []} | names | more


def discord_message(number, author, content, **more):
    fields = {"id": str(FIRST_ID + (number << 22)), "type": "Default", "timestampEdited": None}
    return fields | {"content": content, "author": author, "embeds": [], "mentions": []} | more


def discord_export(*messages, server=SERVER, **channel):
    place = {
        "id": str(KILNS),
        "type": "GuildTextChat",
        "categoryId": "7",
        "category": "Text",
        "name": "kilns",
    }
    return {
        "guild": {"id": str(server), "name": "Studio", "iconUrl": ""},
        "channel": place | channel,
        "dateRange": {"after": None, "before": None},
        "messages": list(messages),
        "messageCount": len(messages),
    }


def everything(memory):
    """All that an import and the live bot must agree on."""
    rows = memory.db.rows
    columns = "id, channel, account, ts, text, reply_to, thread, revision, purpose"
    return {
        "messages": rows(f"SELECT {columns} FROM messages ORDER BY id"),
        "links": rows("SELECT url FROM messages ORDER BY id"),
        "reactions": rows("SELECT * FROM reactions ORDER BY 1, 2, 3"),
        "authors": [memory.roster.account(one) for one in sorted(set(column(memory, "account")))],
        "channels": memory.channels.all(),
    }
