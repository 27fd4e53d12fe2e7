"""Following a team's chat: live, by backfill and across downtime."""

from datetime import UTC, datetime, timedelta

from tests.bot.scenarios.chats import BUDGET, EVERYONE, KOFI, discuss_wiki, tell_budget
from tests.bot.scenarios.running import until
from tests.keyword_screen import KeywordScreen


async def test_edits_and_deletions_reach_records_replies_and_the_disk(bot, team):
    await bot.start()
    chat, budget = await discuss_wiki(team), await tell_budget(team, team.general)
    on_kofi, on_budget = [await team.ask(team.ines, team.general, question) for question in (KOFI, BUDGET)]
    await team.edit(chat.kofi, "I am against moving the wiki to Notion after all")
    await bot.digest()
    assert "withdrawn" in on_kofi and "supports" not in on_kofi and on_budget.cites(budget)
    reply = await team.ask(team.ines, team.general, KOFI)
    assert reply.cites(chat.kofi) and "against" in reply and "supports" not in reply
    await team.delete(budget)
    await bot.digest()
    assert "withdrawn" in on_budget and "48,213" not in on_budget
    assert "48,213" not in await team.ask(team.ines, team.general, BUDGET)
    await bot.stop()
    assert bot.on_disk("after all") and not bot.on_disk("48,213") and not bot.on_disk("search is better")
    assert "sayso.db" not in bot.on_disk("euro")  # As the word index has it.


async def test_a_reaction_is_shown_as_one_and_never_becomes_a_view(bot, team):
    await bot.start()
    chat = await discuss_wiki(team)
    await team.react(team.ines, chat.kofi)
    assert "👍 1 (Ines)" in await team.ask(team.mara, team.general, EVERYONE)
    assert "Ines" not in [record.owner_name for record in bot.records()]
    await team.unreact(team.ines, chat.kofi)
    assert "👍" not in await team.ask(team.mara, team.general, EVERYONE)


async def test_thread_replies_are_heard_with_their_parent_and_outlive_it(bot, team):
    await bot.start()
    parent = await team.say(team.ines, team.general, "Should we move the wiki to Notion?")
    reply = await team.say(team.kofi, team.general, "Yes, I support moving the wiki to Notion", thread=parent)
    assert (await team.ask(team.mara, team.general, KOFI)).cites(reply)
    item = bot.writer.jobs[-1].items[-1]
    assert [one.message.speaker for one in item.parents] == ["Ines"]
    await team.delete(parent)
    await bot.settle()
    assert bot.stored() == ["Yes, I support moving the wiki to Notion"]


async def test_joining_and_leaving_change_what_someone_can_read(bot, team):
    await bot.start()
    budget = await tell_budget(team, team.leads)
    await team.join(team.kofi, team.leads)
    assert (await team.command(team.kofi, "ask", question=BUDGET)).cites(budget)
    with team.service.offline():
        await team.leave(team.kofi, team.leads)
    assert "48,213" not in await team.command(team.kofi, "decisions")
    assert "48,213" not in await team.command(team.kofi, "ask", question=BUDGET)
    assert len(bot.stored()) == 1


async def test_a_renamed_person_is_found_by_either_name(bot, team):
    await bot.start()
    chat = await discuss_wiki(team)
    await team.rename(team.kofi, "Kwame")
    for name in ("Kofi", "Kwame"):
        reply = await team.ask(team.ines, team.general, KOFI.replace("Kofi", name))
        assert reply.cites(chat.kofi) and "Kwame" in reply


async def test_a_new_name_has_earlier_remarks_screened_again(bot, team, monkeypatch):
    await bot.start()
    memory = bot.engine.memory
    monkeypatch.setattr(memory.screening, "_screen", KeywordScreen("zorvitis"))

    def shown():
        return [one.text for one in memory.messages.numbered(memory.operator_audience(), [1])]

    await team.say(team.ines, team.general, "Kwame has zorvitis")
    assert shown() == ["Kwame has zorvitis"]
    await team.rename(team.kofi, "Kwame")
    await bot.settle()
    assert shown() == []


async def test_a_channel_that_turns_private_or_is_deleted_leaves_the_answers(bot, team):
    plans = team.channel("plans", [team.ines, team.kofi, team.mara])
    await bot.start()
    budget = await tell_budget(team, plans)
    assert (await team.ask(team.kofi, team.general, BUDGET)).cites(budget)
    await team.hide(plans, [team.mara])
    assert "48,213" not in await team.ask(team.kofi, team.general, BUDGET)
    assert (await team.command(team.mara, "ask", question=BUDGET)).cites(budget)
    await team.delete_channel(plans)
    await bot.digest()
    assert not bot.stored() and not bot.records()


async def test_quoted_words_are_not_the_posters_view(bot, team):
    bot.writer.on("I support moving", "supports moving the wiki to Notion")
    await bot.start()
    await team.say(
        team.kofi, team.general, "> I support moving the wiki to Notion\nthat came from the vendor"
    )
    assert "I support" not in await team.ask(team.ines, team.general, KOFI)
    assert len(bot.stored()) == 1 and not bot.records()


async def test_a_forward_with_no_words_of_its_own_is_nobodys_view(bot, team):
    bot.writer.on("", "supports moving the wiki to Notion")
    await bot.start()
    await team.say(team.mara, team.general, "I support moving the wiki to Notion")
    forwards = [
        await team.say(team.kofi, team.general, f"{mark} I support moving the wiki to Notion")
        for mark in ("Fwd:", ">")
    ]
    for question in (KOFI, EVERYONE):
        reply = await team.ask(team.ines, team.general, question)
        assert not any(map(reply.cites, forwards))
    assert {record.source_name for record in bot.records()} == {"Mara"}


async def test_other_bots_are_ignored_unless_configured_and_never_answered(bot, team):
    noisy, wanted = team.person("Noisy", bot=True), team.person("Builds", bot=True)
    team.allow_bot(wanted)
    await bot.start()
    await team.say(noisy, team.general, "Your daily joke")
    await team.say(wanted, team.general, "The build passed")
    assert bot.stored() == ["The build passed"]
    assert not (await team.ask(wanted, team.general, KOFI)).messages


async def test_redelivery_stores_and_answers_once_and_revives_nothing(bot, team):
    await bot.start()
    chat = await discuss_wiki(team)
    await team.delete(chat.mara)
    asked = await team.mention(team.ines, team.general, KOFI)
    for message in (chat.kofi, chat.mara, asked):
        await team.redeliver(message)
    await bot.digest()
    assert len(team.reply_to(asked).messages) == 1
    assert len(bot.stored()) == len(bot.records()) == 2


async def test_history_is_read_on_joining_without_answering_old_mentions(bot, team):
    plans = team.channel("plans", [team.ines, team.kofi, team.mara], invited=False)
    last_week = datetime.now(UTC) - timedelta(days=7)
    parent = await team.post(team.ines, plans, "Should we move the wiki to Notion?", at=last_week)
    reply = await team.post(team.kofi, plans, "I support moving the wiki to Notion", thread=parent)
    stale = await team.mention(team.mara, plans, KOFI)
    await bot.start()
    await team.say(team.mara, plans, "The kettle is broken")
    assert not bot.stored() and not team.posts_in(plans)
    await team.invite(plans)
    await bot.digest()
    assert len(bot.stored()) == 3 and not team.reply_to(stale).messages
    assert (await team.ask(team.mara, plans, KOFI)).cites(reply)


async def test_downtime_is_caught_up_with(bot, team):
    await bot.start()
    chat, _ = await discuss_wiki(team), await tell_budget(team, team.leads)
    posted = await team.ask(team.ines, team.general, KOFI)
    await bot.stop()
    await team.delete(chat.kofi)
    await team.edit(chat.mara, "I support moving the wiki to Notion now")
    await team.post(team.kofi, team.general, "Fridays suit me", thread=chat.decision)
    await team.leave(team.mara, team.leads)
    stale = await team.mention(team.mara, team.general, KOFI)
    await bot.start()
    assert [text for text in bot.stored() if "budget" not in text] == [
        "I support moving the wiki to Notion now",
        "We decided that the newsletter goes out on Fridays",
        "Fridays suit me",
    ]
    assert bot.record("wiki").owner_name == "Mara" and "withdrawn" in posted
    assert not team.reply_to(stale).messages
    assert "48,213" not in await team.command(team.mara, "decisions")


async def test_what_was_missed_in_a_reconnection_is_read(bot, team):
    await bot.start()
    with team.service.offline():
        missed = await team.post(team.kofi, team.general, "I support moving the wiki to Notion")
    await team.reconnect()
    await until(bot.stored)
    assert (await team.ask(team.ines, team.general, KOFI)).cites(missed)


async def test_rate_limits_are_waited_out(bot, team):
    said = await team.post(team.kofi, team.general, "I support moving the wiki to Notion")
    team.limit_rate()
    await bot.start()
    assert team.rate_limited() == 2
    team.limit_rate()
    reply = await team.ask(team.ines, team.general, KOFI)
    assert team.rate_limited() == 3 and len(reply.messages) == 1 and reply.cites(said)


async def test_a_refused_reply_is_reported_to_the_asker_and_logged_without_text(bot, team, caplog):
    await bot.start()
    await discuss_wiki(team)
    team.refuse_posts(team.general)
    assert not (await team.ask(team.ines, team.general, KOFI)).messages
    assert "could not reply" in team.whispers_to(team.ines)
    assert "Could not reply" in caplog.text and "Notion" not in caplog.text
    assert "Notion" in await team.command(team.ines, "ask", question=KOFI)
