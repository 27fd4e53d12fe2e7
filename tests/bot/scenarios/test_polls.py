"""Polls, which only Discord has."""

QUESTION, DAYS = "Which day should we do the boat lift?", ["Saturday", "Sunday"]


async def hold_poll(bot, team):
    poll = team.service.poll(team.mara, team.general, QUESTION, DAYS)
    for user, day in ((team.ines, "Sunday"), (team.kofi, "Sunday"), (team.mara, "Saturday")):
        team.service.vote(user, poll, day)
    await bot.settle()
    return poll


def voters(bot):
    return set(bot.memory.db.column("SELECT account FROM reactions"))


async def test_a_survey_gives_the_counts_of_a_poll(bot, teams):
    team = teams["discord"]()
    await bot.start()
    poll = await hold_poll(bot, team)
    team.service.close_poll(poll)
    reply = await team.ask(team.ines, team.general, "what does each person think about the boat lift?")
    assert "Sunday 2" in reply and "Saturday 1 (Mara)" in reply
    assert reply.cites(poll)


async def test_a_question_about_a_poll_gets_its_answers(bot, teams):
    team = teams["discord"]()
    await bot.start()
    poll = await hold_poll(bot, team)
    reply = await team.ask(team.ines, team.general, "which days were proposed for the boat lift?")
    assert reply.cites(poll) and all(day in reply for day in DAYS)


async def test_opting_out_erases_a_vote_or_a_whole_poll_for_good(bot, teams):
    team = teams["discord"]()
    await bot.start()
    poll = await hold_poll(bot, team)
    await team.confirm(team.kofi, "optout")
    team.service.vote(team.kofi, poll, "Saturday")
    await bot.settle()
    await team.reconnect()
    await bot.settle()
    assert voters(bot) == {team.id_of(team.ines), team.id_of(team.mara)}
    await team.confirm(team.mara, "optout")
    await team.reconnect()
    await bot.settle()
    assert not voters(bot) and not bot.stored()
    await bot.stop()
    assert not bot.on_disk("boat lift") and not bot.on_disk("Sunday")
