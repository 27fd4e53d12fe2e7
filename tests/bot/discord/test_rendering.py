"""Escaping, and Discord's limits on a message."""

from dataclasses import replace

import pytest

from bot.chat.platform import Place
from bot.chat.view import Button, View, split
from bot.discord.markup import escape
from bot.discord.rendering import fits, to_embeds
from memory.query.answer import Line, Span
from memory.query.kinds import Asks
from memory.types import Message
from tests.bot.discord.conftest import id_of

LINK = "https://discord.com/channels/" + "/".join(["1234567890123456789"] * 3)


def cited(count, text, url=LINK):
    sources = [Message(n, f"m{n}", "c", "general", "a", 1, "Ines", 0, "", url=url) for n in range(count)]
    return View.citing([Line((Span(text, (one.id,)),), "Ines Okafor") for one in sources], sources)


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("[here](https://example.org)", r"\[here\](https\://example.org)"),
        ("**a** _b_ ~~c~~ ||d|| `e`", r"\*\*a\*\* \_b\_ \~\~c\~\~ \|\|d\|\| \`e\`"),
        ("<@1> <#2> <t:3>", r"\<@1> \<#2> \<t:3>"),
        ("# big\n> quote\n -# small\n3. third", "\\# big\n\\> quote\n \\-# small\n3\\. third"),
        (r"\[a]", r"\\\[a\]"),
        ("#general at 3.5 - well-known", "#general at 3.5 - well-known"),
    ],
)
def test_text_cannot_become_markup(text, escaped):
    assert escape(text) == escaped


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://example.org/a) [b](c", "[[1]](https://example.org/a%29%20%5Bb%5D%28c)"),
        ("file:///notes", r"\[1\]"),
        (None, r"\[1\]"),
    ],
)
def test_a_citation_links_only_to_a_web_address(url, shown):
    assert to_embeds(cited(1, "Yes", url))[0].description == f"**Ines Okafor**: Yes {shown}"


def test_twenty_cited_lines_are_one_message():
    assert fits(cited(20, "word " * 32))


async def test_every_page_is_accepted_and_nothing_is_dropped(team):
    buttons = [Button("b" * 100, "a" * 90, asks="t" * 60)] * 20
    views = [
        cited(90, "🔥*" * 60),
        View((Line.of("🔥" * 9000),), title="*" * 300),
        replace(
            cited(30, "🔥*" * 90), line_buttons={at: buttons[: at % 3] for at in range(20)}, title="*" * 300
        ),
        replace(
            cited(30, "a"),
            line_buttons=dict.fromkeys(range(30), buttons[:2]),
            buttons=(*buttons[:3],),
            rated_as=Asks.TASKS,
        ),
        replace(View.of("", *buttons), rated_as=Asks.FACT),
    ]
    async with team.running():
        for page in (page for view in views for page in split(view, fits)):
            await team.platform.post(Place(id_of(team.general)), page)
        assert sum(sent.text.count("🔥") for sent in team.discord.sent) == 90 * 60 + 9000 + 30 * 90
        form = await team.discord.press(team.ines, team.discord.sent[-1], "b" * 80)
        assert form.modal["title"] == "t" * 45
    assert not fits(View.of("", *buttons, buttons[0]))
