import pytest

from memory.audience import Access
from tests.bot.slack.conftest import id_of

SECRET = "The kiln code is tangerine"


@pytest.fixture
async def studio(slack, bot, ana):
    channel = slack.add_channel("studio", members=[ana], bot_member=False)
    await slack.invite_bot(channel)
    await slack.say(ana, channel, SECRET)
    await bot.assistant.idle()
    return channel


async def test_a_public_channel_is_quoted_in_another_for_few_calls(slack, bot, bob, general, studio):
    slack.calls.clear()
    [reply] = await bot.ask(bob, general, "what is the kiln code?")
    assert "tangerine" in reply.content
    assert len([call for call in slack.calls if not call.method.startswith("chat.")]) <= 6


async def test_many_channels_are_refreshed_from_one_listing(slack, stopped, ana):
    channels = [slack.add_channel(f"room{number}", members=[ana]) for number in range(5)]
    await stopped.start()
    channels[0].private = True
    await stopped.platform.refresh([id_of(channel) for channel in channels])
    assert [stopped.channel(channel).open_to_all for channel in channels] == [False, *[True] * 4]
    assert not slack.calls_to("conversations.info")


CHANGES = {
    "source turns private": lambda slack, here, source, user: slack.make_private(source),
    "bot leaves the source": lambda slack, here, source, user: slack.leave(slack.bot, source),
    "source is deleted": lambda slack, here, source, user: slack.delete_channel(source),
    "shared": lambda slack, here, source, user: slack.share(here),
    "guest joins": lambda slack, here, source, user: slack.join(slack.add_user("gil", guest=True), here),
    "outsider joins": lambda slack, here, source, user: slack.join(slack.add_user("oz", outsider=True), here),
    "member turns guest": lambda slack, here, source, user: slack.change_user(user, guest=True),
}


@pytest.mark.parametrize("change", CHANGES)
async def test_an_event_narrows_the_audience(slack, bot, ana, general, studio, change):
    assert id_of(studio) in bot.memory.channel_audience(id_of(general)).channels
    await CHANGES[change](slack, general, studio, ana)
    assert id_of(studio) not in bot.memory.channel_audience(id_of(general)).channels


@pytest.mark.parametrize("change", CHANGES)
async def test_a_missed_event_leaks_nothing(slack, bot, ana, bob, general, studio, change):
    with slack.offline():
        await CHANGES[change](slack, general, studio, ana)
    assert await bot.ask(bob, general, "what is the kiln code?")
    assert "tangerine" not in slack.sent_text


@pytest.mark.parametrize("method", ["conversations.info", "conversations.members", "users.list"])
async def test_unknown_readers_seal_a_channel_until_they_are_known(slack, bot, bob, general, studio, method):
    slack.fail(method, "internal_error", times=None)
    assert await bot.ask(bob, general, "what is the kiln code?")
    await slack.say(bob, general, "still stored")
    assert "tangerine" not in slack.sent_text and "still stored" in bot.texts()
    slack.faults.clear()
    await bot.reconnect()
    assert bot.channel(studio).access is Access.PUBLIC


async def test_joins_leaves_and_renames_are_followed(slack, bot, ana, bob, studio):
    await slack.join(bob, studio)
    await slack.leave(ana, studio)
    await slack.rename_channel(studio, "workshop")
    assert (bot.channel(studio).name, bot.channel(studio).readers) == ("workshop", {id_of(bob)})


async def test_a_deleted_channel_is_erased_and_one_that_the_bot_left_is_kept(
    slack, bot, ana, general, studio
):
    await slack.say(ana, general, "kept")
    await slack.leave(slack.bot, general)
    await slack.delete_channel(studio)
    assert bot.texts() == ["kept"] and not bot.assistant.listens(id_of(general))


async def test_a_new_channel_id_takes_the_messages_along(slack, bot, studio):
    old, [said] = id_of(studio), [one for one in studio.messages.values() if one.text == SECRET]
    seq = bot.column("seq", said)
    await slack.change_channel_id(studio)
    await bot.assistant.idle()
    assert bot.column("seq", said) == seq and bot.memory.channels.get(old) is None
    await slack.delete(said)
    assert bot.texts() == []


async def test_an_invitation_brings_one_notice_and_the_history_even_if_it_was_missed(slack, bot, ana):
    for name in ("invited", "missed"):
        channel = slack.add_channel(name, members=[ana], bot_member=False)
        await slack.say(ana, channel, f"before {name}")
        if name == "invited":
            await slack.invite_bot(channel)
        channel.members.add(slack.bot)
        await slack.say(ana, channel, f"after {name}")
        await bot.assistant.idle()
        assert bot.texts()[-2:] == [f"before {name}", f"after {name}"]
        assert len([post for post in slack.posts if post.channel is channel]) == 1


async def test_a_channel_unreadable_at_the_first_start_still_commits_its_messages(
    slack, stopped, ana, general
):
    slack.fail("conversations.members", "internal_error", times=None)
    await stopped.start()
    assert await slack.say(ana, general, SECRET)
    assert stopped.texts() == [SECRET]
    assert not stopped.memory.private_audience([id_of(ana)]).channels


@pytest.mark.parametrize("where", ["group DM", "channel"])
async def test_a_refusal_that_will_last_is_not_retried_every_round(
    slack, stopped, ana, general, monkeypatch, where
):
    monkeypatch.setattr("bot.slack.platform.RETRY_SECONDS", 0.001)
    await stopped.start()
    if where == "channel":
        slack.fail("conversations.info", "missing_scope", times=None)
        await slack.rename_channel(general, "hall")
    else:
        await slack.say(ana, slack.add_group_dm([ana]), f"{slack.bot.mention} help")
    await stopped.assistant.idle()
    assert {call.error for call in slack.refused} == {"missing_scope"}
    # A failure that passes is retried, which shows that there have been rounds of retries since.
    other = slack.add_channel("other", members=[ana], bot_member=False)
    slack.faults.clear()
    slack.calls.clear()
    slack.fail("conversations.members", "internal_error", times=3)
    await slack.invite_bot(other)
    await slack.until(lambda: stopped.channel(other).open_to_all)
    assert {call.params["channel"] for call in slack.calls_to("conversations.info")} == {other.id}
    assert stopped.texts() == []
