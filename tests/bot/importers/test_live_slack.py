"""An export of the stand-in's workspace, against what the real adapter stores from it."""

import pytest

from memory.chat.capture import Outcome
from memory.store import Memory
from tests.bot.importers.exports import everything, run, save_zip
from tests.bot.slack.conftest import secrets, settings, slack, stopped  # noqa: F401
from tests.standins.slack.wire import to_message_json, to_user_json


@pytest.fixture
async def export(slack):  # noqa: F811
    ines, kofi, gus = slack.add_user("ines"), slack.add_user("kofi"), slack.add_user("gus", guest=True)
    kilns = slack.add_channel("kilns", members=[ines, kofi, gus])
    pay = slack.add_channel("pay", members=[ines], private=True)
    top = await slack.say(ines, kilns, f"{kofi.mention} clay &amp; <https://a.example|glaze>, <#{pay.id}|>")
    await slack.react(kofi, top, "+1::skin-tone-3")
    await slack.edit(await slack.say(kofi, kilns, "Monday", thread=top), "Friday")
    await slack.say(gus, kilns, "Me too", thread=top, subtype="thread_broadcast")
    asked = await slack.say(ines, pay, f"{slack.bot.mention} who fires in <#{kilns.id}>?")
    await slack.say(slack.bot, pay, "Nothing found.", thread=asked)
    await slack.say(ines, pay, "And on Friday?", thread=asked)
    files = {"users.json": list(map(to_user_json, slack.users.values()))}
    for name, one in (("channels.json", kilns), ("groups.json", pay)):
        files[name] = [{"id": one.id, "name": one.name, "members": [user.id for user in one.members]}]
        files[f"{one.name}/2026-03-02.json"] = list(map(to_message_json, one.messages.values()))
    return save_zip(files)


async def test_either_order_stores_what_the_live_bot_alone_does(export, stopped, embedder, tmp_path):  # noqa: F811
    with Memory(tmp_path / "import first", embedder) as first:
        run(first, export)
        imported = everything(first)
        await stopped.start()
        live = everything(stopped.memory)
        assert len(live["messages"]) == 5 and live["reactions"]
        assert imported | {"links": live["links"]} == live
        assert run(stopped.memory, export)[Outcome.DUPLICATE] == 5
        assert everything(stopped.memory) == live

        await stopped.stop()
        stopped.engine.memory, own = first, stopped.memory
        await stopped.start()
        await stopped.stop()
        stopped.engine.memory = own
        assert everything(first) == live


async def test_a_renamed_bot_is_recognised_once_it_has_run(slack, stopped):  # noqa: F811
    await stopped.start()
    slack.bot.name = slack.bot.real_name = slack.bot.display_name = "Archivist"
    ines = slack.add_user("ines")
    old = slack.add_channel("old", members=[ines], bot_member=False)
    asked = await slack.say(ines, old, f"{slack.bot.mention} is the kiln free?")
    files = {
        "users.json": list(map(to_user_json, slack.users.values())),
        "channels.json": [{"id": old.id, "name": "old"}],
        "old/2026-03-02.json": [to_message_json(asked)],
    }
    run(stopped.memory, save_zip(files))
    assert (stopped.column("purpose", asked), stopped.column("url", asked)) == ("question", asked.permalink)
