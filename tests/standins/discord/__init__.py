"""A loopback Discord, gateway and REST, that the real discord.py client talks to.

    async with DiscordStandIn() as discord:
        guild = discord.add_guild("Acme")
        general = discord.add_channel(guild, "general")
        alice = discord.add_member(guild, "alice")

        async with discord.running(MyClient(intents=intents, guild_ready_timeout=0.05)):
            discord.say(alice, general, f"{discord.bot.mention} hello")
            await discord.until(lambda: discord.sent)

            asked = await discord.command(alice, general, "sayso about", person=alice)
            assert (await asked.reply()).ephemeral

Methods that change a server are synchronous. Before the bot connects they only build state; afterwards
they also send the events that Discord would, given the bot's intents and what it can see.

Where to read on:
    standin.py       starting, waiting, reconnecting, injecting failures
    servers.py       guilds, members, roles, channels, threads
    chat.py          messages and reactions
    polls.py         polls and votes
    interactions.py  commands, autocomplete, buttons, modals
    rates.py         rate limits
    world.py         what is recorded: `calls`, `sent`, `texts`, `pings`, `events`
    state.py         the objects that those methods return

Not modelled: sharding, audio, categories, presences and compression.
"""

from .errors import ApiError
from .interactions import Interaction
from .standin import DiscordStandIn
from .state import Channel, Guild, Member, Message, Role, User

__all__ = [
    "ApiError",
    "Channel",
    "DiscordStandIn",
    "Guild",
    "Interaction",
    "Member",
    "Message",
    "Role",
    "User",
]
