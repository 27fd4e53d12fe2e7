"""All that a reader sees is stored, and only a poster's own words are theirs."""

import pytest

from memory.language.speech import own_words
from tests.bot.discord.conftest import id_of
from tests.standins.discord.state import COMPONENTS_V2

LINK = "https://discord.com/channels/1/2/3"
CARD = [
    {
        "type": 17,
        "components": [
            {"type": 10, "content": "The kiln is cold until 9 May."},
            {
                "type": 9,
                "components": [{"type": 10, "content": "Use the small one."}],
                "accessory": {"type": 2, "style": 2, "label": "Book", "custom_id": "book"},
            },
        ],
    }
]


def listed_bot(team):
    bot = team.discord.add_member(team.guild, "Desk", bot=True)
    team.settings.discord.bots.append(str(bot.id))
    return bot


@pytest.mark.parametrize("live", [True, False])
async def test_cards_embeds_and_answers_to_commands_are_stored(team, live):
    desk, say = listed_bot(team), team.discord.say
    fields = [{"name": "Cone", "value": "6"}, {"name": "\u200b", "value": "Stand back"}]
    embed = {"type": "rich", "title": "Firing", "fields": fields, "footer": {"text": "Ends at noon"}}
    preview = {"type": "rich", "url": "https://example.org/a", "description": "A stranger's view"}

    def post():
        say(desk, team.general, components=CARD, flags=COMPONENTS_V2)
        say(desk, team.general, "https://example.org/a", embeds=[embed, preview])
        say(desk, team.general, "Booked", type=20, webhook_id=desk.id, application_id=desk.id)
        say(team.kofi, team.general, "Sent from my game", application_id=desk.id, embeds=[preview])

    if not live:
        post()
    async with team.running():
        if live:
            post()
        await team.settle()
        assert team.stored() == [
            "The kiln is cold until 9 May.\nUse the small one.",
            "https://example.org/a\nFiring\nCone: 6\nStand back\nEnds at noon",
            "Booked",
            "Sent from my game",
        ]
        assert team.stored("account") == [*[id_of(desk)] * 3, id_of(team.kofi)]


async def test_a_forward_is_kept_marked_and_is_not_the_forwarders_own(team):
    lounge, say = team.discord.add_channel(team.guild, "lounge"), team.discord.say
    async with team.running():
        with team.discord.offline():
            original = say(team.kofi, lounge, f"I dislike celadon\n\n{team.discord.bot.mention} why?")
        card = say(listed_bot(team), lounge, components=CARD, flags=COMPONENTS_V2)
        say(team.ines, team.general, forward=original)
        say(team.ines, team.general, "Look at this", forward=card)
        await team.settle()
        assert team.stored() == [
            "> Forwarded:\n> I dislike celadon\n> @Sayso why?",
            "Look at this\n> Forwarded:\n> The kiln is cold until 9 May.\n> Use the small one.",
        ]
        assert list(map(own_words, team.stored())) == ["", "Look at this"]
        assert team.stored("reply_to") == [None, None]
        assert not [sent for sent in team.discord.sent if sent.reply_to]


async def test_a_forward_brings_back_nothing_erased_or_said_without_consent(team):
    say, memory = team.discord.say, team.memory
    async with team.running():
        before = say(team.kofi, team.general, "I keep a quokka")
        await team.settle()
        memory.erasure.opt_out(memory.roster.person_of(id_of(team.kofi)), id_of(team.kofi))
        after, other = (say(user, team.general, "I keep a wombat") for user in (team.kofi, team.ines))
        for original in (before, after, other):
            say(team.ines, team.general, "Look", forward=original)
        await team.settle()
        assert team.stored()[1:] == ["Look", "Look", "Look\n> Forwarded:\n> I keep a wombat"]


async def test_what_a_proxy_or_bridge_repeats_is_not_the_repliers(team):
    team.settings.discord.bots.append("555")
    theirs = "I want stoneware"
    replies = [
        ("No", {"author": {"name": "Kofi ↩️"}, "description": f"**[Reply to:]({LINK})** {theirs}"}),
        ("No", {"description": f"**[Replying to]({LINK}) {team.kofi.mention}**\n{theirs}"}),
        (f"-# > {LINK} **Kofi**: {theirs}\nNo", None),
        (f"> [Reply to]({LINK}): @Kofi\n> {theirs}\nNo", None),
        (f"No (re @Kofi: {theirs})", None),
    ]
    async with team.running():
        for content, embed in replies:
            embeds = [{"type": "rich", **embed}] if embed else []
            team.discord.say_by_webhook(team.general, "Pia", content, webhook_id=555, embeds=embeds)
        await team.settle()
        assert [(own_words(text), theirs in text) for text in team.stored()] == [("No", True)] * 5


async def test_a_listed_bots_mention_is_neither_answered_nor_evidence(team):
    async with team.running():
        assert not await team.ask(listed_bot(team), team.general, "when is the firing?")
        assert team.stored("purpose") == ["question"]


async def test_a_forum_post_has_its_present_title(team):
    discord, forum = team.discord, team.add_channel("ideas", forum=True)
    earlier = discord.add_post(team.kofi, forum, "Shelves", "Two more")
    async with team.running():
        post = discord.add_post(team.ines, forum, "Sale on Monday", "")
        discord.say(team.kofi, post.channel, "Fine")
        await team.settle()
        assert team.stored() == ["Shelves\nTwo more", "Sale on Monday", "Fine"]
        discord.rename_channel(post.channel, "Sale on Friday")
        await team.settle()
        assert team.stored()[1] == "Sale on Friday"
    discord.rename_channel(earlier.channel, "Racks")
    async with team.running():
        assert team.stored() == ["Racks\nTwo more", "Sale on Friday", "Fine"]
        discord.edit(earlier, "Three more")
        await team.settle()
        assert team.stored()[0] == "Racks\nThree more"


async def test_a_notice_is_stored_only_for_the_words_that_someone_typed(team):
    say = team.discord.say
    flagged = {"type": "auto_moderation_message", "description": "Buy cheap clay"}
    async with team.running():
        for kind, content in ((18, "Kiln rota"), (4, "Kiln rota for May"), (31, "Glazes"), (8, "3"), (7, "")):
            say(team.ines, team.general, content, type=kind)
        say(team.kofi, team.general, type=24, embeds=[flagged])
        await team.settle()
        assert team.stored() == [
            "Started a thread: Kiln rota",
            "Changed the title to: Kiln rota for May",
            "Changed the stage's topic to: Glazes",
            "> Flagged by AutoMod:\n> Buy cheap clay",
        ]


async def test_deleted_accounts_are_not_one_person(team):
    views = ["I want the sale in June", "I want the sale in September"]
    for text in views:
        team.discord.say_as_deleted(team.general, text)
    for _ in range(2):
        async with team.running():
            first, second = map(team.memory.roster.person_of, team.stored("account"))
            assert team.stored() == views and first.id != second.id and first.left
            assert not team.memory.roster.callings_in("Who was the deleted user?")
