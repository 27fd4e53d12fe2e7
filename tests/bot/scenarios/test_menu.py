"""The entries in a message's menu."""


async def test_both_entries_answer_privately_about_the_thread_of_the_chosen_message(bot, team):
    await bot.start()
    here = team.general
    raised = await team.say(team.ines, here, "Should we move the wiki to Notion?")
    other = await team.say(team.kofi, here, "I think we should buy a bigger coffee machine")
    kofi = await team.say(team.kofi, here, "I support moving, its search is better", thread=raised)
    mara = await team.say(team.mara, here, "I am against it, Notion is too slow", thread=raised)
    await bot.digest()
    posted = len(team.posts_in(here))
    summary = await team.choose(team.ines, mara, "Summarise")
    survey = await team.choose(team.kofi, raised, "Where does everyone stand?")
    assert summary.cites(raised) and not summary.cites(other)
    assert survey.cites(kofi) and survey.cites(mara) and not survey.cites(other)
    assert survey.button("That's not my view") and len(team.posts_in(here)) == posted
    own = team.posts_in(here)[0]
    assert "I hold nothing of that" in await team.choose(team.ines, own, "Summarise")
