"""The workspace's users. The roster gets only those whom the bot comes across."""

import asyncio
import logging
import math
from collections import deque
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import partial

from bot.chat.platform import Rights
from bot.slack.api import Api, Json, SlackError
from bot.slack.ids import Installation, stored_id
from bot.slack.installation import remember
from bot.slack.pacing import MINUTE, Shared
from memory.store import Memory
from memory.types import Account

logger = logging.getLogger(__name__)

SLACKBOT = "USLACKBOT"  # Its `is_bot` is false.
LIST_PAGES_A_MINUTE = 10  # Half of what Slack allows users.list.
MOST_LOOKED_UP = 20  # For more, everyone is listed.


def teams_of(user: Json) -> set[str]:
    return set(filter(None, (user.get("team_id"), *(user.get("enterprise_user") or {}).get("teams", ()))))


def to_account(user: Json, team: str) -> Account:
    profile = user.get("profile") or {}
    real_name = profile.get("real_name") or user.get("real_name")
    names = list(dict.fromkeys(filter(None, (real_name, profile.get("display_name")))))
    name, *aliases = names or [user.get("name") or user["id"]]
    return Account(
        stored_id(user["id"]),
        name,
        tuple(aliases),
        guest=bool(user.get("is_restricted") or user.get("is_ultra_restricted") or not _belongs(user, team)),
        left=bool(user.get("deleted")),
        bot=bool(user.get("is_bot")) or user["id"] == SLACKBOT,
        timezone=user.get("tz"),
    )


def _belongs(user: Json, team: str) -> bool:
    return team in teams_of(user) and not user.get("is_stranger")


class People:
    def __init__(self, api: Api, memory: Memory, installation: Installation) -> None:
        self._api, self._memory, self._installation = api, memory, installation
        self._accounts: dict[str, Account] = {}
        self._updated: dict[str, int] = {}
        self._enrolled: dict[str, Account] = {}  # As the roster has them.
        self._loading = asyncio.Lock()
        self._listed_at: deque[float] = deque(maxlen=LIST_PAGES_A_MINUTE)
        self._doubted: set[str] = set()  # Not read since an event about them could have been missed.
        self._groups = Shared[list[Json]]()
        self.list_pages = 1
        self.loaded_at = -math.inf

    def doubt_everyone(self) -> None:
        self._doubted = set(self._accounts)

    async def load(self) -> None:
        async with self._loading:
            await self._load()

    async def load_if_affordable(self) -> None:
        if self.list_pages > LIST_PAGES_A_MINUTE:
            return
        async with self._loading:
            recent = sum(self._api.clock.now() - at < MINUTE for at in self._listed_at)
            if recent + self.list_pages <= LIST_PAGES_A_MINUTE:
                await self._load()

    async def confirm(self, user_ids: set[str]) -> None:
        """Read again those among them whose change may have been missed."""
        if self.loaded_at > -math.inf and self._doubted.isdisjoint(user_ids):
            return
        async with self._loading:
            due = self._doubted & user_ids
            if len(due) <= MOST_LOOKED_UP:
                with suppress(SlackError):
                    for user_id in due:
                        await self._look_up(user_id)
            if self.loaded_at == -math.inf or not self._doubted.isdisjoint(due):
                await self._load()

    async def _load(self) -> None:
        await asyncio.to_thread(remember, self._memory, self._installation)
        doubted, clock, pages = self._doubted, self._api.clock, []
        async for page in self._api.pages("users.list", limit=1000):
            pages.append(page["members"])
            self._listed_at.append(clock.now())
        await self.update(user for page in pages for user in page)
        doubted.clear()  # A gap that came meanwhile has a set of its own.
        self.list_pages, self.loaded_at = len(pages), clock.now()

    async def update(self, users: Iterable[Json]) -> None:
        changed = []
        for user in users:
            before, account = self._accounts.get(user["id"]), to_account(user, self._installation.team)
            # A retried event can be older than what is known.
            if user.get("updated", 0) < self._updated.get(user["id"], 0):
                continue
            self._accounts[user["id"]], self._updated[user["id"]] = account, user.get("updated", 0)
            if account != before:
                changed.append(user["id"])
        try:
            await self._save(changed, add=False)
        except BaseException:
            for user_id in changed:  # So that the event's retry still counts as a change.
                self._accounts.pop(user_id, None)
            raise

    async def meet(self, user_ids: Collection[str]) -> dict[str, Account]:
        """Put users on the roster, bots aside. One whom Slack will not describe counts as a guest."""
        for user_id in user_ids:
            if user_id not in self._accounts:
                with suppress(SlackError):
                    await self._look_up(user_id)
        await self.enrol(user_ids)
        return {user_id: self._accounts.get(user_id) or self._unknown(user_id) for user_id in user_ids}

    async def enrol(self, user_ids: Iterable[str]) -> None:
        """Like `meet`, for those who need no call to Slack."""
        await self._save([one for one in user_ids if one in self._accounts], add=True)

    async def rights(self, user_id: str, *, with_groups: bool) -> Rights:
        user = await self._look_up(user_id)
        await self.enrol([user_id])
        # An outsider can be an admin of their own workspace.
        ours = _belongs(user, self._installation.team)
        admin = ours and any(map(user.get, ("is_admin", "is_owner", "is_primary_owner")))
        return Rights(admin, await self._groups_of(user_id) if with_groups else frozenset())

    async def _groups_of(self, user_id: str) -> frozenset[str]:
        try:
            read = partial(self._api.every, "usergroups.list", "usergroups", include_users="true")
            groups = await self._groups.get("", read)
        except SlackError as error:
            logger.warning("Nobody counts as a member of a user group. %s", error)
            return frozenset()
        own = [group for group in groups if user_id in group.get("users", ())]
        return frozenset(group[key] for group in own for key in ("id", "handle", "name"))

    async def _look_up(self, user_id: str) -> Json:
        doubted = self._doubted
        user: Json = (await self._api.call("users.info", user=user_id))["user"]
        await self.update([user])
        doubted.discard(user_id)
        return user

    async def _save(self, user_ids: list[str], *, add: bool) -> None:
        def save() -> None:
            roster, saved = self._memory.roster, {}
            with self._memory.db.transaction():
                for user_id in due:
                    account = self._accounts[user_id]
                    if (add and not account.bot) or roster.account(account.id):
                        roster.see(account)
                        saved[user_id] = account
            self._enrolled.update(saved)

        due = [
            one
            for one in user_ids
            if self._enrolled.get(one) != self._accounts[one] and not (add and self._accounts[one].bot)
        ]
        if due:
            await asyncio.to_thread(save)

    def _unknown(self, user_id: str) -> Account:
        known = self._memory.roster.account(stored_id(user_id))
        return Account(stored_id(user_id), known.name if known else user_id, guest=True)
