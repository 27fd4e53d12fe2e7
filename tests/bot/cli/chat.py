"""An allotment society's chat, and helpers that save it as a user would."""

import json
from pathlib import Path

SECRET = "tarragon"


def message(number, speaker, text, channel="garden", **more):
    ts = f"2026-03-02T09:{number % 60:02}:00Z"
    return {"id": f"m{number}", "channel": channel, "speaker": speaker, "ts": ts, "text": text} | more


CHAT = [
    message(1, "Ines", "I prefer cedar for the raised beds."),
    message(2, "Bram", "I am against cedar for the raised beds, it costs too much.", reply_to="m1"),
    message(3, "Ines", "I changed my mind, I now prefer larch for the raised beds."),
    message(4, "Kofi", "Decided: the spring plant sale is on 9 May."),
    message(5, "Kofi", f"The code for the shed padlock is {SECRET}.", "committee"),
    message(6, "Ines", "Thanks, noted.", "committee", private=True),
]


def save(rows, name="chat.jsonl"):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return name


def configure(more="", order=("smollm2-135m",)):
    """Write sayso.toml. `more` continues its [models] section."""
    text = f"[models]\norder = {json.dumps(list(map(str, order)))}\nthreads = 1\n{more}\n"
    Path("sayso.toml").write_text(text, encoding="utf-8")
