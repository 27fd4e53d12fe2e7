"""Advice in chat, and turning it off."""

DINNER = "where should we go for the team dinner?"


async def test_advice_gives_a_constraint_until_its_author_turns_it_off(bot, team):
    await bot.start()
    await team.say(team.kofi, team.general, "I don't drink, I'm in recovery")
    posted = await team.ask(team.ines, team.general, DINNER)
    assert "I don't drink" in posted and "recovery" not in posted
    assert "does not use" in await team.command(team.kofi, "advice", choice="off")
    assert "drink" not in await team.ask(team.ines, team.general, DINNER)
