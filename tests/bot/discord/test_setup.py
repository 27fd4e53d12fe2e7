"""Starting up, the invite link and the doctor's checks."""

import pytest
from discord import Permissions
from yarl import URL

from bot.config import Secrets
from bot.discord.setup import diagnose, invite_link
from memory.errors import SaysoError


async def failures(team, token=None):
    findings = await diagnose(team.settings, Secrets(discord_token=token or team.discord.token))
    assert findings
    return {finding.name: finding.detail for finding in findings if not finding.ok}


async def test_the_invite_links_permissions_are_enough(team):
    query = URL(invite_link("42")).query
    granted = [name for name, held in Permissions(int(query["permissions"])) if held]
    assert (query["client_id"], query["scope"], len(granted)) == ("42", "bot applications.commands", 5)
    bare = team.discord.add_guild("Bare", everyone=["view_channel"], bot_permissions=granted)
    hall = team.discord.add_channel(bare, "hall")
    team.settings.discord.servers, team.settings.discord.channels = [str(bare.id)], [str(hall.id)]
    team.discord.say(bare.owner, hall, "The kiln firing is on Thursday")
    assert await failures(team) == {}
    async with team.running():
        (reply,) = await team.ask(bare.owner, team.discord.add_thread(hall, "kiln"), "when is the firing?")
        assert "Thursday" in reply.text


@pytest.mark.parametrize("token", ["mistaken", "mis\ntaken"])
async def test_a_wrong_token_is_one_line_that_does_not_show_it(team, token):
    with pytest.raises(SaysoError, match="refused DISCORD_TOKEN") as raised:
        await team.build(token).run()
    assert "taken" not in str(raised.value)
    assert await failures(team, token) == {"Discord token": str(raised.value)}


async def test_refused_intents_say_what_to_switch_on(team):
    team.discord.portal_intents.remove("members")
    with pytest.raises(SaysoError, match="Server Members Intent"):
        await team.build().run()
    assert list(await failures(team)) == ["Discord intents"]


async def test_a_server_must_be_configured(team):
    team.settings.discord.servers.clear()
    with pytest.raises(SaysoError, match=r"discord\.servers"):
        team.build()
    assert list(await failures(team)) == ["Discord servers"]


async def test_the_doctor_names_missing_servers_channels_and_permissions(team):
    uninvited = team.discord.add_guild("Other", with_bot=False)
    team.settings.discord.servers.append(str(uninvited.id))
    team.settings.discord.channels.append("404")
    team.discord.set_overwrite(team.general, team.discord.bot, embed_links=False)
    found = await failures(team)
    assert found.pop("Discord permissions in #general") == "Give the bot's role Embed Links."
    assert invite_link(str(team.discord.bot.id)) in found.pop(f"Discord server {uninvited.id}")
    assert list(found) == ["Discord channel 404"]


async def test_the_doctor_tells_a_hidden_or_locked_channel_from_a_wrong_id(team):
    hidden, lounge = team.add_channel("office", only=[team.kofi]), team.add_channel("lounge", voice=True)
    team.discord.set_overwrite(lounge, team.discord.bot, connect=False)
    team.settings.discord.channels.append("404")
    found = await failures(team)
    assert "cannot view it" in found[f"Discord channel {hidden.id}"]
    assert "Correct discord.channels" in found["Discord channel 404"]
    assert found["Discord permissions in #lounge"] == "Give the bot's role Connect."
