"""Discord's permissions as audiences."""

import random

import pytest

from memory.audience import EVERYONE, Access, in_public
from tests.bot.discord.conftest import id_of


@pytest.mark.parametrize("seed", range(4))
async def test_no_audience_is_wider_than_discord_allows(team, seed):
    """The stand-in works permissions out itself, without the SDK."""
    discord, guild, chance = team.discord, team.guild, random.Random(seed)
    roles = [discord.add_role(guild, f"role{n}") for n in range(4)]
    people = [
        discord.add_member(guild, f"person{n}", roles=chance.sample(roles, chance.randrange(4)), admin=n == 0)
        for n in range(20)
    ]
    channels = [team.general, *(team.add_channel(f"room{n}", voice=n % 3 == 0) for n in range(12))]
    async with team.running():
        for channel in channels[1:]:
            discord.set_overwrite(
                channel, discord.bot, view_channel=True, read_message_history=True, connect=True
            )
            for target in chance.sample([guild.everyone, *roles, *people[:3]], 3):
                permission = chance.choice(["view_channel"] * 3 + ["read_message_history", "connect"])
                discord.set_overwrite(channel, target, **{permission: chance.random() < 0.4})
        discord.edit_member(guild, people[5], roles=roles[:2])
        discord.delete_role(roles[3])
        await team.settle()
        for person in people:
            allowed = {id_of(one) for one in channels if discord.can(person, one, "read_message_history")}
            assert team.readable_by(person) == allowed
            for here in (one for one in channels if discord.can(person, one)):
                assert team.usable_in(here) <= allowed | {id_of(here)}
        assert any(len(team.usable_in(one)) > 1 for one in channels)


async def test_a_role_counts_even_while_nobody_holds_it(team):
    staff, guests = (team.discord.add_role(team.guild, name) for name in ("Staff", "Guests"))
    office = team.add_channel("office", only=[staff, team.discord.bot])
    porch = team.add_channel("porch", only=[staff, guests, team.discord.bot])
    async with team.running():
        assert team.usable_in(office) == {id_of(office), id_of(porch), id_of(team.general)}
        assert team.usable_in(porch) == {id_of(porch), id_of(team.general)}
        assert EVERYONE in team.channel(team.general).readers
        team.discord.set_overwrite(team.general, guests, view_channel=False)
        await team.settle()
        assert team.usable_in(porch) == {id_of(porch)} and not team.channel(team.general).open_to_all


async def test_someone_who_sees_no_history_reads_nothing_and_is_shown_nothing_else(team):
    lobby = team.add_channel("lobby")
    for channel in (lobby, team.general):
        team.discord.set_overwrite(channel, team.kofi, read_message_history=False)
    async with team.running():
        assert not team.readable_by(team.kofi) and team.usable_in(lobby) == {id_of(lobby)}


async def test_a_private_thread_is_read_by_its_members_who_can_view_the_parent(team):
    discord = team.discord
    async with team.running():
        thread = discord.add_thread(team.general, "gift", private=True, members=[team.ines, discord.bot])
        discord.say(team.ines, thread, "The gift is a banding wheel")
        (reply,) = await team.ask(team.ines, team.general, "what is the gift?")
        stored = team.channel(thread)
        assert (stored.access, stored.parent) == (Access.PRIVATE, id_of(team.general))
        assert stored.readers == {id_of(team.ines)} and "banding" not in reply.text
        assert "banding" in (await team.ask(team.ines, thread, "what is the gift?"))[0].text
        discord.join_thread(thread, team.kofi)
        await team.settle()
        assert team.channel(thread).readers == {id_of(team.ines), id_of(team.kofi)}
        discord.leave_thread(thread, team.ines)
        await team.settle()
        assert team.channel(thread).readers == {id_of(team.kofi)}
        discord.archive(thread)
        discord.set_overwrite(team.general, team.kofi, view_channel=False)
        await team.settle()
        assert not team.channel(thread).readers


async def test_a_channel_is_sealed_while_the_bot_cannot_see_it(team):
    async with team.running():
        team.discord.set_overwrite(team.general, team.discord.bot, view_channel=False)
        team.discord.say(team.kofi, team.general, "Said meanwhile")
        await team.settle()
        assert not team.readable_by(team.ines)
        team.discord.set_overwrite(team.general, team.discord.bot)
        await team.settle()
        assert team.readable_by(team.ines) and team.stored() == ["Said meanwhile"]


async def test_a_lost_event_does_not_widen_a_reply_or_keep_an_admin(team):
    office = team.add_channel("office")
    boss = team.discord.add_member(team.guild, "Boss", admin=True)
    team.discord.say(team.kofi, office, "The gift is a banding wheel")
    async with team.running():
        with team.discord.offline():
            team.discord.set_overwrite(office, team.ines, view_channel=False)
            team.discord.edit_member(team.guild, boss, roles=[])
        assert await team.ask(team.kofi, team.general, "what is the gift?")
        assert not any("banding" in text for text in team.discord.texts)
        assert "Only an admin" in (await team.command(boss, team.general, "roster list")).text


async def test_a_private_thread_quotes_no_history_that_a_member_is_denied(team):
    discord = team.discord
    discord.set_overwrite(team.general, team.kofi, read_message_history=False)
    thread = discord.add_thread(team.general, "gift", private=True, members=[team.ines, discord.bot])
    async with team.running():
        assert team.usable_in(thread) == {id_of(thread), id_of(team.general)}
        discord.join_thread(thread, team.kofi)
        await team.settle()
        assert team.usable_in(thread) == {id_of(thread)}


async def test_a_voice_channels_text_is_read_only_by_those_who_may_connect(team):
    discord, locked, barred = team.discord, *(team.add_channel(name, voice=True) for name in ("a", "b"))
    discord.set_overwrite(locked, team.guild.everyone, connect=False)
    for member in (team.kofi, discord.bot):
        discord.set_overwrite(locked, member, connect=True)
    discord.say(team.kofi, locked, "The gift is a banding wheel")
    async with team.running():
        assert id_of(barred) in team.usable_in(team.general)
        discord.set_overwrite(barred, discord.bot, connect=False)
        await team.settle()
        assert team.stored("channel") == [id_of(locked)]
        assert team.usable_in(team.general) == team.readable_by(team.ines) == {id_of(team.general)}
        assert team.usable_in(locked) == team.readable_by(team.kofi) == {id_of(locked), id_of(team.general)}


async def test_an_age_restricted_channel_is_quoted_only_to_those_known_to_open_it(team):
    discord, bar, cellar = team.discord, team.add_channel("bar"), team.add_channel("cellar", nsfw=True)
    members = [team.ines, team.kofi, discord.bot]
    thread = discord.add_thread(cellar, "corner", private=True, members=members)
    discord.say(team.kofi, bar, "The first round is on me")
    async with team.running():
        discord.restrict_by_age(bar)
        await team.settle()
        general, both = {id_of(team.general)}, {id_of(bar), id_of(cellar)}
        assert team.usable_in(team.general) == team.readable_by(team.ines) == general
        assert team.readable_by(team.kofi) == general | {id_of(bar)}
        assert team.usable_in(bar) == general | both
        assert team.usable_in(thread) == general | both | {id_of(thread)}
        assert in_public(team.memory.channels.all(), "discord").channels == general


async def test_a_guest_reads_nothing_and_a_voice_channel_shows_them_nothing_else(team):
    lounge = team.add_channel("lounge", voice=True)
    both = {id_of(lounge), id_of(team.general)}
    async with team.running():
        guest = team.discord.add_guest(lounge, "Gus")
        await team.settle()
        assert not team.readable_by(guest) and team.memory.roster.account(id_of(guest)).guest
        assert team.usable_in(lounge) == {id_of(lounge)} and team.usable_in(team.general) == both
        team.discord.admit_guest(team.guild, guest)
        await team.settle()
        assert team.readable_by(guest) == team.usable_in(lounge) == both
