import pytest

from bot.slack.markup import (
    addresses,
    mentioned_users,
    to_emoji,
    to_text,
    unlabelled_channels,
    without_mention,
)


@pytest.mark.parametrize(
    ("wire", "text"),
    [
        ("<@U1> and <@U1|ana>", "@Ana &amp; <#C1> and @Ana &amp; <#C1>"),
        ("<#C1|> <#C1> <#C2|named>", "#kilns #kilns #named"),
        ("<!here> <!channel|@channel> <!subteam^S1|@ops> <!subteam^S1>", "@here @channel @ops @group"),
        ("<!date^1392734382^{date}|18 Feb>", "18 Feb"),
        ("<https://a.example/?x=1&amp;y=2>", "https://a.example/?x=1&y=2"),
        ("<https://a.example|the plan>", "the plan (https://a.example)"),
        ("<http://a.example|a.example> <mailto:a@b.example|a@b.example>", "a.example a@b.example"),
        ("&gt; quoted\nmine", "> quoted\nmine"),
        ("&lt;@U9&gt; &amp;lt; &copy;", "<@U9> &lt; &copy;"),
        ("<> < alone", "<> < alone"),
    ],
)
def test_markup_becomes_text(wire, text):
    assert to_text(wire, {"U1": "@Ana &amp; <#C1>"}, {"C1": "kilns"}) == text


@pytest.mark.parametrize(
    ("wire", "addressed"),
    [
        ("hey <@UB|sayso> who?", True),
        ("&gt; theirs\n<@UB> true?", True),
        ("&gt; <@UB> who?\nmine", False),
        ("&gt;&gt;&gt; a\n<@UB>", False),
        ("type `<@UB> who?`", False),
        ("<@UB2> <!everyone>", False),
    ],
)
def test_only_the_posters_own_mention_addresses_the_bot(wire, addressed):
    assert addresses(wire, "UB") is addressed


def test_a_question_loses_the_bots_mention_alone():
    assert without_mention("<@UB>: and <@UB2>?", "UB") == "and <@UB2>?"


def test_a_token_with_an_entity_is_looked_up_as_it_was_listed():
    text = "<@&amp;> <#&lt;>"
    users, channels = (
        dict.fromkeys(mentioned_users(text), "@a"),
        dict.fromkeys(unlabelled_channels(text), "b"),
    )
    assert to_text(text, users, channels) == "@a #b"


@pytest.mark.parametrize(
    ("name", "emoji"), [("-1", "👎"), ("white_check_mark", "✅"), ("thinking_face", "🤔"), ("ours", ":ours:")]
)
def test_reactions_become_characters(name, emoji):
    assert to_emoji(name) == emoji
