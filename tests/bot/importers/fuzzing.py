"""Generated inputs, and what must hold for each. Tests run a few, and benchmarks/fuzz.py runs many."""

import copy
import csv
import io
import json
import re
from collections import Counter
from contextlib import contextmanager, suppress
from datetime import UTC

from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from bot.config import Settings
from bot.discord import markup as discord_markup
from bot.importers.exports import store_batch
from bot.importers.formats import EXPORTS, format_of
from bot.importers.plain import read_messages
from bot.importers.sources import open_export
from bot.slack import markup as slack_markup
from memory.chat.imported import adopt_channel
from memory.chat.plain import store_plain
from memory.errors import SaysoError
from tests.bot.cli.chat import CHAT
from tests.bot.importers import exports as make

SECRET = "tarragon"  # Message text, which no refusal may quote.
SETTINGS = Settings(slack={"bots": ["B2"]}, discord={"bots": ["5"]})
TOKENS = ["<@U1>", "<@1>", "<@!3>", "<#C1|>", "<#", "<@", "<@&", "<!", "<t:", "<a:x:", "</c:", "<https://"]
MARKS = [*"<>|@#!&:^`*_\\\n 1x", "&amp;", "&lt;", "&gt;", "```", "subteam", "9" * 11, "9" * 20, "٣", "😀"]
markup = st.lists(st.sampled_from(TOKENS + MARKS), max_size=14).map("".join)
odd = st.sampled_from(
    [None, True, -1, 2**63, 1e308, 0.5, "", " ", "0", "\0", "\ud83d", "9" * 30, [], {}, [[]], [{}]]
)


def _slack():
    said, reactions = make.slack_message, [{"name": "+1", "users": ["U2"], "count": 1}]
    return make.slack_export(
        said(1, "U1", f"<@U2> {SECRET} <#G1|>", reactions=reactions),
        said(2, "U9", "<@UB> why?", thread_ts=make.slack_ts(1), edited={"ts": make.slack_ts(9)}),
        said(3, None, SECRET, subtype="bot_message", bot_id="B2", username="una"),
    )


def _discord():
    ines, bot = (
        make.discord_user(1, "Ines"),
        make.discord_user(3, "Sayso", True, roles=[{"id": "4", "name": "r"}]),
    )
    first = make.discord_message(
        1, ines, f"{SECRET} <@3>", mentions=[bot], timestampEdited="2026-03-02T09:05:00Z"
    )
    return make.discord_export(
        first | {"reactions": [{"emoji": {"id": "", "name": "👍"}, "users": [dict(ines)]}]},
        make.discord_message(2, bot, SECRET, type="Reply", reference={"messageId": first["id"]}),
        make.discord_message(3, make.discord_user(5, "Hook", True), "", embeds=[{"title": SECRET}]),
        type="GuildPublicThread",
    )


def _slots(value):
    for key in (
        list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    ):
        yield value, key
        yield from _slots(value[key])


@st.composite
def reshaped(draw, document):
    """Valid JSON, with a few values replaced or removed."""
    document = copy.deepcopy(document)
    for _ in range(draw(st.integers(0, 3))):
        if slots := list(_slots(document)):
            parent, key = slots[draw(st.sampled_from(range(len(slots))))]
            parent[key] = copy.deepcopy(draw(odd | markup))
            if draw(st.integers(0, 3)) == 3:
                del parent[key]
    return document


@st.composite
def damaged(draw, contents):
    """Bytes, half of the time with a few overwritten, inserted or cut."""
    data = bytearray(draw(contents))
    for _ in range(draw(st.integers(1, 3)) if draw(st.booleans()) else 0):
        at = draw(st.sampled_from(range(len(data) + 1)))
        data[at : at + draw(st.sampled_from([0, 1, 1, 1, 9, len(data)]))] = draw(st.binary(max_size=2))
    return bytes(data)


def _as_json(document):
    return json.dumps(document).encode()


def _as_lines(rows):
    return b"\n".join(map(_as_json, rows))


def _as_csv(rows, delimiter=","):
    writer = csv.DictWriter(
        text := io.StringIO(), [*CHAT[0], "reply_to", "private"], delimiter=delimiter, quoting=csv.QUOTE_ALL
    )
    writer.writeheader()
    writer.writerows(row for row in rows if isinstance(row, dict))
    return text.getvalue().encode(errors="replace")


def _as_zip(files):
    return make.save_zip({name: _as_json(one) for name, one in files.items()}, io.BytesIO()).getvalue()


class _UndoError(Exception):
    pass


@contextmanager
def _undone(memory):
    with suppress(_UndoError), memory.db.transaction():
        yield
        raise _UndoError


def is_stored_or_refused(memory, path, content):
    path.write_bytes(content)
    try:
        with _undone(memory):
            if format_of(path) in EXPORTS:
                with open_export(memory, SETTINGS, path) as export:
                    for channel in export.channels:
                        adopt_channel(memory, channel)
                    store_batch(memory, list(export.entries()))
            else:
                store_plain(memory, [one for _, one in read_messages(path, UTC)])
    except SaysoError as error:
        assert str(path) in str(error) and SECRET not in str(error)
        return "refused"
    return "stored"


def every_format_reads_the_same(memory, path, case):
    texts, delimiter, encoding = case
    rows = [CHAT[0] | {"id": str(number), "text": text} for number, text in enumerate(texts)]
    for content in (_as_json(rows), _as_lines(rows), _as_csv(rows, delimiter)):
        path.write_bytes(content.decode().replace("\r\n", "\n").encode(encoding))
        assert [one.text for _, one in read_messages(path, UTC)] == texts
    return "held"


def slack_text_stays_text(memory, path, text):
    users, channels = slack_markup.mentioned_users(text), slack_markup.unlabelled_channels(text)
    slack_markup.to_text(text, dict.fromkeys(users, "@Ines"), dict.fromkeys(channels, "kilns"))
    assert not slack_markup.addresses(f"```{text.replace('`', '')}```", "U1")
    assert "<@U1>" not in slack_markup.without_mention(f"<@U1> {text.replace('U1', 'U2')}", "U1")
    typed = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    assert slack_markup.to_text(typed, {}, {}) == text
    return "held"


def discord_text_stays_text(memory, path, text):
    readable = discord_markup.to_text(f"{text} <@7>", None, lambda user: f"<@{user + 1}>")
    assert readable.endswith("<@8>")  # A name is never read as markup in its turn.
    escaped = discord_markup.escape(text)
    assert re.sub(r"\\(.)", r"\1", escaped) == text
    assert not set(re.sub(r"\\.", "", escaped)) & set("<*_`|")
    return "held"


_PLAIN = [row | {"text": SECRET} for row in (CHAT[1], CHAT[5])]
_TEXTS = st.lists(
    st.text(st.characters(codec="utf-8", exclude_characters="\r\ufeff")), min_size=1, max_size=3
)
TARGETS = {
    "JSON Lines": (is_stored_or_refused, damaged(reshaped(_PLAIN).map(_as_lines))),
    "JSON array": (is_stored_or_refused, damaged(reshaped(_PLAIN).map(_as_json))),
    "CSV": (is_stored_or_refused, damaged(reshaped(_PLAIN).map(_as_csv))),
    "Slack export": (is_stored_or_refused, damaged(reshaped(_slack()).map(_as_zip))),
    "Discord export": (is_stored_or_refused, damaged(reshaped(_discord()).map(_as_json))),
    "formats agree": (
        every_format_reads_the_same,
        st.tuples(_TEXTS, st.sampled_from(",;\t|"), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])),
    ),
    "Slack markup": (slack_text_stays_text, markup),
    "Discord markup": (discord_text_stays_text, markup),
}


def fuzz(target, memory, folder, examples, seeded_with=0):
    """Count how the inputs fared. A failure raises, with the smallest input that shows it."""
    (check, inputs), counts = TARGETS[target], Counter()

    @seed(seeded_with)
    @settings(max_examples=examples, database=None, deadline=None, suppress_health_check=list(HealthCheck))
    @given(inputs)
    def run(case):
        counts[check(memory, folder / "input", case)] += 1

    run()
    return counts
