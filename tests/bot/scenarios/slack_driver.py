"""Scenarios on Slack."""

import html

from bot.chat.commands.spec import Takes
from bot.chat.commands.suggestions import suggest
from bot.config import Secrets
from bot.slack import SlackPlatform
from bot.slack.setup import manifest
from tests.bot.scenarios.driver import Driver, Shown
from tests.bot.scenarios.running import until
from tests.standins.slack import User
from tests.standins.slack.model import nodes, visible_text


class SlackDriver(Driver):
    name = "slack"

    def prepare(self):
        self.bot.settings.slack.api_url = self.service.api_url

    def platform(self):
        secrets = Secrets(slack_bot_token=self.service.bot_token, slack_app_token=self.service.app_token)
        self._platform = SlackPlatform(self.bot.assistant, secrets, self.service.clock)
        return self._platform

    async def delivered(self):
        await until(self._platform.ready.is_set)  # The stand-in has already waited for each event's ack.

    async def disconnected(self):
        await until(lambda: not self.service.sockets.open)

    def person(self, name, *, admin=False, roles=(), bot=False):
        return self.service.add_user(
            f"user{len(self.service.users)}",
            real_name=name,
            display_name=name,
            admin=admin,
            groups=roles,
            bot=bot,
        )

    def channel(self, name, members, *, private=False, invited=True):
        return self.service.add_channel(name, members=members, private=private, bot_member=invited)

    def random_channels(self, random, people, names):
        """The first is private. One person is a guest, and some channels are shared with another company."""
        random.choice(people).guest = True
        channels = [
            self.channel(
                name, random.sample(people, random.randint(2, 3)), private=not at or random.random() < 0.4
            )
            for at, name in enumerate(names)
        ]
        shared = random.choice(channels)
        shared.ext_shared = True
        shared.members.add(self.service.add_user("visitor", outsider=True))
        return channels

    def accounts(self):
        return [
            user
            for user in self.service.users.values()
            if not user.bot_id and user is not self.service.slackbot
        ]

    def can_read(self, user, channel):
        is_full_member = not user.guest and user.team_id == self.service.team_id
        return user in channel.members or (is_full_member and not channel.private)

    def is_in(self, user, channel):
        return user in channel.members

    async def suggestions(self, user):
        """Slack has no autocomplete, so this asks for what it would be given."""
        return repr(suggest(self.bot.memory, self.id_of(user), Takes.RECORD, "mascot"))

    def allow_bot(self, user):
        self.bot.settings.slack.bots.append(user.bot_id)

    async def invite(self, channel):
        await self.service.invite_bot(channel, by=self.ines)

    async def post(self, user, channel, text, *, thread=None, at=None):
        return await self.service.say(user, channel, _on_the_wire(text), thread=thread, at=at)

    async def edit(self, message, text):
        await self.service.edit(message, _on_the_wire(text))

    async def delete(self, message):
        await self.service.delete(message)

    async def react(self, user, message):
        await self.service.react(user, message)

    async def unreact(self, user, message):
        await self.service.unreact(user, message)

    async def join(self, user, channel):
        await self.service.join(user, channel)

    async def leave(self, user, channel):
        await self.service.leave(user, channel)

    async def rename(self, user, name):
        await self.service.rename_user(user, name)

    async def quit(self, user):
        await self.service.deactivate(user)

    async def demote(self, user):
        await self.service.change_user(user, admin=False)

    async def hide(self, channel, members):
        channel.members = {self.service.bot, *members}
        await self.service.make_private(channel)

    async def delete_channel(self, channel):
        await self.service.delete_channel(channel)

    async def redeliver(self, message):
        for ack in message.acks:
            await self.service.redeliver(ack)

    async def reconnect(self):
        await self.service.ask_to_reconnect()

    def limit_rate(self):
        for method in ("chat.postMessage", "conversations.history"):
            self.service.rate_limit(method)

    def rate_limited(self):
        return len([call for call in self.service.refused if call.error == "ratelimited"])

    def refuse_posts(self, channel):
        self.service.fail("chat.postMessage", "restricted_action", times=None)

    def refuse_edits(self):
        self.service.fail("chat.update", "edit_window_closed", times=None)

    async def run(self, user, channel, name, arguments):
        words = [one.mention if isinstance(one, User) else _on_the_wire(one) for one in arguments.values()]
        return (await self.service.command(user, channel, " ".join([name, *words]))).replies

    async def click(self, user, message, label, text):
        forms, ack = len(self.service.views), await self.service.press(user, message, label)
        if text is None:
            return ack.replies
        [form] = await until(lambda: self.service.views[forms:])
        [box] = [node for node in nodes(form.body) if node.get("type") == "plain_text_input"]
        before, finished = len(self.service.ephemerals), self.bot.assistant.finished
        await self.service.submit(form, {box["action_id"]: text})
        await until(lambda: self.bot.assistant.finished > finished)
        await self.bot.settle()
        return ack.replies or self.service.ephemerals[before:]

    async def rate(self, user, message, *, up):
        await self.service.rate(user, message, up=up)

    def shows_working(self, question):
        return self.service.shows_working(question)

    async def choose(self, user, message, name):
        """An entry of a message's menu. Its answer is a modal, which reads like a message."""
        [entry] = [
            one for one in manifest()["features"]["shortcuts"] if name in one["name"] + one["description"]
        ]
        finished = self.bot.assistant.finished
        await self.service.shortcut(user, message, entry["callback_id"])
        await until(lambda: self.bot.assistant.finished > finished)
        assert self.service.views[-1].user is user
        return Shown(self, self.service.views[-1:])

    def reply_to(self, message):
        later = [
            one.ts for one in message.channel.messages.values() if one.ts > message.ts and not one.user.bot_id
        ]
        replies = self.service.replies_to(message)
        return Shown(self, [reply for reply in replies if not later or reply.ts < min(later)])

    def posts_in(self, channel):
        return [post for post in self.service.posts if post.channel is channel]

    def whispers_to(self, user):
        return Shown(self, [one for one in self.service.ephemerals if one.to is user])

    def text_of(self, message):
        return html.unescape("\n".join(visible_text(message.blocks)) or message.text)

    def buttons_of(self, message):
        return [button["text"]["text"] for button in message.buttons]

    def viewer_of(self, message):
        return message.to

    def link_to(self, message):
        return message.permalink.partition("?")[0]

    @property
    def sent_text(self):
        return self.service.sent_text


def _on_the_wire(text):
    return html.escape(text, quote=False) if "<@" not in text else text
