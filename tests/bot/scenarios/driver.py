"""What a scenario can do on either platform."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from tests.bot.scenarios.running import until


@dataclass
class Shown:
    """The bot's messages in answer to one thing, as they stand now."""

    driver: "Driver"
    messages: list

    @property
    def text(self):
        return "\n".join(self.driver.text_of(message) for message in self.messages if not message.deleted)

    @property
    def buttons(self):
        return self.driver.buttons_of(self.messages[-1])

    def __contains__(self, words):
        return words in self.text

    def __repr__(self):
        return repr(self.text)

    def cites(self, message):
        return self.driver.link_to(message) in self.text

    def button(self, start):
        return next((label for label in self.buttons if label.startswith(start)), None)


class Driver(ABC):
    """A team of an admin, Ines, and two others, who share #general. Only Ines and Mara are in #leads.

    Beside the abstract methods, subclasses have the same actions: `person`, `edit`, `react` and so on.
    """

    name = ""

    def __init__(self, bot, service):
        self.bot, self.service = bot, service
        bot.drivers.append(self)
        self.prepare()
        self.ines, self.kofi, self.mara = (
            self.person("Ines", admin=True),
            self.person("Kofi"),
            self.person("Mara"),
        )
        self.general = self.channel("general", [self.ines, self.kofi, self.mara])
        self.leads = self.channel("leads", [self.ines, self.mara], private=True)

    def id_of(self, user_or_channel):
        return f"{self.name}:{user_or_channel.id}"

    async def say(self, user, channel, text, **options):
        """`thread` is the message to answer under, and `at` backdates."""
        message = await self.post(user, channel, text, **options)
        await self.bot.settle()
        return message

    async def mention(self, user, channel, question, **options):
        """Put a question without waiting for the reply."""
        return await self.post(user, channel, f"{self.service.bot.mention} {question}", **options)

    async def ask(self, user, channel, question, **options):
        await self.bot.digest()
        asked = await self.mention(user, channel, question, **options)
        await self.bot.settle()
        return self.reply_to(asked)

    async def answer_back(self, user, asked, text):
        """Say something to the bot, under its answer to `asked`."""
        return await self.say(user, self.general, f"{self.service.bot.mention} {text}", thread=asked)

    async def ask_directly(self, user, question):
        await self.bot.digest()
        before = len(self.posts_in(direct := self.service.dm(user)))
        await self.say(user, direct, question)
        return Shown(self, self.posts_in(direct)[before:])

    async def command(self, user, name, /, *, where=None, **arguments):
        await self.bot.digest()
        return await self._privately(user, self.run(user, where or self.general, name, arguments))

    async def press(self, user, shown, label, *, text=None):
        assert shown.button(label), f"No {label!r} among {shown.buttons}"
        return await self._privately(user, self.click(user, shown.messages[-1], shown.button(label), text))

    async def confirm(self, user, name, /, **options):
        return await self.press(user, await self.command(user, name, **options), "Yes")

    async def pages(self, user, shown):
        """The text of this page and of all that follow."""
        texts = [shown.text]
        while shown.button("Next"):
            shown = await self.press(user, shown, "Next")
            texts.append(shown.text)
        return texts

    def shown_privately(self, user):
        """All that only this person was shown, apart from Slack's answers to commands."""
        return self.whispers_to(user)

    async def _privately(self, user, interaction):
        before = self.bot.assistant.finished
        messages = await interaction
        await until(lambda: self.bot.assistant.finished > before)
        await self.bot.settle()
        assert messages and all(self.viewer_of(message) is user for message in messages)
        return Shown(self, messages[-1:])

    @abstractmethod
    def prepare(self):
        """Aim the bot's settings at the stand-in."""

    @abstractmethod
    def platform(self): ...

    @abstractmethod
    async def delivered(self): ...

    @abstractmethod
    async def disconnected(self): ...

    @abstractmethod
    async def post(self, user, channel, text, *, thread=None, at=None): ...

    @abstractmethod
    async def run(self, user, channel, name, arguments):
        """Start a command, and return the list in which its replies gather."""

    @abstractmethod
    async def click(self, user, message, label, text):
        """As `run`, for a button and its form."""

    @abstractmethod
    def reply_to(self, message): ...

    @abstractmethod
    def text_of(self, message): ...

    @abstractmethod
    def buttons_of(self, message): ...

    @abstractmethod
    def viewer_of(self, message): ...

    @abstractmethod
    def link_to(self, message): ...
