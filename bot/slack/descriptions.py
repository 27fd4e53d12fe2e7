"""The newest that Slack has said of each channel: its name and type, but not its members."""

import itertools
from functools import partial

from bot.slack.api import Api, Json, SlackError
from bot.slack.pacing import Shared

NOT_OURS = ("channel_not_found", "not_in_channel")
_SHARED = ("is_shared", "is_ext_shared", "is_org_shared", "is_pending_ext_shared")


def is_shared(info: Json) -> bool:
    return any(map(info.get, _SHARED))


def is_private(info: Json) -> bool:
    return bool(info.get("is_private", True))


class Descriptions:
    def __init__(self, api: Api) -> None:
        self._api, self._turns = api, itertools.count()
        self._newest: dict[str, tuple[int, Json]] = {}
        self._one, self._listing = Shared[None](), Shared[set[str]]()
        self.list_pages = 1

    def of(self, channel: str) -> Json:
        """Empty for a channel that Slack does not show to the bot."""
        return self._newest.get(channel, (0, {}))[1]

    def amend(self, channel: str, **facts: bool) -> None:
        """Add what an event says, which outdates every reading that is under way."""
        info = self.of(channel)
        self._note(channel, next(self._turns), info and info | facts)

    async def read(self, channel: str) -> None:
        await self._one.get(channel, partial(self._read, channel))

    async def read_all(self) -> set[str]:
        """Describe the channels that the bot is in, and return them."""
        return await self._listing.get("", self._read_all)

    async def channels_of(self, user: str) -> set[str]:
        """Those that the user is in, less private ones that the bot is not."""
        return {info["id"] for page in await self._list(user) for info in page}

    async def _read(self, channel: str) -> None:
        began = next(self._turns)
        try:
            info = (await self._api.call("conversations.info", channel=channel))["channel"]
        except SlackError as error:
            if error.code not in NOT_OURS:
                raise
            info = {}
        self._note(channel, began, {} if info.get("is_im") or info.get("is_mpim") else info)

    async def _read_all(self) -> set[str]:
        began, pages = next(self._turns), await self._list(None)
        self.list_pages, listed = len(pages), {info["id"]: info for page in pages for info in page}
        for channel, info in listed.items():
            self._note(channel, began, info)
        return set(listed)

    async def _list(self, user: str | None) -> list[list[Json]]:
        kinds = "public_channel,private_channel"
        pages = self._api.pages("users.conversations", user=user, types=kinds, limit=999)
        return [page["channels"] async for page in pages]

    def _note(self, channel: str, began: int, info: Json) -> None:
        if channel not in self._newest or self._newest[channel][0] < began:
            self._newest[channel] = began, info
