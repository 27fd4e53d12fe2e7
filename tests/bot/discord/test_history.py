"""Backfill, and catching up after downtime."""

from contextlib import aclosing

import pytest

from bot.chat.platform import PlatformError
from tests.bot.discord.conftest import id_of

HISTORY = "GET /channels/{channel}/messages"


async def test_history_includes_archived_threads_forums_and_reactions_and_answers_nothing(team):
    discord, forum = team.discord, team.add_channel("ideas", forum=True)
    stale = discord.say(team.ines, team.general, f"{discord.bot.mention} old question?")
    public = discord.add_thread(team.general, "public")
    private = discord.add_thread(team.general, "private", private=True, members=[team.ines, discord.bot])
    discord.react(team.kofi, discord.say(team.ines, public, "In public"))
    discord.say(team.ines, private, "In private")
    post = discord.add_post(team.kofi, forum, "Shelves", "In a post")
    for thread in (public, private, post.channel):
        discord.archive(thread)
    discord.remove_member(team.guild, team.ines)
    async with team.running():
        assert team.stored() == ["old question?", "In public", "In private", "Shelves\nIn a post"]
        assert team.stored("channel")[1:] == [id_of(team.general), id_of(private), id_of(forum)]
        assert team.memory.db.rows("SELECT account, emoji FROM reactions") == [(id_of(team.kofi), "👍")]
        assert not team.replies_to(stale) and private.archived
        assert team.memory.roster.account(id_of(team.ines)).left


async def test_a_new_session_picks_up_all_that_was_missed(team):
    discord, doomed = team.discord, team.add_channel("doomed")
    thread = discord.add_thread(team.general, "clay")
    edited, deleted = (discord.say(team.kofi, team.general, text) for text in ("Monday", "Oops"))
    for place in (thread, doomed):
        discord.say(team.kofi, place, f"In {place.name}")

    def meanwhile():
        discord.edit(edited, "Friday")
        discord.delete(deleted)
        discord.delete_channel(thread)
        discord.delete_channel(doomed)
        discord.say(team.kofi, team.general, "Missed")
        discord.remove_member(team.guild, team.ines)

    async with team.running():
        assert len(team.stored()) == 4
        await discord.reidentify(meanwhile)
        await discord.until(team.platform.ready.is_set)
        await team.settle()
        assert team.stored() == ["Friday", "Missed"]
        assert team.memory.roster.account(id_of(team.ines)).left
        await discord.resume(lambda: discord.say(team.kofi, team.general, "Replayed"))
        await team.settle()
        assert team.stored()[-1] == "Replayed"
        assert len(discord.calls_to("PUT /applications/{app}/commands")) == 1


async def test_a_failed_scan_resumes_where_it_stopped(team):
    thread = team.discord.add_thread(team.general, "clay")
    said = [
        team.discord.say(team.kofi, place, f"note {n}")
        for place in (team.general, thread)
        for n in range(110)
    ]
    team.discord.fail(HISTORY, 503, 0, after=1, channel=thread)
    async with team.running():
        assert (
            len(team.stored()) == 210 and team.memory.channels.scan_progress(id_of(team.general))[0] is None
        )
        calls = len(team.discord.calls_to(HISTORY))
        team.discord.rate_limit(HISTORY)
        team.assistant.catch_up(*team.assistant.backfill.failed)
        await team.settle()
        assert team.discord.calls_to(HISTORY)[calls].query["before"] == str(said[120].id)
        assert team.stored("id") == [id_of(one) for one in said]
        assert team.memory.channels.scan_progress(id_of(team.general))[0]


async def test_history_that_cannot_be_read_erases_nothing(team):
    thread = team.discord.add_thread(team.general, "clay")
    for place in (team.general, thread):
        team.discord.say(team.kofi, place, f"In {place.name}")
    async with team.running():
        async with aclosing(team.platform.history(id_of(team.general), {}, None)) as pages:
            await anext(pages)
            team.discord.fail(HISTORY, 403, 50001, channel=thread)
            with pytest.raises(PlatformError):
                await anext(pages)
        with team.discord.offline():
            team.discord.set_overwrite(team.general, team.discord.bot, read_message_history=False)
        team.assistant.catch_up(id_of(team.general))
        await team.settle()
        assert team.stored() == ["In general", "In clay"]


async def test_losing_the_permission_during_a_scan_covers_nothing_more(team):
    for number in range(101):
        team.discord.say(team.kofi, team.general, f"note {number}")
    async with team.running(), aclosing(team.platform.history(id_of(team.general), {}, None)) as pages:
        assert not (await anext(pages)).covers(team.stored("id")[0], None)
        with team.discord.offline():
            team.discord.set_overwrite(team.general, team.discord.bot, read_message_history=False)
        with pytest.raises(PlatformError, match="Read Message History"):
            await anext(pages)
