"""Reconnecting and answering in a workspace too large to read again each time."""

import asyncio

import pytest

from bot.slack.catching_up import CALLS_A_REFRESH
from bot.slack.pacing import Shared
from bot.slack.platform import LONGEST_REFRESH
from memory.chat.capture import SECONDS_A_DAY
from tests.bot.slack.conftest import id_of
from tests.bot.slack.test_history import days_ago


@pytest.fixture
async def rooms(slack, ana, bob):
    """The first was last spoken in longest ago. Every third is private."""
    rooms = [slack.add_channel(f"room{at}", members=[ana, bob], private=at % 3 == 1) for at in range(24)]
    for at, room in enumerate(rooms):
        await slack.say(ana, room, f"old {at}", at=days_ago(30 - at))
    return rooms


def may_use(bot, viewer, channel):
    memory, is_channel = bot.memory, hasattr(viewer, "members")
    audience = (
        memory.channel_audience(id_of(viewer)) if is_channel else memory.private_audience([id_of(viewer)])
    )
    return id_of(channel) in audience.channels


async def test_a_refresh_costs_little_and_the_daily_reading_finds_the_rest(
    slack, stopped, ana, rooms, monkeypatch
):
    monkeypatch.setattr("bot.slack.platform.RETRY_SECONDS", 0.01)
    await stopped.start()
    with slack.offline():
        await slack.say(ana, rooms[-1], "in a busy room")
        await slack.say(ana, rooms[0], "in a quiet room")
    slack.calls.clear()
    await stopped.reconnect()
    assert len(slack.calls) <= CALLS_A_REFRESH and stopped.texts()[-1] == "in a busy room"
    assert len(stopped.texts()) == len(rooms) + 1
    slack.clock.advance(SECONDS_A_DAY + 1)
    await slack.until(lambda: "in a quiet room" in stopped.texts())
    assert not slack.refused


async def test_a_refresh_finds_every_channel_that_changed(slack, stopped, ana, rooms):
    await stopped.start()
    with slack.offline():
        await slack.make_private(rooms[0])
        await slack.leave(slack.bot, rooms[2])
        await slack.say(ana, slack.add_channel("new", members=[ana]), "hello")
    await stopped.reconnect()
    assert [may_use(stopped, rooms[-1], room) for room in rooms[:4]] == [False, False, False, True]
    assert stopped.texts()[-1] == "hello"


async def test_health_holds_while_a_socket_is_refreshed_but_not_for_ever(slack, bot):
    slack.fail("apps.connections.open", "service_unavailable", times=None)
    await slack.sockets.open[-1].send_json({"type": "disconnect", "reason": "refresh_requested"})
    await slack.drop_socket()
    await slack.until(lambda: len(slack.refused) > 1)
    assert await bot.platform.connected()
    slack.clock.advance(LONGEST_REFRESH)
    assert not await bot.platform.connected()


async def test_after_an_outage_new_messages_come_before_any_whole_history(slack, stopped, ana, rooms):
    await stopped.start()
    with slack.offline():
        await slack.say(ana, rooms[0], "missed")
        await slack.delete(next(iter(rooms[1].messages.values())))
    slack.calls.clear()
    await stopped.recover()
    bounded = ["oldest" in call.params for call in slack.calls_to("conversations.history")]
    assert bounded == [True] * len(rooms) + [False] * len(rooms)
    assert stopped.texts() == [*(f"old {at}" for at in range(len(rooms)) if at != 1), "missed"]
    assert not slack.refused


@pytest.mark.parametrize("members", [0, 25])
async def test_a_guest_made_in_a_gap_is_noticed_however_long_the_user_list(slack, stopped, ana, members):
    slack.page_size, crowd = 3, [slack.add_user(f"p{at}") for at in range(28)]
    here, source = slack.add_channel("here", members=[ana, *crowd[:members]]), slack.add_channel("source")
    await stopped.start()
    slack.clock.advance(60)
    with slack.offline():
        await slack.change_user(ana, guest=True)
    await stopped.reconnect()
    assert may_use(stopped, here, source)
    await stopped.platform.refresh([id_of(here), id_of(source)], id_of(here))
    assert not may_use(stopped, here, source)


async def test_a_reply_reads_only_the_members_that_bear_on_it(slack, stopped, ana, rooms):
    await stopped.start()
    slack.clock.advance(60)
    for viewer, read in ((rooms[0], rooms[:1]), (ana, rooms[1:8:3])):
        slack.calls.clear()
        await stopped.platform.refresh(list(map(id_of, rooms[:8])), id_of(viewer))
        asked = sorted(call.params["channel"] for call in slack.calls_to("conversations.members"))
        assert asked == [room.id for room in read]
        assert len(slack.calls) == len(read) + 2  # And one listing each of users and of channels.


@pytest.mark.parametrize("guest", [False, True])
async def test_a_run_of_private_replies_keeps_within_the_limits_and_misses_no_change(
    slack, stopped, ana, rooms, guest
):
    ana.guest = guest
    await stopped.start()
    for room in rooms:
        room.members.remove(ana)
        await stopped.platform.refresh(list(map(id_of, rooms)), id_of(ana))
        assert may_use(stopped, ana, room) is not (guest or room.private)
    assert any("user" in call.params for call in slack.calls_to("users.conversations"))
    assert not slack.refused


async def test_waiters_share_a_reading_but_never_one_that_began_before_they_asked():
    shared, readings = Shared(), []

    async def read():
        readings.append(number := len(readings))
        await asyncio.sleep(0)
        return number

    assert await asyncio.gather(*(shared.get("key", read) for _ in range(4))) == [0, 1, 1, 1]
