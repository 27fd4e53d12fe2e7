"""Scenarios on Discord."""

from bot.chat.commands.catalogue import COMMANDS
from bot.chat.commands.spec import Takes
from bot.config import Secrets
from bot.discord import DiscordPlatform
from tests.bot.scenarios.driver import Driver, Shown
from tests.bot.scenarios.running import until
from tests.standins.discord.state import flatten, strings

POST = "POST /channels/{channel}/messages"


class DiscordDriver(Driver):
    name = "discord"

    def prepare(self):
        self.guild = self.service.add_guild()
        self.bot.settings.discord.servers.append(str(self.guild.id))

    def platform(self):
        self._platform = DiscordPlatform(
            self.bot.assistant, Secrets(discord_token=self.service.token), guild_ready_timeout=0.05
        )
        return self._platform

    async def delivered(self):
        await self.service.delivered()
        await until(self._platform.ready.is_set)

    async def disconnected(self):
        await until(lambda: not self.service.gateway.sockets)
        self.service.gateway.session_id = None

    def person(self, name, *, admin=False, roles=(), bot=False):
        held = [self.service.add_role(self.guild, role) for role in roles]
        handle = f"user{len(self.service.users)}"
        return self.service.add_member(self.guild, handle, global_name=name, admin=admin, roles=held, bot=bot)

    def channel(self, name, members, *, private=False, invited=True):
        only = [self.service.bot, *members] if private else None
        channel = self.service.add_channel(self.guild, name, only=only)
        if invited:
            self.bot.settings.discord.channels.append(str(channel.id))
        return channel

    def random_channels(self, random, people, names):
        """The first is private and the last a private thread. The rest are open, or for a role or a few."""
        service, channels = self.service, []
        role = service.add_role(self.guild, "crew")
        for user in random.sample(people, 3):
            service.edit_member(self.guild, user, roles=[role])
        for at, name in enumerate(names[:-1]):
            few = random.sample(people, random.randint(2, 3))
            viewers = random.choice([few, [role], [role, few[0]], None, None]) if at else few
            channels.append(self.channel(name, viewers, private=viewers is not None))
        members = [service.bot, *random.sample(people, 2)]
        return [*channels, service.add_thread(self.general, names[-1], members=members, private=True)]

    def accounts(self):
        return [member.user for member in self.guild.members.values() if not member.user.bot]

    def can_read(self, user, channel):
        return self.service.can(user, channel)

    is_in = can_read

    async def suggestions(self, user):
        return repr(
            (await self.service.autocomplete(user, self.general, "sayso why", record="mascot")).choices
        )

    def allow_bot(self, user):
        self.bot.settings.discord.bots.append(str(user.id))

    async def invite(self, channel):
        await self.command(self.ines, "channel on", where=channel)

    async def post(self, user, channel, text, *, thread=None, at=None):
        if thread:
            begun = thread.channel if thread.channel.parent else self.service.channels.get(thread.id)
            channel = begun or self.service.add_thread(channel, "thread", start=thread)
        return self.service.say(user, channel, text, at=at)

    async def answer_back(self, user, asked, text):
        said = self.service.say(user, asked.channel, text, reply_to=self.reply_to(asked).messages[0])
        await self.bot.settle()
        return said

    async def edit(self, message, text):
        self.service.edit(message, text)

    async def delete(self, message):
        self.service.delete(message)

    async def react(self, user, message):
        self.service.react(user, message)

    async def unreact(self, user, message):
        self.service.unreact(user, message)

    async def join(self, user, channel):
        self.service.set_overwrite(channel, user, view_channel=True)

    async def leave(self, user, channel):
        self.service.set_overwrite(channel, user, view_channel=False)

    async def rename(self, user, name):
        self.service.rename_user(user, global_name=name)

    async def quit(self, user):
        self.service.remove_member(self.guild, user)

    async def demote(self, user):
        self.service.edit_member(self.guild, user, roles=[])

    async def hide(self, channel, members):
        for user in (self.service.bot, *members):
            await self.join(user, channel)
        await self.leave(self.guild.everyone, channel)

    async def delete_channel(self, channel):
        self.service.delete_channel(channel)

    async def redeliver(self, message):
        for name, event in list(self.service.events):
            if name == "MESSAGE_CREATE" and event["id"] == str(message.id):
                self.service.emit(name, event)

    async def reconnect(self):
        await self.service.reidentify()

    def limit_rate(self):
        for route in (POST, "GET /channels/{channel}/messages"):
            self.service.rate_limit(route)

    def rate_limited(self):
        return len([call for call in self.service.calls if call.status == 429])

    def refuse_posts(self, channel):
        self.service.fail(POST, times=None, channel=channel)

    def refuse_edits(self):
        self.service.fail("PATCH /channels/{channel}/messages/{message}", 403, 160005, times=None)

    async def run(self, user, channel, name, arguments):
        typed = {one.name for one in COMMANDS[name].parameters if one.takes is not Takes.PERSON}
        options = {
            key: getattr(one, "mention", one) if key in typed else one for key, one in arguments.items()
        }
        return (await self.service.command(user, channel, f"sayso {name}", **options)).messages

    async def click(self, user, message, label, text):
        pressed = await self.service.press(user, message, label)
        if text is not None:
            [box] = [item for item in flatten(pressed.modal["components"]) if item["type"] == 4]
            pressed = await self.service.submit(pressed, {box["custom_id"]: text})
        return pressed.messages

    async def rate(self, user, message, *, up):
        await self.service.press(user, message, "👍" if up else "👎")

    def shows_working(self, question):
        return question.channel.shows_typing

    async def choose(self, user, message, name):
        async def chosen():
            return (await self.service.menu(user, message, name)).messages

        return await self._privately(user, chosen())

    def reply_to(self, message):
        return Shown(self, [sent for sent in self.service.sent if sent.reply_to is message])

    def posts_in(self, channel):
        return [sent for sent in self.service.sent if sent.channel is channel and not sent.ephemeral]

    def whispers_to(self, user):
        return Shown(self, self.posts_in(self.service.dm(user)))

    def shown_privately(self, user):
        direct = self.service.dm(user)
        return Shown(self, [one for one in self.service.sent if one.viewer is user or one.channel is direct])

    def text_of(self, message):
        laid_out = [item.get("content") for item in flatten(message.components)]
        return "\n".join(filter(None, strings([message.content, message.embeds, laid_out]))).replace("\\", "")

    def buttons_of(self, message):
        return [label for label in message.buttons if label not in "👍👎"]

    def viewer_of(self, message):
        return message.viewer

    def link_to(self, message):
        return message.link

    @property
    def sent_text(self):
        return "\n".join(self.service.texts)
