"""Being asked: mentions, follow-ups, direct messages and refused sends."""

from tests.bot.discord.conftest import id_of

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
