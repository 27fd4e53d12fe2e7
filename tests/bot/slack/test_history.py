from datetime import UTC, datetime, timedelta

import pytest

from tests.bot.slack.conftest import id_of


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


async def test_history_and_threads_are_read_without_answering_old_mentions(slack, stopped, ana, bob, general):
    slack.page_size = 2
    said = [await slack.say(ana, general, f"top {number}") for number in range(5)]
    for number in range(3):
        await slack.say(bob, general, f"reply {number}", thread=said[1])
    await slack.say(bob, general, "broadcast", thread=said[1], subtype="thread_broadcast")
    await slack.react(bob, said[0], "tada")
    stale = await slack.say(bob, general, f"{slack.bot.mention} anyone?")
    slack.rate_limit("conversations.history", after=1)
    await stopped.start()
    expected = [*(one.text for one in said), "reply 0", "reply 1", "reply 2", "broadcast"]
    assert stopped.texts() == expected and stopped.reactions() == [(id_of(bob), "🎉")]
    assert not slack.replies_to(stale)
    await stopped.reconnect()
    assert stopped.texts() == expected


async def test_everyone_who_reacted_is_read_when_history_names_only_some(slack, stopped, ana, general):
    said, crowd = await slack.say(ana, general, "Lunch?"), [slack.add_user(f"p{at}") for at in range(60)]
    for at, user in enumerate(crowd):
        await slack.react(user, said, "+1" if at else "+1::skin-tone-4")
    await stopped.start()
    assert set(stopped.reactions()) == {(id_of(user), "👍") for user in crowd}


async def test_what_changed_during_an_outage_is_picked_up(slack, bot, ana, bob, general):
    slack.page_size = 2
    names = ("oldest", "edited", "stone", "emptied", "vanished", "newest")
    top = {name: await slack.say(ana, general, name) for name in names}
    under = {name: await slack.say(bob, general, f"under {name}", thread=top[name]) for name in names[1:5]}
    with slack.offline():
        await slack.edit(top["edited"], "new words")
        await slack.edit(under["edited"], "new reply")
        for message in (under["emptied"], under["vanished"], top["vanished"]):
            await slack.delete(message)
        for name in ("oldest", "stone", "newest"):
            await slack.delete(top[name])
    await bot.reconnect()
    assert bot.texts() == ["new words", "emptied", "new reply", "under stone"]


async def test_an_old_thread_is_revisited_for_a_new_reply_and_a_quiet_one_is_not(
    slack, stopped, ana, general
):
    woken, quiet = [await slack.say(ana, general, name, at=days_ago(60)) for name in ("woken", "quiet")]
    for parent in (woken, quiet):
        await slack.say(ana, general, "old reply", thread=parent, at=days_ago(59))
    await stopped.start()
    with slack.offline():
        await slack.say(ana, general, "late reply", thread=woken)
    slack.calls.clear()
    await stopped.reconnect()
    assert stopped.texts()[2:] == ["old reply", "old reply", "late reply"]
    assert [call.params["ts"] for call in slack.calls_to("conversations.replies")] == [woken.ts]


async def test_an_interrupted_scan_resumes_where_it_stopped(slack, stopped, ana, general):
    slack.page_size = 2
    said = [await slack.say(ana, general, str(number)) for number in range(7)]
    slack.fail("conversations.history", "internal_error", after=2)
    await stopped.start()
    assert "0" not in stopped.texts() and stopped.memory.channels.scan_progress(id_of(general))[0] is None
    await stopped.stop()
    slack.calls.clear()
    await stopped.start()
    assert slack.calls_to("conversations.history")[0].params["latest"] in [one.ts for one in said]
    assert stopped.texts() == list("0123456")


@pytest.mark.parametrize("error", ["not_allowed_token_type", "thread_not_found"])
async def test_refused_replies_erase_nothing(slack, bot, ana, general, error):
    parent = await slack.say(ana, general, "parent")
    await slack.say(ana, general, "reply", thread=parent)
    with slack.offline():
        await slack.say(ana, general, "missed")
    slack.fail("conversations.replies", error, times=None)
    await bot.reconnect()
    assert bot.texts() == ["parent", "reply", "missed"]


@pytest.mark.parametrize(("age", "admitted"), [(30, True), (100, False)])
@pytest.mark.parametrize("others", [True, False])
async def test_messages_that_slack_hides_are_kept(slack, bot, ana, general, age, admitted, others):
    parent = await slack.say(ana, general, "old", at=days_ago(age))
    await slack.say(ana, general, "reply", thread=parent)
    slack.hidden_before = days_ago(age - 5 if others else -1).timestamp()
    slack.admits_hiding = admitted or not others
    await bot.reconnect()
    assert bot.texts() == ["old", "reply"]
