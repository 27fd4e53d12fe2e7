"""The commands that everyone has."""

from tests.bot.scenarios.chats import KOFI, discuss_wiki, tell_budget


async def test_about_keeps_own_words_apart_from_hearsay(bot, team):
    bot.writer.on("Kofi prefers", "prefers standing desks", owner="Kofi")
    await bot.start()
    chat = await discuss_wiki(team)
    hearsay = await team.say(team.mara, team.general, "Kofi prefers standing desks")
    own, _, others = (await team.command(team.ines, "about", person=team.kofi)).text.partition("hearsay")
    assert team.link_to(chat.kofi) in own and team.link_to(hearsay) in others and "Mara" in others
    on_desks = await team.command(team.ines, "about", person=team.kofi, topic="desks")
    assert on_desks.cites(hearsay) and not on_desks.cites(chat.kofi) and not on_desks.buttons
    mine = await team.command(team.kofi, "me")
    assert mine.cites(chat.kofi) and mine.cites(hearsay) and not mine.cites(chat.mara)


async def test_history_and_why_show_a_records_past_and_its_sources(bot, team):
    bot.writer.on("changed my mind", "opposes the Notion wiki", updates="supports moving")
    await bot.start()
    chat = await discuss_wiki(team)
    change = await team.say(team.kofi, team.general, "I changed my mind and oppose the Notion wiki")
    about = await team.command(team.mara, "about", person=team.kofi)
    assert about.cites(change) and not about.cites(chat.kofi) and bot.record("opposes").id in about
    history = await team.command(team.mara, "history", record=bot.record("opposes").id)
    assert history.cites(change) and history.cites(chat.kofi)
    why = await team.command(team.mara, "why", record=bot.record("supports").id)
    assert "its search is better" in why and not why.cites(change)
    assert "no such record" in await team.command(team.mara, "why", record="nonsense")


async def test_sensitive_facts_are_shown_only_to_their_subject(bot, team):
    bot.writer.on("for my asthma", "works from home for asthma")
    bot.writer.on("office again", "works from the office again", updates="works from home")
    bot.writer.on("Kofi has diabetes", "has diabetes", owner="Kofi")
    await bot.start()
    await team.say(team.kofi, team.general, "I work from home for my asthma")
    await team.say(team.mara, team.general, "Kofi has diabetes")
    assert "asthma" not in await team.command(team.ines, "about", person=team.kofi)
    await team.say(team.kofi, team.general, "I work from the office again")
    await bot.digest()
    old, new = bot.records()
    assert new.supersedes == old.id
    for name in ("history", "why"):
        assert "office again" in await team.command(team.ines, name, record=new.id)
        assert "no such record" in await team.command(team.ines, name, record=old.id)
    assert "office" not in await team.command(team.ines, "about", person=team.kofi, topic="asthma")
    assert "asthma" not in team.sent_text
    assert "asthma" in await team.command(team.kofi, "history", record=new.id)


async def test_decisions_status_and_help_follow_the_caller(bot, team):
    await bot.start()
    chat, budget = await discuss_wiki(team), await tell_budget(team, team.leads)
    decisions = await team.command(team.kofi, "decisions")
    assert decisions.cites(chat.decision) and not decisions.cites(budget) and not decisions.buttons
    on_topic = await team.command(team.mara, "decisions", topic="renovation")
    assert on_topic.cites(budget) and not on_topic.cites(chat.decision)
    for user, count in ((team.kofi, "3"), (team.mara, "4")):
        lines = (await team.command(user, "status")).text.splitlines()
        assert next(line for line in lines if "Messages" in line).endswith(count)
    assert "/sayso forget" in "".join(await team.pages(team.ines, await team.command(team.ines, "help")))
    help_ = await team.command(team.kofi, "help")
    assert "/sayso optout" in help_ and "/sayso forget" not in help_


async def test_a_long_list_is_paged_without_loss(bot, team):
    things = ["tea", "jazz", "chess", "rowing", "pottery", "sushi", "cycling", "poetry"]
    for thing in things:
        bot.writer.on(f"I like {thing}", f"likes {thing}")
        await team.post(team.kofi, team.general, f"I like {thing}")
    await bot.start()
    pages = await team.pages(team.kofi, await team.command(team.kofi, "me"))
    assert len(pages) == 2 and all("".join(pages).count(f"likes {thing}") == 1 for thing in things)


async def test_a_correction_cites_its_author_and_the_writer_does_not_undo_it(bot, team):
    await bot.start()
    chat = await discuss_wiki(team)
    mine = await team.command(team.kofi, "me")
    assert "Corrected" in await team.press(
        team.kofi, mine, "Correct", text="is unsure about moving the wiki to Notion"
    )
    await team.edit(chat.kofi, "I support moving the wiki to Notion, its search is much better")
    reply = await team.ask(team.ines, team.general, KOFI)
    assert "unsure" in reply and "corrected by Kofi" in reply and "supports" not in reply
    record = bot.record("unsure").id
    for user in (team.mara, team.ines):
        assert "Only Kofi" in await team.command(user, "correct", record=record, text="hates it")
        assert "Only Kofi" in await team.command(user, "remove", record=record)
    await team.command(team.kofi, "correct", record=record, text="wants a trial of Notion")
    assert "wants a trial" in await team.command(team.mara, "about", person=team.kofi)


async def test_removing_asks_first_and_takes_the_chain_and_its_evidence(bot, team):
    bot.writer.on("changed my mind", "opposes the Notion wiki", updates="supports moving")
    await bot.start()
    chat = await discuss_wiki(team)
    change = await team.say(team.kofi, team.general, "I changed my mind and oppose the Notion wiki")
    posted = await team.ask(team.ines, team.general, KOFI)
    asked = await team.press(team.kofi, await team.command(team.kofi, "me"), "Remove")
    await team.press(team.kofi, asked, "Cancel")
    assert len(bot.records()) == 4
    await team.confirm(team.kofi, "remove", record=bot.record("supports").id)
    reply = await team.ask(team.ines, team.general, KOFI)
    assert len(bot.records()) == 2 and "withdrawn" in posted
    assert not reply.cites(chat.kofi) and not reply.cites(change)


async def test_commands_work_in_a_direct_message(bot, team):
    await bot.start()
    chat, direct = await discuss_wiki(team), team.service.dm(team.ines)
    assert (await team.command(team.ines, "about", where=direct, person=team.kofi)).cites(chat.kofi)
    for name in ("channel on", "channel off", "channel purge"):
        assert "in the channel concerned" in await team.command(team.ines, name, where=direct)
    assert not bot.admin_log()
