"""Saying what is stored, where a bot may neither whisper nor always post."""

from tests.bot.discord.conftest import id_of

POST, NOTICE = "POST /channels/{channel}/messages", "/sayso optout erases"


def attempts_in(team, channel):
    return [call for call in team.discord.calls_to(POST) if call.params["channel"] == str(channel.id)]


async def test_nobody_gets_an_unasked_direct_message_and_a_first_private_reply_tells_them(team):
    discord, yard = team.discord, team.add_channel("yard")
    async with team.running():
        for user in (team.ines, team.kofi):
            for channel in (team.general, yard):
                discord.say(user, channel, "The kettle is broken")
        await team.settle()
        assert not discord.calls_to("POST /users/@me/channels")
        assert {sent.channel for sent in discord.sent} == {team.general, yard}
        replies = [await team.command(team.ines, team.general, "status") for _ in range(2)]
        for _ in range(2):
            asked = discord.say(team.kofi, discord.dm(team.kofi), "help")
            await team.settle()
            replies += team.replies_to(asked)
        assert [NOTICE in reply.text for reply in replies] == [True, False, True, False]


async def test_a_channel_is_not_stored_until_its_notice_can_be_posted(team, caplog):
    discord, news = team.discord, team.add_channel("news")
    discord.set_overwrite(news, discord.bot, send_messages=False)
    discord.say(team.kofi, news, "Before")
    async with team.running():
        discord.say(team.kofi, news, "Meanwhile")
        assert "Send Messages" in (await team.command(team.guild.owner, news, "channel on")).text
        assert not team.stored() and not attempts_in(team, news) and id_of(news) in caplog.text
        discord.set_overwrite(news, discord.bot)
        await team.settle()
        discord.set_overwrite(news, discord.bot, send_messages=False)
        discord.say(team.kofi, news, "After")
        await team.settle()
        assert team.stored() == ["Before", "Meanwhile", "After"]
        assert [call.status for call in attempts_in(team, news)] == [200]


async def test_a_refused_notice_is_not_tried_again_at_every_message(team):
    refusal = team.discord.fail(POST, times=None)
    async with team.running():
        for number in range(3):
            team.discord.say(team.kofi, team.general, f"note {number}")
            await team.settle()
        assert len(attempts_in(team, team.general)) == 1
        refusal.times = 0
        await team.command(team.guild.owner, team.general, "channel on")
        assert NOTICE in team.general.messages[max(team.general.messages)].text
