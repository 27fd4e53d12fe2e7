import pytest

from tests.bot.slack.conftest import id_of


@pytest.fixture
async def studio(slack, stopped, ana, general):
    channel = slack.add_channel("studio", members=[ana])
    await slack.say(ana, channel, "The kiln code is tangerine")
    return channel


async def may_read(bot, user, channel):
    await bot.platform.refresh([id_of(channel)], id_of(user))
    return id_of(channel) in bot.memory.private_audience([id_of(user)]).channels


@pytest.mark.parametrize("bot_leaves_first", [False, True])
@pytest.mark.parametrize("private", [False, True])
async def test_an_archived_channel_keeps_its_audience(
    slack, stopped, ana, bob, studio, private, bot_leaves_first
):
    studio.private = private
    await stopped.start()
    await slack.archive(studio, bot_leaves_first=bot_leaves_first)
    for _ in ("now", "after a restart"):
        assert id_of(studio) in stopped.memory.private_audience([id_of(ana)]).channels
        assert [await may_read(stopped, user, studio) for user in (ana, bob)] == [True, not private]
        assert not stopped.assistant.listens(id_of(studio))
        await stopped.stop()
        await stopped.start()
    await slack.change_user(ana, guest=True)
    assert await may_read(stopped, ana, studio) is not private


@pytest.mark.parametrize("later", ["made private", "deleted", "unarchived"])
async def test_a_public_archive_is_kept_only_while_it_is_one(slack, stopped, bob, studio, later):
    await stopped.start()
    with slack.offline():
        await slack.archive(studio)
    await stopped.reconnect()
    assert await may_read(stopped, bob, studio)
    with slack.offline():
        studio.private, studio.archived = later == "made private", later != "unarchived"
        if later == "deleted":
            await slack.delete_channel(studio)
    assert not await may_read(stopped, bob, studio)


async def test_archiving_does_not_undo_the_bots_removal(slack, stopped, bob, studio):
    await stopped.start()
    await slack.leave(slack.bot, studio)
    await slack.archive(studio)
    assert not await may_read(stopped, bob, studio)
