"""The state and records that the drivers and endpoints share."""

import asyncio
import inspect
import itertools
import time
from contextlib import contextmanager

from tests.standins import PATIENCE

from . import permissions
from .gateway import Gateway
from .rates import Rates
from .state import EPOCH_MS, User, now, strings

INTENT_FLAGS = {"presences": 1 << 13, "members": 1 << 15, "message_content": 1 << 19}


class World:
    """Everything on this Discord.

    Settings:
        token           the only bot token accepted
        bot             the bot's User, whose id is also the application's
        portal_intents  privileged intents that are switched on; asking for another closes with 4014
        rates           the rate limits, and what they refused

    Records, oldest first:
        calls     every REST request, refused ones too (`rest.Call`)
        sent      every Message that the bot created, ephemeral and deleted ones too
        texts     every string that the bot tried to send, for leak checks
        pings     every mention that would have notified someone
        events    the (name, payload) of each event caused by a change
        commands  the synced commands' payloads, by guild id; None holds the global ones
    """

    def __init__(self):
        self._serial = itertools.count(1)
        self._last_id = 0
        self._offline = False
        self.token = "stand-in-token"
        self.portal_intents = {"members", "message_content"}
        self.users, self.guilds, self.channels = {}, {}, {}
        self.calls, self.sent, self.events = [], [], []
        self.commands = {}
        self.interactions = {}  # by token
        self.crashes = []  # Faults of the stand-in itself, raised when it stops.
        self.bot = self.add_user("Sayso", bot=True)
        self.rates = Rates()
        self.gateway = Gateway(self)

    @property
    def texts(self):
        return [text for call in self.calls for text in strings([call.body, call.files])]

    @property
    def pings(self):
        return [ping for message in self.sent for ping in message.pings]

    def add_user(self, name, *, global_name=None, bot=False):
        """Create an account that is in no guild yet."""
        user = User(self.new_id(), name, global_name, bot)
        self.users[user.id] = user
        return user

    def can(self, user, channel, *names):
        """Say whether `user` sees `channel` and holds the named permissions there.

        Unlike the SDK, this respects the membership of private threads.
        """
        return permissions.can(user, channel, *names)

    @contextmanager
    def offline(self):
        """Make changes whose events are lost for good, as in downtime."""
        before, self._offline = self._offline, True
        try:
            yield
        finally:
            self._offline = before

    async def until(self, predicate, within=PATIENCE):
        """Return the first true result of `predicate`, which may be async, or fail after `within` seconds."""
        deadline = time.monotonic() + within
        while True:
            result = predicate()
            if result := (await result if inspect.isawaitable(result) else result):
                return result
            assert not self.crashes, f"The stand-in failed: {self.crashes!r}"
            assert time.monotonic() < deadline, f"Still false after {within} s. Last calls: {self.calls[-5:]}"
            # Polled, because predicates also read the bot's own state.
            await asyncio.sleep(0.005)

    async def delivered(self):
        """Wait until the client has read every event so far. Its handlers may still be running."""
        await self.until(lambda: self.gateway.outbox)
        before = self.gateway.pongs
        self.gateway.ping()
        await self.until(lambda: self.gateway.pongs > before)

    def new_id(self, at=None):
        """Return a fresh snowflake for the moment `at`, or a rising one for now."""
        stamp = (int((at or now()).timestamp() * 1000) - EPOCH_MS) << 22
        if at:
            return stamp + next(self._serial)
        self._last_id = max(stamp + next(self._serial), self._last_id + 1)
        return self._last_id

    def application_flags(self):
        return sum(INTENT_FLAGS[name] for name in self.portal_intents)

    def joined_guilds(self):
        return [guild for guild in self.guilds.values() if self.bot.id in guild.members]

    def hears(self, guild, intent="guilds"):
        """Say whether an event under `intent` in `guild` (None for DMs) would reach the bot."""
        live = self.gateway.session_id and not self._offline
        return live and getattr(self.gateway.intents, intent) and (not guild or self.bot.id in guild.members)

    def hears_in(self, channel, kind):
        """Say whether "messages", "reactions" or "polls" in `channel` would reach the bot."""
        intent = f"guild_{kind}" if channel.guild else f"dm_{kind}"
        return self.hears(channel.guild, intent) and self.can(self.bot, channel)

    def emit(self, name, data):
        """Send a raw gateway event, whatever the bot's intents."""
        self.events.append((name, data))
        self.gateway.dispatch(name, data)

    def repeat(self, name=None):
        """Deliver the latest event again, or the latest one called `name`, such as "MESSAGE_CREATE"."""
        matching = [event for event in self.events if name in (None, event[0])]
        assert matching, f"There is no {name or 'event'} to repeat"
        self.emit(*matching[-1])
