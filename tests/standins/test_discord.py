"""The Discord stand-in, checked with the real SDK."""

import asyncio
import io
import math

import discord as sdk
import pytest
from discord import app_commands

from tests.standins import PATIENCE
from tests.standins.discord import DiscordStandIn

SEND = "POST /channels/{channel}/messages"


class Correction(sdk.ui.Modal, title="Correct"):
    text = sdk.ui.TextInput(label="Text")

    async def on_submit(self, interaction):
        await interaction.response.edit_message(content=self.text.value)


class Pager(sdk.ui.View):
    @sdk.ui.button(label="Next")
    async def turn(self, interaction, button):
        await interaction.response.defer()
        await interaction.edit_original_response(content="page 2")

    @sdk.ui.button(label="Correct")
    async def correct(self, interaction, button):
        await interaction.response.send_modal(Correction())


class Bot(sdk.Client):
    def __init__(self):
        intents = sdk.Intents.default() | sdk.Intents(members=True, message_content=True)
        super().__init__(intents=intents, guild_ready_timeout=0.05)
        self.seen = []
        self.tree = app_commands.CommandTree(self)
        root = app_commands.Group(name="sayso", description="Memory")
        roster = app_commands.Group(name="roster", description="People", parent=root)
        self.tree.add_command(root)

        @roster.command(description="Add someone")
        async def add(interaction, user: sdk.Member, channel: sdk.TextChannel):
            text = f"{user.display_name} in {channel.name}"
            await interaction.response.send_message(text, view=Pager(), ephemeral=True)

        @root.command(description="Ask")
        async def ask(interaction, topic: str):
            await interaction.response.defer()
            await interaction.followup.send(topic, ephemeral=True)
            await interaction.followup.send("more", ephemeral=True)

        @ask.autocomplete("topic")
        async def topics(interaction, typed):
            return [app_commands.Choice(name=f"{typed}ch", value="1")]

        @root.command(description="Never answers")
        async def stall(interaction):
            pass

    async def setup_hook(self):
        await self.tree.sync()

    def dispatch(self, event, /, *args, **kwargs):
        self.seen.append((event, args))
        super().dispatch(event, *args, **kwargs)

    def got(self, event):
        return [args[-1] if args else None for name, args in self.seen if name == event]


@pytest.fixture
async def discord():
    async with DiscordStandIn() as discord:
        yield discord


@pytest.fixture
def guild(discord):
    return discord.add_guild()


@pytest.fixture
def general(discord, guild):
    return discord.add_channel(guild, "general")


@pytest.fixture
def alice(discord, guild):
    return discord.add_member(guild, "alice", nick="Al")


@pytest.fixture
async def bot(discord, general, alice):
    async with discord.running(Bot()) as bot:
        yield bot


async def refusal(request):
    with pytest.raises(sdk.HTTPException) as caught:
        await request
    return caught.value.code


async def test_hosts_are_restored():
    before = sdk.http.Route.BASE, sdk.gateway.DiscordWebSocket.DEFAULT_GATEWAY
    async with DiscordStandIn():
        assert sdk.http.Route.BASE.startswith("http://127.0.0.1:")
    assert before == (sdk.http.Route.BASE, sdk.gateway.DiscordWebSocket.DEFAULT_GATEWAY)


async def test_wrong_token_and_refused_intents(discord):
    async with Bot() as bot:
        with pytest.raises(sdk.LoginFailure):
            await bot.login("wrong")
    discord.portal_intents.remove("members")
    async with Bot() as bot:
        with pytest.raises(sdk.PrivilegedIntentsRequired):
            await asyncio.wait_for(bot.start(discord.token), PATIENCE)
        assert bot.application.flags.gateway_message_content_limited
        assert not bot.application.flags.gateway_guild_members_limited


async def test_large_guilds_arrive_whole(discord, guild):
    discord.add_members(guild, 3000)
    other = discord.add_guild("Other")
    async with discord.running(Bot()) as bot:
        assert len(bot.get_guild(guild.id).members) == 3002
        assert bot.get_guild(other.id).self_role.id == other.bot_role.id
        assert {item.name async for item in bot.fetch_guilds()} == {"Acme", "Other"}


async def test_kinds_of_message(discord, guild, general, alice, bot):
    first = discord.say(alice, general, f"{discord.bot.mention} {guild.bot_role.mention} @everyone")
    discord.say(alice, general, "yes", reply_to=first)
    discord.say(alice, general, forward=first)
    discord.say_by_webhook(general, "Relay", "hi")
    discord.say(alice, discord.dm(alice), "psst")
    discord.add_post(alice, discord.add_channel(guild, "ideas", forum=True), "Idea", "body")
    discord.say(alice, discord.add_channel(guild, "hidden", only=[alice]), "unheard")
    discord.repeat("MESSAGE_CREATE")
    await discord.delivered()
    mention, reply, forward, relayed, direct, post, again = bot.got("message")
    assert mention.mentions == [bot.user] and mention.mention_everyone and mention.author.nick == "Al"
    assert mention.role_mentions == [mention.guild.self_role]
    assert reply.reference.resolved.id == first.id
    assert forward.message_snapshots[0].content == first.content
    assert relayed.webhook_id == relayed.author.id and direct.guild is None
    assert post.id == post.channel.id == again.id and post.channel.parent.name == "ideas"


async def test_changes_to_messages(discord, general, alice, bot):
    one, two, three = (discord.say(alice, general, text) for text in "abc")
    discord.unfurl(one)
    discord.edit(one, "changed")
    discord.react(alice, one)
    fetched = await bot.get_channel(general.id).fetch_message(one.id)
    assert [user.id async for user in fetched.reactions[0].users()] == [alice.id]
    discord.unreact(alice, one)
    discord.delete(one)
    discord.bulk_delete([two, three])
    await discord.delivered()
    assert [bool(event.message.edited_at) for event in bot.got("raw_message_edit")] == [False, True]
    assert (
        len(bot.got("raw_reaction_add") + bot.got("raw_reaction_remove") + bot.got("raw_message_delete")) == 3
    )
    assert bot.got("raw_bulk_message_delete")[0].message_ids == {two.id, three.id}


async def test_changes_to_servers(discord, guild, general, alice, bot):
    staff, bob = discord.add_role(guild, "staff"), discord.add_member(guild, "bob")
    discord.set_overwrite(general, guild.everyone, view_channel=False)
    discord.set_overwrite(general, staff, view_channel=True)
    thread = discord.add_thread(general, "plans")
    discord.edit_member(guild, bob, roles=[staff])
    discord.edit_member(guild, discord.bot, roles=[staff])
    discord.rename_user(bob, global_name="Robert")
    await discord.delivered()
    channel = bot.get_channel(general.id)
    assert {member.display_name for member in channel.members} == {"owner", "Robert", "Sayso"}
    assert channel.get_thread(thread.id) and not discord.can(alice, general)
    discord.remove_member(guild, bob)
    discord.delete_channel(thread)
    discord.delete_channel(general)
    discord.remove_bot(guild)
    discord.rates.speed = math.inf  # Or the SDK waits a minute for a member list that was refused.
    discord.add_bot(guild)
    for event in ("member_remove", "raw_thread_delete", "guild_channel_delete", "guild_remove", "guild_join"):
        await discord.until(lambda event=event: bot.got(event))


async def test_resuming_replays_and_identifying_does_not(discord, general, alice, bot):
    discord.rates.speed = math.inf  # The SDK alone never asks again for a member list that was refused.
    await discord.resume(lambda: discord.say(alice, general, "replayed"))
    await discord.reidentify(lambda: discord.say(alice, general, "lost"))
    await discord.until(lambda: len(bot.got("ready")) == 2)
    with discord.offline():
        discord.say(alice, general, "silent")
    await discord.delivered()
    assert [message.content for message in bot.got("message")] == ["replayed"]
    assert len([message async for message in bot.get_channel(general.id).history()]) == 3


async def test_history_pages_through_rate_limits(discord, general, alice, bot):
    with discord.offline():
        ids = [discord.say(alice, general, str(n)).id for n in range(250)]
    discord.rate_limit("GET /channels/{channel}/messages", after=1)
    channel = await bot.fetch_channel(general.id)
    assert [item.id async for item in channel.history(limit=None)] == ids[::-1]
    assert [item.id async for item in channel.history(limit=None, after=sdk.Object(ids[9]))] == ids[10:]
    assert [call.status for call in discord.calls].count(429) == 1
    discord.set_overwrite(general, discord.bot, read_message_history=False)
    assert [item async for item in channel.history()] == []


async def test_threads(discord, guild, general, alice, bot):
    old = [discord.add_thread(general, "old", archived=True).id for _ in range(120)]
    secret = discord.add_thread(general, "secret", private=True, members=[alice])
    channel = bot.get_channel(general.id)
    assert [thread.id async for thread in channel.archived_threads(limit=None)] == old[::-1]
    assert await channel.guild.active_threads() == []
    assert await refusal(bot.fetch_channel(secret.id)) == 50001
    discord.say(alice, secret, discord.bot.mention)
    thread = await discord.until(lambda: bot.get_channel(secret.id))
    assert {member.id for member in await thread.fetch_members()} == {alice.id, discord.bot.id}
    discord.archive(secret)
    assert [item.id async for item in channel.archived_threads(private=True, joined=True)] == [secret.id]
    assert await refusal(anext(channel.archived_threads(private=True))) == 50013


async def test_sends_are_recorded(discord, general, alice, bot):
    channel, text = bot.get_channel(general.id), f"@everyone {alice.mention}"
    quiet = await channel.send(text, allowed_mentions=sdk.AllowedMentions.none())
    assert discord.pings == []
    await quiet.edit(content="new", embed=sdk.Embed(title="secret"))
    await quiet.delete()
    await channel.send(text, file=sdk.File(io.BytesIO(b"filed"), "a.txt"))
    await channel.get_partial_message(discord.say(alice, general, "hi").id).reply("hello")
    assert discord.pings == ["@everyone", alice.mention, alice.mention]
    assert discord.sent[0].deleted and [old.content for old in discord.sent[0].history] == [text]
    assert {"secret", "filed"} <= set(discord.texts)


async def test_refusals(discord, guild, general, alice, bot):
    channel = bot.get_channel(general.id)
    long_button = sdk.ui.View().add_item(sdk.ui.Button(label="x" * 81))
    assert await refusal(channel.send("x" * 2001)) == 50035
    assert await refusal(channel.send(embed=sdk.Embed(title="x" * 257))) == 50035
    assert await refusal(channel.send(embeds=[sdk.Embed(description="x" * 3001)] * 2)) == 50035
    assert await refusal(channel.send("x", view=long_button)) == 50035
    assert await refusal(channel.send(" ")) == 50006
    assert await refusal(bot.http.bulk_upsert_global_commands(bot.user.id, [{"name": "No"}])) == 50035
    discord.fail(SEND, 400, 200000)
    assert await refusal(channel.send("x")) == 200000
    discord.set_overwrite(general, guild.bot_role, send_messages=False)
    assert await refusal(channel.send("x")) == 50013
    member = await channel.guild.fetch_member(alice.id)
    await member.send("x" * 2000)
    alice.accepts_dms = False
    assert await refusal(member.send("x")) == 50007
    assert [message.channel for message in discord.sent] == [discord.dm(alice)]


async def test_command_button_and_modal(discord, general, alice, bot):
    added = await discord.command(alice, general, "sayso roster add", user=alice, channel=general)
    message = await added.reply()
    assert (message.content, message.ephemeral, general.messages) == ("Al in general", True, {})
    assert await (await discord.press(alice, message, "Next")).reply() is message
    await discord.submit(await discord.press(alice, message, "Correct"), {"Text": "fixed"})
    assert [item.content for item in [*message.history, message]] == ["Al in general", "page 2", "fixed"]


async def test_deferral_decides_who_sees_the_first_follow_up(discord, alice, bot):
    direct = discord.dm(alice)
    typed = await discord.autocomplete(alice, direct, "sayso ask", topic="lun")
    assert typed.choices == [{"name": "lunch", "value": "1"}]
    discord.rate_limit("POST /webhooks/{app}/{token}")
    asked = await discord.command(alice, direct, "sayso ask", topic="lunch")
    await discord.until(lambda: len(asked.messages) == 2)
    assert [(item.content, item.ephemeral) for item in asked.messages] == [("lunch", False), ("more", True)]
    asked.expired = True
    assert await refusal(bot.got("interaction")[-1].followup.send("late")) == 50027


async def test_bad_and_unanswered_commands_fail(discord, guild, general, alice, bot):
    for line, options in [("other", {}), ("sayso", {}), ("sayso ask", {}), ("sayso ask", {"topic": 1})]:
        with pytest.raises(AssertionError, match=r"not synced|needs|does not suit"):
            await discord.command(alice, general, line, **options)
    bot.tree.copy_global_to(guild=sdk.Object(guild.id))
    await bot.tree.sync(guild=sdk.Object(guild.id))
    discord.response_limit = 0.05
    with pytest.raises(AssertionError, match="No response"):
        await discord.command(alice, general, "sayso stall")
    late = (await discord.until(lambda: bot.got("interaction")))[0]
    assert await refusal(late.response.send_message("late")) == 10062
