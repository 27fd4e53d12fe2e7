"""The fast reply, and the worded one that replaces it."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.chat.view import WORKING
from tests.bot.scenarios.chats import BUDGET, tell_budget
from tests.bot.scenarios.running import PATIENCE, until

WORDED = "The office renovation budget is 48,213 euros."


@pytest.fixture(autouse=True)
def worded(bot, team):
    if team.name == "slack":
        team.service.scopes.add("assistant:write")
    bot.settings.answers.worded, bot.model.text = True, WORDED


async def ask_while_the_model_works(bot, team):
    await bot.digest()
    bot.model.free.clear()
    asked = await team.mention(team.kofi, team.general, BUDGET)
    await until(lambda: bot.model.prompts)
    return team.reply_to(asked)


async def test_the_fast_reply_is_edited_into_the_worded_one(bot, team):
    await bot.start()
    budget = await tell_budget(team, team.general)
    reply = await ask_while_the_model_works(bot, team)
    assert reply.cites(budget) and WORDED not in reply
    await until(lambda: team.shows_working(reply.messages[0]))
    bot.model.free.set()
    await bot.settle()
    assert team.name == "discord" or not team.shows_working(reply.messages[0])  # Typing lapses by itself.
    assert len(reply.messages) == 1 and reply.cites(budget) and WORDED in reply
    assert WORKING not in team.sent_text
    private = await team.command(team.kofi, "ask", question=BUDGET)
    assert WORDED in private and WORKING not in private and WORKING in team.sent_text


@pytest.mark.parametrize("team", ["slack"], indirect=True)
async def test_stopping_clears_the_working_indicator(bot, team):
    await bot.start()
    await tell_budget(team, team.general)
    reply = await ask_while_the_model_works(bot, team)
    await until(lambda: team.shows_working(reply.messages[0]))
    await bot.assistant.close()
    bot.model.free.set()
    assert not team.shows_working(reply.messages[0])


async def test_the_fast_reply_stands_with_the_model_down_or_slow(bot, team):
    await bot.start()
    budget = await tell_budget(team, team.general)
    bot.model.down = True
    down = await team.ask(team.kofi, team.general, BUDGET)
    bot.model.down, bot.settings.answers.deadline_seconds = False, 0.05
    bot.model.free.clear()
    slow = await team.ask(team.kofi, team.general, BUDGET)
    for reply in (down, slow):
        assert len(reply.messages) == 1 and reply.cites(budget) and WORDED not in reply


@pytest.mark.parametrize("model_fails", [False, True])
async def test_a_fast_reply_is_withdrawn_if_its_source_turns_private_unannounced(bot, team, model_fails):
    plans = team.channel("plans", [team.ines, team.kofi, team.mara])
    await bot.start()
    budget = await tell_budget(team, plans)
    reply = await ask_while_the_model_works(bot, team)
    assert reply.cites(budget)
    with team.service.offline():
        await team.hide(plans, [team.mara])
    bot.model.down = model_fails
    bot.model.free.set()
    await bot.digest()
    assert "48,213" not in reply and not reply.cites(budget) and WORDED not in team.sent_text


async def test_capture_goes_on_while_the_model_holds_every_caller(bot, team):
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
    await bot.start()
    await tell_budget(team, team.general)
    await ask_while_the_model_works(bot, team)
    writing = []
    write = bot.writer.write
    bot.writer.write = lambda job: writing.append(job) or (bot.model.free.wait(2 * PATIENCE) and write(job))
    await team.post(team.kofi, team.general, "The kettle is broken")
    await until(lambda: writing)
    await team.post(team.kofi, team.general, "The kettle is mended")
    await until(lambda: "The kettle is mended" in bot.stored())


async def test_turning_a_page_keeps_the_wording_but_checks_the_sources(bot, team, monkeypatch):
    await bot.start()
    budget = await tell_budget(team, team.general)
    monkeypatch.setattr(bot.assistant.platforms[team.name], "fits", lambda view: len(view.lines) <= 1)
    page = await team.command(team.kofi, "ask", question=BUDGET)
    page = await team.press(team.kofi, await team.press(team.kofi, page, "Next"), "Previous")
    assert WORDED in page and len(bot.model.prompts) == 1
    await team.delete(budget)
    await bot.settle()
    assert "48,213" not in await team.press(team.kofi, page, "Next")
