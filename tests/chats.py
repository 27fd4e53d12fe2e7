"""Small chats for tests, written one message to a line."""

from datetime import UTC, datetime

from memory.chat.plain import PlainMessage, store_plain
from memory.writing.loop import write_all

START = datetime(2026, 3, 2, 9, tzinfo=UTC).timestamp()


def chat(memory, script, writer=None, channel="general"):
    """Store lines such as `3 Bo ^1 +2d: text`: id, speaker, the id replied to, and days after the start."""
    messages = []
    for line in script.strip().splitlines():
        head, text = line.strip().split(": ", 1)
        id_, speaker, *extras = head.split()
        parent = next((extra[1:] for extra in extras if extra[0] == "^"), None)
        days = next((int(extra[1:-1]) for extra in extras if extra[0] == "+"), 0)
        ts = START + days * 86_400 + 60 * int(id_)
        messages.append(PlainMessage(id_, channel, speaker, ts, text.replace("\\n", "\n"), parent))
    store_plain(memory, messages)
    memory.indexing.catch_up()
    return list(write_all(memory, writer)) if writer else []
