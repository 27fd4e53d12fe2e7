"""Reading a channel's history. A page covers only what Slack would certainly have shown."""

import asyncio
import logging
import math
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Collection, Iterable
from dataclasses import replace

from bot.chat.platform import HistoryPage
from bot.slack.api import Api, Json, SlackError
from bot.slack.ids import stored_id, ts_of
from bot.slack.messages import Messages
from memory.chat.capture import SECONDS_A_DAY
from memory.store import Memory

logger = logging.getLogger(__name__)

PAGE_SIZE = 200
WHOLE_AFTER = SECONDS_A_DAY / 2  # Less than a day, so that each daily reading is a whole one.
NEVER_HIDDEN = 89 * SECONDS_A_DAY  # A free workspace hides what is older than 90 days.
LIVELY = 7 * SECONDS_A_DAY  # Threads that were active this long before the last scan are always read.


class History:
    def __init__(self, api: Api, memory: Memory, messages: Messages) -> None:
        self._api, self._memory, self._messages = api, memory, messages
        self._read_whole_at: dict[str, float] = {}

    def through(self, api: Api) -> "History":
        return History(api, self._memory, self._messages)

    async def pages(
        self, channel: str, state: Json, scanned_until: float | None
    ) -> AsyncIterator[HistoryPage]:
        """Each thread costs a call, so quiet ones are read only after a start, and then daily."""
        began, resumed = self._api.clock.now(), bool(state)
        whole = began - self._read_whole_at.get(channel, -math.inf) > WHOLE_AFTER
        active_since = 0 if whole or scanned_until is None else scanned_until - LIVELY
        refusals: list[SlackError] = []
        async for page in self._read(channel, state, active_since, refusals):
            yield page
        if refusals:
            logger.warning("Could not read earlier thread replies in %s. %s", stored_id(channel), refusals[0])
        elif whole and not resumed:
            self._read_whole_at[channel] = began

    def latest(self, channel: str, since: float | None) -> AsyncIterator[HistoryPage]:
        """What was posted since a time. With none, it goes back for as long as it is read."""
        return self._read(channel, {}, since or time.time() - LIVELY, [], oldest=since)

    async def _read(
        self,
        channel: str,
        state: Json,
        active_since: float,
        refusals: list[SlackError],
        oldest: float | None = None,
    ) -> AsyncIterator[HistoryPage]:
        began, stored = time.time(), await asyncio.to_thread(self._stored_replies, channel)
        bounds = {"oldest": oldest and f"{oldest:.6f}", "latest": state.get("latest")}
        async for page in self._api.pages(
            "conversations.history", channel=channel, limit=PAGE_SIZE, **bounds
        ):
            shown = {message["ts"]: message for message in page["messages"]}
            end = float(state.get("latest", math.inf))
            start = min(map(float, shown), default=end)
            if not (
                page["has_more"] or page["is_limited"] or (page["response_metadata"] or {}).get("next_cursor")
            ):
                start = min(start, max(began - NEVER_HIDDEN, (oldest or 0) + 1))
            yield await self._page(channel, shown.values(), (start, end), _top_level_before(end), state)

            threads = {ts for ts, message in shown.items() if message.get("reply_count")}
            for ts in sorted(threads | {ts for ts in stored if start <= float(ts) < end}, reverse=True):
                parent, replies = shown.get(ts), stored.get(ts, set())
                if parent and _is_quiet(parent, len(replies), active_since):
                    continue
                try:
                    yield await self._thread(channel, ts, replies, parent_gone=parent is None)
                except SlackError as error:
                    if not error.lasting:
                        raise
                    refusals.append(error)
            if shown:
                state = {"latest": min(shown)}

    async def _thread(
        self, channel: str, ts: str, stored: Collection[str], *, parent_gone: bool
    ) -> HistoryPage:
        try:
            reading = self._api.pages("conversations.replies", channel=channel, ts=ts, limit=PAGE_SIZE)
            pages = [page async for page in reading]
        except SlackError as error:
            if not (parent_gone and error.code == "thread_not_found"):
                raise
            pages = []
        if pages and (pages[-1]["has_more"] or any(page["is_limited"] for page in pages)):
            stored = ()
        replies = {one["ts"]: one for page in pages for one in page["messages"] if one["ts"] != ts}
        times = [float(ts_of(id_)) for id_ in stored] or [0]
        return await self._page(
            channel, replies.values(), (min(times), max(times)), lambda id_, _: id_ in stored, {"latest": ts}
        )

    async def _page(
        self,
        channel: str,
        messages: Iterable[Json],
        span: tuple[float, float],
        covers: Callable[[str, str | None], bool],
        state: Json,
    ) -> HistoryPage:
        heard, present = [], set()
        for message in messages:
            if message.get("subtype") != "tombstone":
                present.add(stored_id(channel, message["ts"]))
            if one := await self._messages.to_heard(channel, message):
                heard.append(
                    replace(one, reactions=await self._messages.reactions(self._api, channel, message))
                )
        return HistoryPage(heard, present, *span, covers, state)

    def _stored_replies(self, channel: str) -> dict[str, set[str]]:
        """Their ids, by the ts of their thread."""
        capture, replies = self._memory.capture, defaultdict(set)
        for id_, thread in capture.stored_between(
            stored_id(channel), 0, math.inf, capture.last_seq()
        ).items():
            if thread:
                replies[ts_of(thread)].add(id_)
        return replies


def _top_level_before(end: float) -> Callable[[str, str | None], bool]:
    return lambda id_, thread: thread is None and float(ts_of(id_)) < end


def _is_quiet(parent: Json, stored_replies: int, active_since: float) -> bool:
    lost_replies = parent.get("reply_count", 0) < stored_replies
    return not lost_replies and float(parent.get("latest_reply", math.inf)) < active_since
