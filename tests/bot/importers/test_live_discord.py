"""An export of the stand-in's server, against what the real adapter stores from it."""

from memory.chat.capture import Outcome
from memory.store import Memory
from tests.bot.discord.conftest import id_of, team  # noqa: F401
from tests.bot.importers.exports import discord_export, discord_user, everything, run, save_folder
from tests.standins.discord.state import FORUM, PRIVATE_THREAD, PUBLIC_THREAD, TEXT

KINDS = {TEXT: "GuildTextChat", PUBLIC_THREAD: "GuildPublicThread", PRIVATE_THREAD: "GuildPrivateThread"}


def export(guild):
    def user(one):
        member = guild.members.get(one.id)
        roles = [{"id": str(role.id), "name": role.name} for role in member.roles] if member else []
        extra = {"name": one.name, "roles": roles} if member else {"name": one.name, "discriminator": "0000"}
        return discord_user(one.id, (member and member.nick) or one.name, one.bot) | extra

    def message(one):
        return {
            "id": str(one.id),
            "type": "Reply" if one.reply_to else "Default",
            "timestampEdited": one.edited_at and one.edited_at.isoformat(),
            "content": one.content,
            "author": user(one.author),
            "mentions": [
                user(other.user) for other in guild.members.values() if other.user.mention in one.content
            ],
            "reactions": [
                {"emoji": {"id": "", "name": emoji}, "users": list(map(user, users))}
                for emoji, users in one.reactions.items()
            ],
            "reference": one.reply_to
            and {"messageId": str(one.reply_to.id), "channelId": str(one.channel.id)},
        }

    def file(place):
        parent = {"categoryId": str(place.parent.id), "category": place.parent.name} if place.parent else {}
        fields = {"server": guild.id, "id": str(place.id), "name": place.name, "type": KINDS[place.type]}
        return discord_export(*map(message, place.messages.values()), **fields, **parent)

    return save_folder({f"{one.id}.json": file(one) for one in guild.channels.values() if one.type != FORUM})


async def test_either_order_stores_what_the_live_bot_alone_does(team, embedder, tmp_path):  # noqa: F811
    discord, general, ines, kofi = team.discord, team.general, team.ines, team.kofi
    potters = discord.add_role(team.guild, "potters")
    discord.edit_member(team.guild, kofi, nick="Kofi M", roles=[potters])
    top = discord.say(ines, general, f"{kofi.mention} and {potters.mention}: clay <:kiln:55>")
    discord.react(kofi, top, "👍🏾")
    discord.edit(discord.say(kofi, general, "Monday", reply_to=top), "Friday")
    discord.say(kofi, discord.add_thread(general, "clay", start=top), "In a thread")
    private = discord.add_thread(general, "pay", private=True, members=[ines, discord.bot])
    discord.say(ines, private, "In private")
    post = discord.add_post(kofi, team.add_channel("ideas", forum=True), "Shelves", "In a post")
    discord.say(ines, post.channel, "Under a post")
    asked = discord.say(ines, general, f"{discord.bot.mention} where is {kofi.mention}?")
    discord.say(
        ines, general, "Since when?", reply_to=discord.say(discord.bot, general, "Away.", reply_to=asked)
    )
    discord.say(ines, general, f"{team.guild.bot_role.mention} who fires?")
    bots = [str(discord.say_by_webhook(general, "Una", "From IRC").webhook_id)]
    team.settings.discord.bots += bots
    folder = export(team.guild)

    with Memory(tmp_path / "import first", embedder) as first:
        run(first, folder, discord={"bots": bots})
        imported = everything(first)
        assert first.private_audience([id_of(ines)]).channels == set()
        async with team.running():
            live = everything(team.memory)
            assert len(live["messages"]) == 10 and live["reactions"]
            assert imported["channels"].keys() == live["channels"].keys()
            assert imported | {"channels": live["channels"]} == live
            assert run(team.memory, folder, discord={"bots": bots})[Outcome.DUPLICATE] == 10
            assert everything(team.memory) == live

        team.engine.memory, own = first, team.memory
        async with team.running():
            assert everything(first) == live
        team.engine.memory = own


async def test_a_renamed_bot_and_its_role_are_recognised_once_it_has_run(team):  # noqa: F811
    team.discord.rename_user(team.discord.bot, name="Archivist")
    async with team.running():
        pass
    for mention in (team.discord.bot.mention, team.guild.bot_role.mention):
        team.discord.say(team.ines, team.general, f"{mention} is {team.general.mention} free?")
    run(team.memory, export(team.guild))
    assert (
        team.memory.db.rows("SELECT text, purpose FROM messages") == [("is #general free?", "question")] * 2
    )
