"""Slack's Home tab."""

import pytest

from tests.bot.scenarios.chats import discuss_wiki, tell_budget
from tests.bot.scenarios.running import until

pytestmark = pytest.mark.parametrize("team", ["slack"], indirect=True)


async def opened(team, user):
    await team.bot.digest()
    await team.service.open_app(user)
    await team.bot.settle()
    return team.service.homes[user]


async def pressed(team, user, view, label):
    await team.service.press(user, view, label)
    await team.bot.settle()
    return team.service.views[-1]


async def test_it_shows_what_concerns_its_reader_and_its_buttons_work(bot, team, monkeypatch):
    monkeypatch.setattr("bot.chat.commands.home.LIKELY", 0)  # So that the model's doubts decide nothing.
    await bot.start()
    raised = await team.say(team.mara, team.leads, "Should we hire a designer or use an agency?")
    for user, text in (
        (team.ines, "I am against an agency, they cost too much"),
        (team.mara, "I would rather use an agency, hiring takes months"),
        (team.ines, "No decision yet, let's come back to it next week"),
    ):
        await team.say(user, team.leads, text, thread=raised)
    newcomer = team.person("Noor")
    await team.join(newcomer, team.leads)
    await discuss_wiki(team)
    assert "hire a designer" in (await opened(team, newcomer)).content
    assert "hire a designer" not in (await opened(team, team.mara)).content
    await team.say(team.kofi, team.general, "I'll send the invoice to the printers by Friday")
    await bot.digest()
    await until(lambda: list(bot.memory.tasks.find(bot.memory.operator_audience())))
    assert "invoice" not in (await opened(team, team.mara)).content
    home = await opened(team, team.kofi)
    assert "invoice" in home.content
    assert (
        "newsletter" in home.content and "supports moving" in home.content and "designer" not in home.content
    )

    form = await pressed(team, team.kofi, home, "Correct")
    await team.service.submit(form, {"form": "wants a trial of Notion"})
    await bot.settle()
    assert "wants a trial" in home.content and "supports moving" not in home.content
    warning = await pressed(team, team.kofi, home, "Erase it all and opt out")
    await pressed(team, team.kofi, warning, "Yes, do it")
    assert "You have opted out" in home.content and "trial" not in home.content
    assert not team.service.refused


async def test_it_is_published_again_after_an_erasure_or_a_loss_of_access_even_in_downtime(bot, team):
    await bot.start()
    chat = await discuss_wiki(team)
    await tell_budget(team, team.leads)
    mara, ines, kofi = [await opened(team, user) for user in (team.mara, team.ines, team.kofi)]
    assert "48,213" in mara.content and "48,213" in ines.content and "against moving" in mara.content

    await team.delete(chat.mara)
    await until(lambda: "against moving" not in mara.content)
    await team.leave(team.ines, team.leads)
    await until(lambda: "48,213" not in ines.content)
    assert "48,213" in mara.content and len(kofi.edits) == 1

    bot.assistant.homes.keep_up = lambda platforms: until(lambda: True)  # As if killed before it came to it.
    await team.delete(chat.decision)
    await bot.stop()
    await team.leave(team.mara, team.leads)
    assert "newsletter" in kofi.content
    await bot.start()
    await until(lambda: "newsletter" not in kofi.content and "48,213" not in mara.content)

    await bot.stop()
    bot.settings.privacy.person_records = False
    assert "supports moving" in kofi.content
    await bot.start()
    await until(lambda: "supports moving" not in kofi.content)
