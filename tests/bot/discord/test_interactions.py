"""Application commands, autocomplete, buttons and forms."""

from bot.chat.commands.catalogue import COMMANDS
from bot.discord.commands import application_command
from memory.writing.loop import write_next
from tests.bot.discord.conftest import id_of
from tests.scripted import ScriptedWriter


def write_record(team, when):
    team.memory.segments.close_ready(float("inf"))
    while write_next(team.memory, ScriptedWriter().on(when)):
        pass


def test_every_command_is_offered_with_its_pickers():
    offered = {}
    for option in application_command()["options"]:
        for leaf in option["options"] if option["type"] == 2 else [option]:
            offered[leaf["name"] if leaf is option else f"{option['name']} {leaf['name']}"] = leaf["options"]
    assert offered.keys() == COMMANDS.keys()
    assert [(one["type"], one["required"]) for one in offered["about"]] == [(6, True), (3, False)]
    assert offered["why"][0]["autocomplete"] and offered["roster merge"][1]["autocomplete"]


async def test_commands_are_deferred_and_private_and_take_picked_or_mentioned_people(team):
    team.discord.say(team.kofi, team.general, "I prefer the celadon glaze")
    async with team.running():
        write_record(team, "I prefer the celadon glaze")
        asked = await team.discord.command(team.ines, team.general, "sayso about", person=team.kofi)
        reply = await asked.reply()
        assert asked.response == "defer" and reply.ephemeral and "celadon" in reply.text
        direct = team.discord.dm(team.guild.owner)
        await team.command(team.guild.owner, direct, "roster rename", person=team.kofi.mention, name="Kojo")
        assert team.memory.roster.person_of(id_of(team.kofi)).name == "Kojo"


async def test_autocomplete_offers_only_what_the_caller_can_read(team):
    office = team.add_channel("office", only=[team.kofi, team.discord.bot])
    team.discord.say(team.kofi, office, "I prefer the celadon glaze")
    async with team.running():
        write_record(team, "I prefer the celadon glaze")

        async def offered(line, **typed):
            asked = await team.discord.autocomplete(team.kofi, team.general, f"sayso {line}", **typed)
            return [choice["name"] for choice in asked.choices]

        assert await offered("roster leave", person="in") == [f"Ines ({id_of(team.ines)})"]
        assert "celadon" in (await offered("why", record="cel"))[0]
        team.discord.set_overwrite(office, team.kofi)
        assert await offered("why", record="cel") == []


async def test_a_form_corrects_a_record_even_after_a_restart(team):
    team.discord.say(team.kofi, team.general, "I prefer the celadon glaze")
    async with team.running():
        write_record(team, "I prefer the celadon glaze")
        mine = await team.command(team.kofi, team.general, "me")
        label = next(label for label in mine.buttons if label.startswith("Correct"))
        assert (await team.discord.press(team.kofi, mine, label)).modal["title"] != "Your text"
    async with team.running():
        opened = await team.discord.press(team.kofi, mine, label)
        submitted = await team.discord.submit(opened, {"text": "I prefer tenmoku"})
        await team.settle()
        assert submitted.response == "defer_update" and mine.ephemeral
        assert "tenmoku" in (await team.command(team.kofi, team.general, "me")).text


async def test_a_press_on_a_public_reply_is_answered_privately(team):
    office = team.add_channel("office", only=[team.kofi, team.discord.bot])
    team.discord.say(team.kofi, office, "The gift is a banding wheel")
    async with team.running():
        (public,) = await team.ask(team.kofi, team.general, "what is the gift?")
        for user, told in ((team.kofi, True), (team.ines, False)):
            private = await (await team.discord.press(user, public, next(iter(public.buttons)))).reply()
            assert private.viewer is user and ("banding" in private.text) is told
        assert "banding" not in public.text


async def test_a_confirmation_is_replaced_by_its_outcome(team):
    team.discord.say(team.kofi, team.general, "I prefer the celadon glaze")
    async with team.running():
        warning = await team.command(team.kofi, team.general, "optout")
        await team.discord.press(team.kofi, warning, "Yes, do it")
        await team.settle()
        assert not warning.buttons and team.stored() == []


async def test_a_typed_id_finds_nobody_from_another_server(team):
    discord, admin = team.discord, team.guild.owner
    other = discord.add_guild("Rivals")
    lobby = discord.add_channel(other, "lobby")
    stranger = discord.add_member(other, "p1987", nick="Perpetua")
    discord.add_member(other, team.kofi)
    team.settings.discord.servers.append(str(other.id))
    team.settings.discord.channels.append(str(lobby.id))
    discord.say(stranger, lobby, "The hearing is on Monday")
    async with team.running():
        for user in (team.ines, admin):
            assert "nobody called" in (await team.command(user, team.general, "about", person=stranger)).text
        await team.ask(team.ines, team.general, f"what does {stranger.mention} think about the hearing?")
        await team.command(admin, team.general, "roster list")
        for typed in (stranger.mention, id_of(stranger)):
            refused = await team.command(admin, team.general, "roster leave", person=typed)
            assert "nobody called" in refused.text
        assert "nobody called" in (await team.command(admin, team.general, "forget", person=stranger)).text
        discord.say(team.ines, team.general, f"Welcome, {stranger.mention}")
        await team.settle()
        assert "Perpetua" not in " ".join([*discord.texts, *team.stored()])
        assert "Perpetua" in (await team.command(team.kofi, team.general, "about", person=stranger)).text
