import math
from dataclasses import replace
from functools import partial

import pytest

from bot.chat.platform import Place
from bot.chat.posting import Reply, redact_stale_replies
from bot.chat.view import View
from memory.audience import Audience
from memory.query.answer import Line, Span
from memory.writing.loop import write_next
from tests.bot.slack.conftest import id_of
from tests.scripted import ScriptedWriter
from tests.standins.slack.wire import to_message_json


async def test_a_command_gets_one_private_answer(slack, bot, ana, bob, general):
    said = await slack.say(bob, general, "I prefer the blue kiln")
    views = bot.assistant.command

    async def twice(*arguments):
        yield View.of("first")
        async for view in views(*arguments):
            yield view

    bot.assistant.command = twice
    [reply] = await bot.replies(slack.command(ana, general, f"ask which kiln does {bob.mention} prefer?"))
    assert reply.to is ana and said.permalink in reply.content and "first" not in reply.content


async def test_a_press_on_a_public_reply_never_replaces_it(slack, bot, ana, general):
    private = slack.add_channel("studio", private=True, members=[ana], bot_member=False)
    await slack.invite_bot(private)
    await slack.say(ana, private, "The kiln code is tangerine")
    [public] = await bot.ask(ana, general, "what is the kiln code?")
    views = bot.assistant.press

    async def twice(*arguments):
        async for view in views(*arguments):
            yield view
            yield replace(view, title="Worded")

    bot.assistant.press = twice
    [reply] = await bot.replies(slack.press(ana, public, public.buttons[0]))
    assert reply.to is ana and "tangerine" in reply.content and "Worded" in reply.content
    assert not public.edits and "tangerine" not in public.content


async def test_a_button_that_asks_opens_a_form_whose_text_reaches_the_command(slack, bot, ana, general):
    await slack.say(ana, general, "I prefer the blue kiln")
    bot.memory.indexing.embed_batch()
    bot.memory.segments.close_ready(float("inf"))
    write_next(bot.memory, ScriptedWriter().on("blue kiln", "prefers the blue kiln"))
    [mine] = await bot.replies(slack.command(ana, general, "me"))
    correct = next(one for one in mine.buttons if one["text"]["text"].startswith("Correct"))
    await bot.replies(slack.press(ana, mine, correct))
    await bot.replies(slack.submit(slack.views[0], {"form": "prefers the red kiln"}))
    assert "prefers the red kiln" in bot.memory.db.column("SELECT content FROM records")
    assert mine.edits and not slack.refused


async def test_rights_are_read_anew_and_outsiders_are_never_admins(slack, bot, ana, general):
    oz, potter = slack.add_user("oz", outsider=True, admin=True), slack.add_user("pat", groups=["potters"])
    bot.engine.settings.rights.commands = {"status": ["potters"]}

    async def rights(user):
        return await bot.platform.rights(id_of(user), id_of(general))

    assert not (await rights(ana)).admin and not (await rights(oz)).admin
    ana.admin = True
    assert (await rights(ana)).admin
    assert (await rights(potter)).roles == {"potters", slack.groups["potters"]}


async def test_an_answer_over_the_size_limit_is_split(slack, bot, general):
    lines = [f"row {number} " + "&" * 200 for number in range(30)]
    slack.posts.clear()
    await Reply(bot.memory, bot.platform, Place(id_of(general)), Audience).show(View.of("\n".join(lines)))
    assert len(slack.posts) > 1 and not slack.refused
    assert all(f"row {number} " in slack.sent_text for number in range(30))


@pytest.mark.parametrize("edit_window", [math.inf, 0])
async def test_a_redaction_leaves_neither_the_words_nor_their_preview(slack, bot, ana, general, edit_window):
    said = await slack.say(ana, general, "The kiln code is tangerine")
    source = bot.memory.messages.get(bot.memory.operator_audience(), [id_of(said)])[id_of(said)]
    view = View.citing([Line((Span("tangerine", (id_of(said),)),))], [source])
    audience = partial(bot.memory.channel_audience, id_of(general))
    await Reply(bot.memory, bot.platform, Place(id_of(general)), audience).show(view)
    assert slack.posts[-1].extra["attachments"][0]["text"] == said.text
    slack.edit_window = edit_window
    await slack.delete(said)
    await redact_stale_replies(bot.memory, bot.assistant.platforms)
    assert "tangerine" not in str(list(map(to_message_json, general.messages.values())))
    assert not bot.memory.journal.stale_replies()


async def test_rate_limits_are_waited_out(slack, bot, ana, general):
    slack.rate_limit("chat.postMessage")
    slack.rate_limit("response_url")
    assert await bot.ask(ana, general, "anything?")
    assert await bot.replies(slack.command(ana, general, "help"))
    assert [call.error for call in slack.refused] == ["ratelimited"] * 2


async def test_a_refused_reply_is_reported_to_the_asker(slack, bot, ana, general):
    slack.fail("chat.postMessage", "restricted_action")
    assert not await bot.ask(ana, general, "anything?")
    assert any(one.to is ana and "restricted_action" in one.content for one in slack.ephemerals)
