"""Slack and Discord in one `serve`."""

import pytest

from bot.chat.assistant import Assistant
from bot.service.serve import serve
from memory.errors import SaysoError
from tests.bot.scenarios.chats import BUDGET, KOFI, discuss_wiki, tell_budget


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("order", [("slack", "discord"), ("discord", "slack")], ids="-".join)
async def test_linking_accounts_widens_nobodys_access(bot, teams, order, shared):
    home, away = (teams[name]() for name in order)
    bot.settings.privacy.shared_platforms = list(order) if shared else []
    await bot.start()
    chat, budget = await discuss_wiki(home), await tell_budget(home, home.leads)
    await home.command(home.ines, "roster link", person=home.ines, other=away.id_of(away.kofi))
    await home.command(home.ines, "roster link", person=home.mara, other=away.id_of(away.mara))
    assert len(bot.memory.roster.person_of(home.id_of(home.mara)).accounts) == 2

    assert "Only an admin" in await away.command(away.kofi, "roster list")
    for user in (away.kofi, away.mara):
        await away.command(user, "ask", question=BUDGET)
        await away.command(user, "decisions")
    await away.ask(away.mara, away.leads, BUDGET)
    assert "48,213" not in away.sent_text
    assert (await home.command(home.mara, "ask", question=BUDGET)).cites(budget)

    reply = await away.ask(away.ines, away.general, KOFI.replace("Kofi", away.mara.mention))
    assert (home.link_to(chat.mara) in reply) == shared


@pytest.mark.parametrize("order", [("slack", "discord"), ("discord", "slack")], ids="-".join)
async def test_a_shared_channel_that_turns_private_unannounced_is_not_quoted(bot, teams, order):
    home, away = (teams[name]() for name in order)
    bot.settings.privacy.shared_platforms = list(order)
    plans = home.channel("plans", [home.ines, home.kofi, home.mara])
    await bot.start()
    await tell_budget(home, plans)
    assert "48,213" in await away.ask(away.kofi, away.general, BUDGET)
    with home.service.offline():
        await home.hide(plans, [home.mara])
    reply = await away.ask(away.kofi, away.general, BUDGET)
    assert "found nothing" in reply and "48,213" not in reply


async def test_a_second_serve_on_the_same_folder_is_refused(bot, teams):
    teams["slack"]()
    await bot.start()
    with pytest.raises(SaysoError, match="Another"):
        await serve(Assistant(bot.engine), [])


async def test_commands_in_a_private_thread_keep_to_it(bot, teams):
    team = teams["discord"]()
    members = [team.ines, team.mara, team.service.bot]
    thread = team.service.add_thread(team.general, "renovation", members=members, private=True)
    await bot.start()
    await discuss_wiki(team)
    budget = await tell_budget(team, thread)
    assert "48,213" not in await team.command(team.kofi, "decisions")
    assert "48,213" not in await team.ask(team.mara, team.general, BUDGET)
    assert (await team.command(team.mara, "decisions", where=thread)).cites(budget)
    assert "#renovation" in await team.confirm(team.ines, "channel purge", where=thread)
    assert len(bot.stored()) == 3
