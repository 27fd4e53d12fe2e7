"""Asking in a channel, in a thread and by direct message."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from tests.bot.scenarios.chats import BUDGET, EVERYONE, KOFI, discuss_wiki, tell_budget


async def test_each_person_is_cited_and_the_silent_are_named(bot, team):
    await bot.start()
    chat = await discuss_wiki(team)
    reply = await team.ask(team.ines, team.general, EVERYONE)
    assert len(reply.messages) == 1
    assert reply.cites(chat.kofi) and reply.cites(chat.mara)
    assert "Ines" in reply.text.partition("Nothing found")[2]
    assert len(bot.stored()) == 3, "neither the question nor the reply is evidence"
    assert not [item for job in bot.writer.jobs for item in job.items if "each person" in item.message.text]


async def test_a_follow_up_in_the_thread_needs_no_mention(bot, team):
    await bot.start()
    chat = await discuss_wiki(team)
    await bot.digest()
    asked = await team.mention(team.ines, team.general, KOFI)
    await bot.settle()
    assert team.reply_to(asked).cites(chat.kofi)
    reply = team.reply_to(await team.say(team.ines, team.general, "and Mara?", thread=asked))
    assert reply.cites(chat.mara) and not reply.cites(chat.kofi)
    assert not team.reply_to(
        await team.say(team.ines, team.general, "and Mara?", thread=chat.decision)
    ).messages


async def test_a_statement_in_reply_to_the_bot_is_remembered_and_not_answered(bot, team):
    await bot.start()
    await discuss_wiki(team)
    asked = await team.mention(team.ines, team.general, KOFI)
    await bot.settle()
    changed = f"That is out of date, {team.mara.mention} won me over and I am against it now."
    for user, text in ((team.ines, "thanks!"), (team.kofi, changed)):
        assert not team.reply_to(await team.answer_back(user, asked, text)).messages
    both = await team.answer_back(team.mara, asked, "I still find it too slow. What does Ines think?")
    assert team.reply_to(both).messages
    assert team.reply_to(await team.answer_back(team.ines, asked, "what about Mara")).messages
    assert [text.removeprefix("@Sayso ") for text in bot.stored()[3:]] == [
        "thanks!",
        "That is out of date, @Mara won me over and I am against it now.",
        "I still find it too slow. What does Ines think?",
    ]


async def test_direct_questions_follow_up_and_are_never_stored(bot, team):
    await bot.start()
    chat, budget = await discuss_wiki(team), await tell_budget(team, team.leads)
    assert (await team.ask_directly(team.mara, BUDGET)).cites(budget)
    assert "48,213" not in await team.ask_directly(team.kofi, BUDGET)
    assert (await team.ask_directly(team.ines, KOFI)).cites(chat.kofi)
    assert (await team.ask_directly(team.ines, "and Mara?")).cites(chat.mara)
    await team.ask_directly(team.ines, "who keeps a quokka?")
    await bot.stop()
    assert not bot.on_disk("quokka")


async def test_two_people_of_one_name_get_a_question_back(bot, team):
    stone, reyes = team.person("Alex Stone"), team.person("Alex Reyes")
    await bot.start()
    first = await team.say(stone, team.general, "I support moving the wiki to Notion")
    second = await team.say(reyes, team.general, "I am against moving the wiki to Notion")
    reply = await team.ask(team.ines, team.general, KOFI.replace("Kofi", "Alex"))
    assert "Alex Stone" in reply and "Alex Reyes" in reply
    assert not reply.cites(first) and not reply.cites(second)
    reply = await team.ask(team.ines, team.general, KOFI.replace("Kofi", reyes.mention))
    assert reply.cites(second) and not reply.cites(first)
    assert "Which Alex" in await team.command(team.ines, "roster leave", person="Alex")


async def test_someone_who_left_keeps_their_last_view_marked(bot, team):
    await bot.start()
    chat = await discuss_wiki(team)
    await team.quit(team.kofi)
    reply = await team.ask(team.ines, team.general, KOFI)
    assert reply.cites(chat.kofi) and "has left" in reply


async def test_the_private_offer_does_not_depend_on_what_is_hidden(bot, team):
    await bot.start()
    assert (await team.ask(team.mara, team.general, BUDGET)).button("Answer privately")
    budget = await tell_budget(team, team.leads)
    assert not (await team.ask(team.kofi, team.general, BUDGET)).buttons
    reply = await team.ask(team.mara, team.general, BUDGET)
    assert "48,213" not in await team.press(team.kofi, reply, "Answer privately")
    assert "48,213" not in team.sent_text
    assert (await team.press(team.mara, reply, "Answer privately")).cites(budget)
    assert "48,213" not in reply
    assert (await team.ask(team.mara, team.leads, BUDGET)).cites(budget)


async def test_long_and_frequent_questions_are_refused(bot, team, monkeypatch):
    monkeypatch.setattr("bot.chat.questions.time", SimpleNamespace(monotonic=lambda: 0))  # All in a minute.
    await bot.start()
    assert "too long" in await team.command(team.kofi, "ask", question="why " * 501)
    for _ in range(5):
        assert "Sorry" not in await team.ask(team.kofi, team.general, BUDGET)
        assert "Sorry" not in await team.command(team.kofi, "ask", question=BUDGET)
    assert "a minute" in await team.ask(team.kofi, team.general, BUDGET)
    assert "Sorry" not in await team.ask(team.mara, team.general, BUDGET)


async def test_fifty_people_get_one_readable_reply(bot, team):
    crowd = [team.person(f"Member{number}") for number in range(47)]
    hall = team.channel("hall", [*crowd, team.ines, team.kofi, team.mara])
    # A second apart, or which of them share a millisecond would be left to chance.
    times = (datetime.now(UTC) - timedelta(seconds=ago) for ago in range(60, 0, -1))
    await team.post(team.ines, hall, "Should we move the wiki to Notion?", at=next(times))
    views = ("I am against moving the wiki to Notion", "I support moving the wiki to Notion")
    said = [
        await team.post(member, hall, views[number % 2], at=next(times))
        for number, member in enumerate(crowd[:30])
    ]
    bot.writer.on("I support", "supports moving the wiki to Notion")
    bot.writer.on("I am against", "is against moving the wiki to Notion")
    await bot.start()
    reply = await team.ask(team.kofi, hall, EVERYONE)
    assert len(reply.messages) == 1 and len(reply.text.splitlines()) < 25
    assert "For (" in reply and "Against (" in reply and "others" in reply
    assert sum(map(reply.cites, said)) > 12


async def test_a_long_answer_is_split_or_paged_and_nothing_is_dropped(bot, team, monkeypatch):
    await bot.start()
    chat = await discuss_wiki(team)
    platform = bot.assistant.platforms[team.name]
    monkeypatch.setattr(platform, "fits", lambda view: len(view.lines) <= 1)
    reply = await team.ask(team.ines, team.general, EVERYONE)
    assert len(reply.messages) >= 3 and reply.cites(chat.kofi) and reply.cites(chat.mara)
    pages = await team.pages(team.ines, await team.command(team.ines, "ask", question=EVERYONE))
    assert len(pages) >= 3
    assert all(team.link_to(one) in "".join(pages) for one in (chat.kofi, chat.mara))


async def test_quoting_a_mention_pings_nobody(bot, team):
    await bot.start()
    said = await team.say(
        team.kofi, team.general, f"@everyone {team.mara.mention} I support moving the wiki to Notion"
    )
    assert not team.reply_to(said).messages
    assert (await team.ask(team.ines, team.general, KOFI)).cites(said)
    assert not team.service.pings


async def test_a_newcomer_is_told_why_there_is_nothing_to_show(bot, team):
    await bot.start()
    assert "/sayso help" in await team.ask(team.kofi, team.general, "help")
    assert "records only" in await team.command(team.kofi, "me")
    assert "channel on" not in await team.ask(team.kofi, team.general, KOFI)
    await team.command(team.ines, "channel off")
    assert "channel on" in await team.ask(team.kofi, team.general, KOFI)
