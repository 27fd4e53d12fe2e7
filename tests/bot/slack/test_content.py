"""What is stored of each kind of message, which must be the same live and from an export."""

import pytest

from bot.slack.block_text import to_markup
from memory.language.speech import own_words
from memory.store import Memory
from tests.bot.importers.exports import run, save_zip
from tests.standins.slack.wire import to_message_json, to_user_json


def rich(kind, *elements, **more):
    inner = [{"type": "text", "text": one} if isinstance(one, str) else one for one in elements]
    return {"type": f"rich_text_{kind}" if kind else "rich_text", "elements": inner} | more


def plain(text, kind="plain_text"):
    return {"type": kind, "text": text}


APP = {"bot_id": "B0DESK", "subtype": "bot_message", "username": "Desk"}
TABLE = {
    "type": "table",
    "rows": [
        [rich("", rich("section", "Clay")), plain("Price", "raw_text")],
        [plain("Stoneware", "raw_text"), {"type": "raw_number", "value": 14, "text": "14"}],
        [plain("Raku <new>", "raw_text"), None],
    ],
}
CARD = [
    {"type": "header", "text": plain("Kiln <!here>")},
    {"type": "section", "text": plain("Shut until *9 May*", "mrkdwn"), "fields": [plain("Bay 2")]},
    {"type": "divider"},
    {"type": "context", "elements": [{"type": "image", "alt_text": "logo"}, plain("by the desk")]},
    {"type": "container", "child_blocks": [{"type": "card", "body": plain("Keys at reception")}]},
    {"type": "actions", "elements": [{"type": "button", "text": plain("Dismiss")}]},
]
STRUCK = {"type": "text", "text": "Monday", "style": {"strike": True}}
LINK = {"type": "link", "url": "https://a.example/x", "text": "plan"}
RICH = rich(
    "",
    rich("section", STRUCK, " Friday, see ", LINK),
    rich("list", rich("section", "wedge"), rich("section", "throw"), style="ordered"),
    rich("quote", "not me\nnor this"),
)
LEGACY = {
    "pretext": "Order update",
    "title": "Glaze",
    "text": "Ships 6 May",
    "fields": [{"title": "Tubs", "value": 3}],
    "fallback": "Glaze ships",
}
SHARED = {"is_share": True, "author_name": "Bob", "footer": "Posted in #pay", "from_url": "https://a.example"}

# What is posted: (the speaker, the stored text, their own words if those differ).
KINDS = {
    "blocks": (
        APP | {"text": "This content can't be displayed.", "blocks": CARD},
        ("Desk", "Kiln <!here>\nShut until *9 May*\nBay 2\nby the desk\nKeys at reception", None),
    ),
    "rich text": (
        APP | {"text": "New post", "blocks": [RICH]},
        (
            "Desk",
            "~Monday~ Friday, see plan (https://a.example/x)\n1. wedge\n2. throw\n> not me\n> nor this",
            "~Monday~ Friday, see plan (https://a.example/x) 1. wedge 2. throw",
        ),
    ),
    "attachments": (
        APP | {"attachments": [LEGACY, {"fallback": "Chart of firings"}]},
        ("Desk", "Order update\nGlaze\nShips 6 May\nTubs: 3\nChart of firings", None),
    ),
    "pasted table": (
        {"text": "Prices", "attachments": [{"fallback": "[no preview available]", "blocks": [TABLE]}]},
        ("Ana", "Prices\nClay | Price.\nStoneware | 14.\nRaku <new> | .", None),
    ),
    "forward": (
        {"text": "I disagree", "attachments": [SHARED | {"text": "I want gas.\n\n50 is ```fine"}]},
        ("Ana", "I disagree\n> Forwarded from Bob:\n> I want gas.\n> 50 is ```fine", "I disagree"),
    ),
    "forwarded blocks": (
        {"attachments": [SHARED | {"message_blocks": [{"message": {"blocks": CARD[1:2]}}]}]},
        ("Ana", "> Forwarded from Bob:\n> Shut until *9 May*\n> Bay 2", ""),
    ),
    "link preview": (
        {"text": "See this", "attachments": [{"from_url": "https://a.example", "text": "I love gas"}]},
        ("Ana", "See this", None),
    ),
    "bridged reply": (
        APP | {"text": "No way", "attachments": [{"author_name": "Bob", "text": "I want gas"}]},
        ("Desk", "No way\n> From Bob:\n> I want gas", "No way"),
    ),
    "bridged reply in the text": (
        APP | {"text": "No way (re @bob: I want gas (soon))"},
        ("Desk", "No way\n> In reply to bob:\n> I want gas (soon)", "No way"),
    ),
    "through an app": (
        {"text": "I will fire it", "bot_id": "B0PEN", "bot_profile": {"name": "Dictation"}},
        ("Ana", "I will fire it", None),
    ),
    "through a listed app": ({"text": "I will too", "bot_id": "B0DESK"}, ("Ana", "I will too", None)),
    "topic": (
        {
            "subtype": "channel_topic",
            "text": "set the channel topic: Fair on 9 May",
            "topic": "Fair on 9 May",
        },
        ("Ana", "Set the channel's topic to: Fair on 9 May", None),
    ),
    "comment on a file": (
        {"subtype": "file_comment", "text": "commented on a file", "comment": {"comment": "Too thick"}},
        ("Ana", "Too thick", None),
    ),
}


def stored(memory):
    rows = memory.db.rows("SELECT account, text FROM messages WHERE purpose = 'chat' ORDER BY ts")
    return [(memory.roster.account(account).name, text, own_words(text)) for account, text in rows]


async def test_every_kind_is_stored_as_a_reader_sees_it(
    slack, stopped, settings, ana, general, embedder, tmp_path
):
    settings.slack.bots = ["B0DESK"]
    await stopped.start()
    for posted, _ in KINDS.values():
        await slack.say(ana, general, **{"text": ""} | posted)
    await slack.say(ana, general, "cleared the channel topic", subtype="channel_topic", topic="")
    await slack.say(ana, general, "Build passed", bot_id="B0CI", username="CI")
    expected = [
        (speaker, text, " ".join(text.split()) if own is None else own)
        for _, (speaker, text, own) in KINDS.values()
    ]
    assert stored(stopped.memory) == expected

    unlisted_bot = {"ts": "1772442000.000100", "user": "U404", "bot_id": "B404", "text": "Deployed"}
    files = {
        "users.json": list(map(to_user_json, slack.users.values())),
        "channels.json": [{"id": general.id, "name": "general"}],
        "general/2026-03-02.json": [unlisted_bot, *map(to_message_json, general.messages.values())],
    }
    with Memory(tmp_path / "imported", embedder) as imported:
        run(imported, save_zip(files), slack={"bots": ["B0DESK"]})
        assert stored(imported) == expected


@pytest.mark.parametrize(
    "broken",
    [
        {"type": ["section"], "text": 7},
        {"type": "table", "rows": [None, 3, [[]]]},
        {"type": "rich_text_section", "elements": [None, {"type": "user", "user_id": 5}, {"style": []}]},
        {"type": "rich_text_list", "elements": 3, "offset": "x"},
    ],
)
def test_a_malformed_block_takes_nothing_from_its_neighbours(broken):
    assert to_markup([broken, plain("kept")]) == "kept"
