"""Where the private answer to an interaction is shown: in a channel, or in a modal."""

import json
from collections.abc import AsyncIterator
from dataclasses import asdict, dataclass

from bot.chat.view import WORKING, View
from bot.slack import blocks
from bot.slack.api import Api, SlackError, respond


@dataclass(frozen=True)
class InChannel:
    """What a `response_url` is tied to. It can replace the message that was pressed, and no other."""

    channel: str
    response_url: str
    pressed: bool = False
    public: bool = False
    thread_ts: str | None = None

    async def show(self, api: Api, views: AsyncIterator[View]) -> None:
        """Where a reply could not be replaced, only the last view is sent, after a word on the wait."""
        thread, last = {"thread_ts": self.thread_ts} if self.thread_ts else {}, None
        async for view in views:
            if self.pressed and not self.public:
                await self._send(view, replace_original=True)
            elif (last := view).working:
                await self._send(View.of(WORKING), replace_original=False, **thread)
        if last:
            await self._send(last, replace_original=False, **thread)

    async def _send(self, view: View, **options: object) -> None:
        await respond(self.response_url, blocks.to_message(view) | {"response_type": "ephemeral", **options})


@dataclass(frozen=True)
class InDialog:
    channel: str
    view_id: str
    title: str

    @classmethod
    async def open(cls, api: Api, trigger_id: str, channel: str, title: str) -> "InDialog":
        """A trigger lasts three seconds, so a placeholder comes first."""
        placeholder = blocks.to_dialog(View((), working=True), title, channel)
        opened = await api.call("views.open", trigger_id=trigger_id, view=placeholder)
        return cls(channel, opened["view"]["id"], title)

    async def show(self, api: Api, views: AsyncIterator[View]) -> None:
        async for view in views:
            try:
                dialog = blocks.to_dialog(view, self.title, self.channel)
                await api.call("views.update", view_id=self.view_id, view=dialog)
            except SlackError as error:
                if error.code != "not_found":
                    raise
                return  # They have closed it.


Origin = InChannel | InDialog


def to_metadata(action: str, origin: Origin | None) -> str:
    """What a form must remember of the button that opened it. One on the Home tab has no origin."""
    return json.dumps([action, origin and asdict(origin)])


def from_metadata(metadata: str) -> tuple[str, Origin | None]:
    action, fields = json.loads(metadata)
    return action, fields and (InDialog(**fields) if "view_id" in fields else InChannel(**fields))
