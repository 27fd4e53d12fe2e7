"""Being asked: mentions, follow-ups, direct messages and refused sends."""

import threading

from tests.bot.discord.conftest import id_of
from tests.standins import PATIENCE

POST = "POST /channels/{channel}/messages"


async def test_a_mention_gets_one_cited_reply_even_when_delivered_twice(team):
    async with team.running():
        said = team.discord.say(team.kofi, team.general, "The kiln firing is on Thursday")
        asked = team.discord.say(
            team.ines, team.general, f"{team.discord.bot.mention} when is the kiln firing?"
        )
        team.discord.repeat("MESSAGE_CREATE")
        await team.settle()
        (reply,) = team.replies_to(asked)
        assert "Thursday" in reply.text and f"[[1]]({said.link})" in reply.text
        assert team.stored("id") == [id_of(said), id_of(asked)]
        assert team.stored("purpose") == ["chat", "question"]
        assert (await team.command(team.ines, team.general, "help")).ephemeral


async def test_the_managed_role_is_a_mention_and_everyone_is_not(team):
    async with team.running():
        by_role = team.discord.say(team.ines, team.general, f"{team.guild.bot_role.mention} any glaze news?")
        to_all = team.discord.say(team.ines, team.general, "@everyone @here any glaze news?")
        await team.settle()
        assert (len(team.replies_to(by_role)), len(team.replies_to(to_all))) == (1, 0)
        assert team.stored() == ["any glaze news?", "@everyone @here any glaze news?"]


async def test_quoted_words_ping_nobody(team):
    async with team.running():
        team.discord.say(team.kofi, team.general, f"@everyone {team.ines.mention} the kiln is booked")
        (reply,) = await team.ask(team.ines, team.general, "is the kiln booked?")
        assert "@everyone @Ines the kiln" in reply.text
        assert {str(call.body["allowed_mentions"]) for call in team.discord.calls_to(POST)} == {
            "{'parse': []}"
        }
        assert not team.discord.pings


async def test_slow_wording_holds_up_nothing_else(team, monkeypatch):
    wording, finish = threading.Event(), threading.Event()

    def word(answer):
        wording.set()
        finish.wait(2 * PATIENCE)
        return answer

    team.settings.answers.worded = True
    monkeypatch.setattr(team.engine.models, "word", word)
    async with team.running():
        team.discord.say(team.kofi, team.general, "The kiln firing is on Thursday")
        team.discord.say(team.ines, team.general, f"{team.discord.bot.mention} when is the kiln firing?")
        try:
            await team.discord.until(wording.is_set)
            team.discord.say(team.kofi, team.general, "Bring gloves")
            await team.discord.until(lambda: "Bring gloves" in team.stored())
        finally:
            finish.set()


async def test_replies_to_answers_follow_up_the_first_question(team):
    async with team.running():
        (answer,) = await team.ask(
            team.ines, team.general, f"what does {team.kofi.mention} think of celadon?"
        )
        first = id_of(answer.reply_to)
        for text in ("Does Ines agree?", "Who else does?"):
            follow_up = team.discord.say(team.ines, team.general, text, reply_to=answer, ping=False)
            await team.settle()
            (answer,) = team.replies_to(follow_up)
        assert team.stored()[0] == f"what does <{id_of(team.kofi)}> think of celadon?"
        assert team.stored("thread") == [None, first, first]
        assert team.stored("purpose") == ["question"] * 3


async def test_a_reply_to_a_notice_is_not_a_question(team):
    async with team.running():
        (notice,) = team.discord.sent
        said = team.discord.say(team.ines, team.general, "Good to know", reply_to=notice)
        await team.settle()
        assert not team.replies_to(said) and team.stored("purpose") == ["chat"]


async def test_elsewhere_a_mention_is_answered_but_nothing_is_stored_until_switched_on(team):
    lounge = team.discord.add_channel(team.guild, "lounge")
    async with team.running():
        team.discord.say(team.kofi, lounge, "Said before")
        assert await team.ask(team.ines, lounge, "any news?")
        assert team.stored() == []
        assert "Only an admin" in (await team.command(team.ines, lounge, "channel on")).text
        await team.command(team.guild.owner, lounge, "channel on")
        await team.settle()
        assert "Said before" in team.stored()


async def test_direct_messages_are_answered_for_members_only_and_never_stored(team):
    elsewhere = team.discord.add_guild("Elsewhere")
    stranger, hall = team.discord.add_member(elsewhere, "Zed"), team.discord.add_channel(elsewhere, "hall")
    async with team.running():
        team.discord.say(team.kofi, team.general, "The kiln firing is on Thursday")
        asked, refused = (
            team.discord.say(user, team.discord.dm(user), "when is the kiln firing?")
            for user in (team.ines, stranger)
        )
        assert not await team.ask(stranger, hall, "when is the kiln firing?")
        assert "Thursday" in team.replies_to(asked)[0].text and not team.replies_to(refused)
        for place in (hall, team.discord.dm(stranger)):
            assert "set up for" in (await team.command(stranger, place, "decisions")).text
        assert len(team.stored()) == 1 and team.memory.roster.account(id_of(stranger)) is None


async def test_a_refused_reply_is_explained_by_direct_message_and_a_429_is_waited_out(team):
    async with team.running():
        team.discord.rate_limit(POST, channel=team.general)
        assert await team.ask(team.ines, team.general, "any news?")
        team.discord.set_overwrite(team.general, team.discord.bot, send_messages=False)
        assert not await team.ask(team.ines, team.general, "any news now?")
        whisper = team.discord.sent[-1]
        assert whisper.channel is team.discord.dm(team.ines)
        assert "#general" in whisper.text and "50013" in whisper.text


async def test_it_answers_without_read_message_history(team):
    team.discord.set_overwrite(team.general, team.discord.bot, read_message_history=False)
    async with team.running():
        await team.ask(team.ines, team.general, "any glaze news?")
        assert any("found nothing" in sent.text for sent in team.general.messages.values())


async def test_a_server_of_3000_gets_one_readable_reply(team):
    crowd = team.discord.add_members(team.guild, 3000)
    for member in crowd[:8]:
        team.discord.say(member, team.general, f"I prefer the celadon glaze, batch {member.name}")
    async with team.running():
        while team.memory.indexing.embed_batch():
            pass
        (reply,) = await team.ask(
            team.ines, team.general, "what does each person think of the celadon glaze?"
        )
        assert len(team.channel(team.general).readers) > 3000
        assert "member0" in reply.text and "member2999" not in reply.text
        assert len(reply.text.splitlines()) < 30
