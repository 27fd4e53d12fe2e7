"""Polls, their votes and reactions, live and from history."""

from datetime import UTC, datetime, timedelta

import pytest

from bot.discord.markup import without_skin_tone
from tests.bot.discord.conftest import id_of

QUESTION, DAYS = "Which day should we fire the kiln?", ["Saturday", "Sunday"]
MESSAGE = "GET /channels/{channel}/messages/{message}"
VOTERS = "GET /channels/{channel}/polls/{message}/answers/{answer}"


def given(team):
    return set(team.memory.db.rows("SELECT account, emoji FROM reactions"))


def ago(days):
    return datetime.now(UTC) - timedelta(days=days)


async def test_a_poll_is_stored_and_votes_come_and_go(team):
    discord, ines, kofi = team.discord, team.ines, team.kofi
    async with team.running():
        poll = discord.poll(ines, discord.add_thread(team.general, "firing"), QUESTION, DAYS)
        for user, day in ((ines, "Saturday"), (kofi, "Saturday"), (kofi, "Sunday")):
            discord.vote(user, poll, day)
        await team.settle()
        assert team.stored() == [f"{QUESTION}\nSaturday / Sunday"]
        assert given(team) == {(id_of(ines), "Saturday"), (id_of(kofi), "Sunday")}
        discord.unvote(ines, poll, "Saturday")
        await team.settle()
        assert given(team) == {(id_of(kofi), "Sunday")}
        discord.delete(poll)
        await team.settle()
        assert not given(team) and not team.stored()


async def test_votes_outlast_closing_and_the_clearing_of_reactions(team):
    discord, kofi = team.discord, team.kofi
    async with team.running():
        poll = discord.poll(team.ines, team.general, QUESTION, DAYS, content=kofi.mention, multiple=True)
        for day in DAYS:
            discord.vote(kofi, poll, day)
        discord.react(team.ines, poll)
        await team.settle()
        discord.clear_reactions(poll)
        await team.settle()
        votes = {(id_of(kofi), day) for day in DAYS}
        assert given(team) == votes
        # With a new name in its text and a new edit time, the closed poll is stored as an edit.
        discord.edit_member(team.guild, kofi, nick="Kofi M")
        poll.edited_at = ago(0)
        discord.close_poll(poll)
        await team.settle()
        assert team.stored() == [f"@Kofi M\n{QUESTION}\nSaturday / Sunday"]
        assert given(team) == votes


async def test_answers_that_read_alike_keep_their_votes_apart(team):
    poll = team.discord.poll(team.ines, team.general, "Which swatch?", ["This one", "This  one"])
    team.discord.vote(team.kofi, poll, "This  one")
    async with team.running():
        assert team.stored() == ["Which swatch?\nThis one (1) / This one (2)"]
        assert given(team) == {(id_of(team.kofi), "This one (2)")}


async def test_history_gives_every_voter_even_without_counts(team):
    discord = team.discord
    voters = [discord.add_member(team.guild, f"potter{number}") for number in range(105)]
    poll = discord.poll(team.ines, team.general, QUESTION, DAYS)
    poll.poll.counted = False
    for voter in voters:
        discord.vote(voter, poll, "Sunday")
    discord.close_poll(poll)
    discord.remove_member(team.guild, voters[0])
    async with team.running():
        assert len(team.stored()) == 1
        assert given(team) == {(id_of(voter), "Sunday") for voter in voters}


async def test_a_rescan_follows_an_old_open_poll_and_keeps_a_closed_one(team):
    discord, ines, kofi = team.discord, team.ines, team.kofi
    closed = discord.poll(ines, team.general, "Which glaze?", ["Tenmoku", "Celadon"], at=ago(40))
    still_open = discord.poll(ines, team.general, QUESTION, DAYS, at=ago(20), days=30)
    discord.vote(ines, closed, "Celadon")
    discord.vote(kofi, still_open, "Saturday")
    async with team.running():
        pass
    discord.vote(kofi, still_open, "Sunday")
    never_stored = discord.poll(ines, team.general, "Which clay?", ["Stoneware", "Porcelain"], at=ago(50))
    discord.vote(kofi, never_stored, "Porcelain")
    discord.calls.clear()
    async with team.running():
        assert given(team) == {(id_of(ines), "Celadon"), (id_of(kofi), "Sunday"), (id_of(kofi), "Porcelain")}
        assert str(closed.id) not in {call.params["message"] for call in discord.calls_to(VOTERS)}
        discord.vote(kofi, still_open, "Saturday")
        await team.settle()
        assert (id_of(kofi), "Saturday") in given(team) and (id_of(kofi), "Sunday") not in given(team)


async def test_a_withdrawn_vote_goes_even_if_the_poll_cannot_be_fetched(team):
    poll = team.discord.poll(team.ines, team.general, QUESTION, DAYS)
    for user in (team.ines, team.kofi):
        team.discord.vote(user, poll, "Sunday")
    async with team.running():
        team.discord.fail(MESSAGE, times=None)
        team.discord.unvote(team.kofi, poll, "Sunday")
        await team.settle()
        assert given(team) == {(id_of(team.ines), "Sunday")}


async def test_a_poll_where_the_bot_does_not_listen_is_never_fetched(team):
    elsewhere = team.discord.add_channel(team.guild, "elsewhere")
    poll = team.discord.poll(team.ines, elsewhere, QUESTION, DAYS)
    async with team.running():
        before = len(team.discord.calls)
        team.discord.vote(team.kofi, poll, "Sunday")
        team.discord.unvote(team.kofi, poll, "Sunday")
        await team.settle()
        assert not team.stored() and not team.discord.calls[before:]


async def test_skin_tones_count_as_one_emoji_and_history_has_super_reactions(team):
    discord, ines, kofi = team.discord, team.ines, team.kofi
    said = discord.say(ines, team.general, "Firing on Friday")
    discord.react(ines, said, "👍🏻")
    said.super_reactions["🔥"] = [kofi]
    async with team.running():
        discord.react(kofi, said, "👍🏿")
        await team.settle()
        assert given(team) == {(id_of(ines), "👍"), (id_of(kofi), "👍"), (id_of(kofi), "🔥")}
        discord.clear_reactions(said, "👍🏻")
        await team.settle()
        assert given(team) == {(id_of(kofi), "👍"), (id_of(kofi), "🔥")}
        discord.unreact(kofi, said, "👍🏿")
        await team.settle()
        assert given(team) == {(id_of(kofi), "🔥")}


@pytest.mark.parametrize(
    ("toned", "plain"), [("✌🏽", "✌️"), ("🙋🏿‍♀️", "🙋‍♀️"), ("⛹🏻‍♂️", "⛹️‍♂️"), ("❤️", "❤️"), ("🏽", "🏽")]
)
def test_an_emoji_without_its_tone_is_spelled_as_the_plain_one(toned, plain):
    assert without_skin_tone(toned) == plain


async def test_taking_back_one_skin_tone_leaves_the_other(team):
    async with team.running():
        said = team.discord.say(team.kofi, team.general, "Firing on Friday")
        for emoji in ("👍", "👍🏾"):
            team.discord.react(team.ines, said, emoji)
        for emoji, left in (("👍", {(id_of(team.ines), "👍")}), ("👍🏾", set())):
            team.discord.unreact(team.ines, said, emoji)
            await team.settle()
            assert given(team) == left


async def test_an_old_messages_reactions_are_read_again_only_if_their_counts_changed(team):
    changed, same = (team.discord.say(team.kofi, team.general, text, at=ago(30)) for text in ("One", "Two"))
    for user, said in ((team.ines, changed), (team.kofi, changed), (team.kofi, same)):
        team.discord.react(user, said)
    async with team.running():
        team.discord.calls.clear()
    team.discord.unreact(team.ines, changed)
    async with team.running():
        assert given(team) == {(id_of(team.kofi), "👍")}
        assert [call.params["message"] for call in team.discord.calls if "emoji" in call.params] == [
            str(changed.id)
        ]
