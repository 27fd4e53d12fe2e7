"""Follow-ups, questions in a thread, and being told to remember."""

from functools import partial

import pytest

from bot.chat.answering import Answering
from memory.query.kinds import Asks
from tests.bot.scenarios.chats import EVERYONE, KOFI, discuss_wiki


async def test_the_bots_thread_is_a_conversation_and_another_is_its_own_subject(bot, team):
    await bot.start()
    chat = await discuss_wiki(team)
    await bot.digest()
    asked = await team.mention(team.ines, team.general, KOFI)
    await bot.settle()

    async def reply_to(text):
        return team.reply_to(await team.say(team.ines, team.general, text, thread=asked))

    assert (await reply_to("why?")).cites(chat.kofi)
    assert (await reply_to("who disagrees with him?")).cites(chat.mara)
    assert not (await reply_to("do you still think so, Kofi?")).messages

    opener = await team.say(team.ines, team.general, "Should we paint the hall green?")
    view = await team.say(team.mara, team.general, "I'm against it, green is too dark", thread=opener)
    reply = await team.ask(team.kofi, team.general, "where does everyone stand?", thread=opener)
    assert reply.cites(view) and not reply.cites(chat.mara)


async def test_what_is_remembered_follows_its_message(bot, team):
    await bot.start()
    told = await team.mention(team.mara, team.general, "remember that the spare key is in the red drawer")
    await bot.settle()
    assert "Noted" in team.reply_to(told)
    question = "where is the spare key?"
    assert (await team.ask(team.kofi, team.general, question)).cites(told)
    assert not bot.writer.jobs
    await team.edit(told, f"{team.service.bot.mention} remember that the spare key is in the blue drawer")
    await bot.settle()
    assert "blue drawer" in await team.ask(team.kofi, team.general, question)
    await team.delete(told)
    await bot.settle()
    assert "drawer" not in await team.ask(team.kofi, team.general, question)

    assert "only in private" in await team.ask_directly(team.mara, "remember that my locker is number 4,417")
    assert "4,417" in await team.ask_directly(team.mara, "which number is my locker?")
    assert "4,417" not in await team.ask_directly(team.kofi, "which number is Mara's locker?")
    assert "4,417" not in await team.ask(team.mara, team.general, "which number is my locker?")


@pytest.mark.parametrize("team", ["slack"], indirect=True)
async def test_a_report_that_is_kept_for_its_pages_is_made_again_after_an_erasure(bot, team):
    noor = team.person("Noor")
    await bot.start()
    await discuss_wiki(team)
    await team.say(noor, team.general, "good morning")
    await bot.digest()
    assistant, account = bot.assistant, team.id_of(team.kofi)
    audience = partial(assistant.memory.private_audience, [account])
    kept = Answering(assistant.engine, assistant.threads, assistant.refresh, audience, account, EVERYONE)
    kept.kind = Asks.SILENT
    assert "Noor" in repr((await kept.current()).lines)
    await team.confirm(noor, "optout")
    assert "Noor" not in repr((await kept.current()).lines)
