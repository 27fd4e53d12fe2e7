"""Taking down a reply where Discord stands in the way."""

from dataclasses import replace
from functools import partial

import pytest

from bot.chat.platform import Place
from bot.chat.posting import Reply, redact_stale_replies
from bot.chat.view import Button, View
from memory.query.answer import Line, Span
from tests.bot.discord.conftest import id_of

EDIT = "PATCH /channels/{channel}/messages/{message}"


async def post_citing(team, said, place):
    await team.settle()
    posted = team.discord.say(team.discord.bot, place, embeds=[{"description": said.content}])
    team.memory.journal.note_reply(f"{id_of(place.parent or place)}:{place.id}:{posted.id}", [id_of(said)])
    return posted


async def redact(team):
    await team.settle()
    await redact_stale_replies(team.memory, team.assistant.platforms)


@pytest.mark.parametrize(("archived", "locked"), [(True, False), (False, True), (True, True)])
async def test_in_an_archived_or_locked_thread_it_is_deleted(team, archived, locked):
    thread = team.discord.add_thread(team.general, "kiln")
    async with team.running():
        said = team.discord.say(team.kofi, team.general, "The firing is on Thursday")
        in_channel, in_thread = [await post_citing(team, said, place) for place in (team.general, thread)]
        team.discord.archive(thread, archived, locked=locked)
        team.discord.delete(said)
        await redact(team)
        assert "Thursday" not in in_channel.text and in_thread.deleted


async def test_one_that_is_out_of_reach_goes_once_the_bot_is_let_back_in(team):
    discord, yard = team.discord, team.add_channel("yard")
    async with team.running():
        said = discord.say(team.kofi, team.general, "The firing is on Thursday")
        posted, removed = [await post_citing(team, said, place) for place in (yard, team.general)]
        discord.set_overwrite(yard, discord.bot, view_channel=False)
        discord.delete(removed)
        discord.delete(said)
        for _ in range(3):
            await redact(team)
        assert len(discord.calls_to(EDIT)) == 2 and len(team.memory.journal.postponed_replies()) == 1
        discord.set_overwrite(yard, discord.bot)
        await redact(team)
        assert "withdrawn" in posted.text and not team.memory.db.rows("SELECT * FROM replies")


async def test_an_outage_or_a_newcomer_withdraws_nothing(team):
    discord, yard = team.discord, team.add_channel("yard")
    async with team.running():
        posted = await post_citing(team, discord.say(team.kofi, yard, "The gate is green"), team.general)
        discord.add_member(team.guild, "Mara")
        await redact(team)
        discord.remove_bot(team.guild)
        await redact(team)
        discord.add_bot(team.guild)
        await discord.until(lambda: team.readable_by(team.ines))
        await redact(team)
        assert posted.text == "The gate is green" and not team.memory.db.value("SELECT stale FROM replies")


async def test_a_reply_with_buttons_beside_its_rows_is_withdrawn_in_place(team):
    async with team.running():
        said = team.discord.say(team.kofi, team.general, "@everyone I will fire the kiln on Thursday")
        await team.settle()
        audience = partial(team.memory.channel_audience, id_of(team.general))
        sources = team.memory.messages.get(audience(), [id_of(said)]).values()
        view = View.citing([Line((Span(said.content, (id_of(said),)),))], sources)
        reply = Reply(team.memory, team.platform, Place(id_of(team.general)), audience)
        await reply.show(replace(view, line_buttons={0: (Button("Done", "done"),)}))
        posted = team.discord.sent[-1]
        [row] = posted.components[0]["components"]
        assert row["accessory"]["label"] == "Done" and "Thursday" in row["components"][0]["content"]
        team.discord.delete(said)
        await redact(team)
        assert "withdrawn" in posted.text and "Thursday" not in posted.text
        assert not (posted.deleted or posted.buttons or team.discord.pings)
