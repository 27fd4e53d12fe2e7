"""Reading what no event brought: everything after an outage, and little after a socket's routine refresh."""

import logging
from collections.abc import Iterable
from contextlib import suppress

from bot.chat.assistant import Assistant
from bot.slack.api import Api, CallsSpentError, SlackError
from bot.slack.channels import Channels
from bot.slack.history import History
from bot.slack.ids import stored_id
from bot.slack.people import LIST_PAGES_A_MINUTE, People
from memory.chat.capture import SECONDS_A_DAY

logger = logging.getLogger(__name__)

CALLS_A_REFRESH = 20


class CatchUp:
    def __init__(
        self, api: Api, assistant: Assistant, people: People, channels: Channels, history: History
    ) -> None:
        self._api, self._assistant, self._memory = api, assistant, assistant.memory
        self._people, self._channels, self._history = people, channels, history
        self._visited_at: dict[str, float] = {}
        self.has_listed = False  # It is known which channels the bot is in.

    async def after_outage(self) -> None:
        """Whole histories can take hours, so every channel's missed messages come first."""
        channels, scanned = self._channels, []
        await self._people.load()
        for channel in self._busiest_first(await self._list(with_archives=True)):
            await self._api.paces["conversations.members"].until_idle()
            await channels.read_members(channel)
            await channels.join_if_unread(channel)
            self._visited_at[channel] = self._api.clock.now()
            if since := self._memory.channels.scan_progress(stored_id(channel))[0]:
                await self._skim(channel, self._api, since)
                scanned.append(channel)
            else:
                self._assistant.catch_up(stored_id(channel))
        for channel in scanned:
            self._assistant.catch_up(stored_id(channel))

    async def after_refresh(self) -> None:
        """The gap was an instant, so the calls go where something is likeliest to have happened in it."""
        channels, people = self._channels, self._people
        left = CALLS_A_REFRESH - 1  # One opened the socket.
        if everyone_is_read := people.list_pages <= LIST_PAGES_A_MINUTE:
            await people.load()
            left -= people.list_pages
        known = await self._take_up_new_channels(with_archives=False)
        left -= channels.descriptions.list_pages
        busiest = self._busiest_first(known)[: max(left, 0)]
        for done, channel in enumerate(busiest):
            share = left // (len(busiest) - done)
            await self._skim(channel, api := self._api.limited_to(share))
            left -= share - int(api.calls_left)
        for channel in busiest if everyone_is_read else ():
            if (left := left - channels.member_pages.get(channel, 1)) >= 0:
                await channels.read_members(channel)

    async def next_round(self) -> None:
        """Try unread channels again, and give one channel its daily reading."""
        channels, now = self._channels, self._api.clock.now()
        for channel in [one for one, due in channels.unread.items() if due <= now]:
            await channels.read(channel)
            if channel not in channels.unread:
                self._assistant.catch_up(stored_id(channel))
        if not self.has_listed:
            return
        if now - self._people.loaded_at > SECONDS_A_DAY:
            await self._people.load()
            await self._take_up_new_channels(with_archives=True)
        for channel in channels.joined:
            if now - self._visited_at.setdefault(channel, now) > SECONDS_A_DAY:
                self._visited_at[channel] = now
                await channels.read(channel)
                self._assistant.catch_up(stored_id(channel))
                return

    async def _take_up_new_channels(self, *, with_archives: bool) -> set[str]:
        """Return the others that the bot is in."""
        known = set(self._channels.joined)
        listed = await self._list(with_archives=with_archives)
        for channel in listed - known:
            await self._channels.read_members(channel)
            await self._channels.join_if_unread(channel)
            self._assistant.catch_up(stored_id(channel))
        return listed & known

    async def _list(self, *, with_archives: bool) -> set[str]:
        """Return the bot's channels, once those that have changed or gone are stored as they now are."""
        channels = self._channels
        channels.forget_names()
        listed = await channels.descriptions.read_all()
        stored = listed & channels.stored().keys()
        if not self.has_listed:
            channels.joined |= stored
        for channel in sorted(filter(channels.has_changed, stored)):
            await channels.read_members(channel)
        self.has_listed = True
        for channel in sorted((channels.in_use() if with_archives else channels.joined) - listed):
            if channels.is_frozen(channel):
                await channels.read_members(channel)
            else:
                await self._api.paces["conversations.info"].until_idle()
                await channels.read(channel)
        return listed

    async def _skim(self, channel: str, api: Api, since: float | None = None) -> None:
        if not self._assistant.listens(stored_id(channel)):
            return
        try:
            with suppress(CallsSpentError):
                pages = self._history.through(api).latest(channel, since)
                await self._assistant.backfill.skim(stored_id(channel), pages)
        except SlackError as error:
            logger.warning("Could not read the latest messages of %s. %s", stored_id(channel), error)
            if not error.lasting:
                self._assistant.backfill.failed.add(stored_id(channel))

    def _busiest_first(self, channels: Iterable[str]) -> list[str]:
        def last_message(channel: str) -> float:
            newest = "SELECT coalesce(max(ts), 0) FROM messages WHERE channel = ?"
            return float(self._memory.db.value(newest, stored_id(channel)))

        return sorted(sorted(channels), key=last_message, reverse=True)
