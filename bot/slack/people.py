"""The workspace's users. The roster gets only those whom the bot comes across."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Collection, Iterable
from contextlib import suppress

from bot.chat.platform import Rights
from bot.slack.api import Api, Json, SlackError
from bot.slack.ids import Installation, stored_id
from bot.slack.installation import remember
from memory.store import Memory
from memory.types import Account

logger = logging.getLogger(__name__)

SLACKBOT = "USLACKBOT"  # Its `is_bot` is false.
LIST_PAGES_A_MINUTE = 10  # Half of what Slack allows users.list.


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
        self._list_pages = 1
        self.stale = True  # Events may have been missed.

    async def load(self, *, if_affordable: bool = False) -> None:
        """List everyone if events may have been missed or, if asked, whenever the rate limit has room."""
        async with self._loading:
            recent = sum(time.monotonic() - at < 60 for at in self._listed_at)
            if not (self.stale or (if_affordable and recent + self._list_pages <= LIST_PAGES_A_MINUTE)):
                return
            self.stale = False
            try:
                await asyncio.to_thread(remember, self._memory, self._installation)
                pages = [page["members"] async for page in self._api.pages("users.list", limit=500)]
            except BaseException:
                self.stale = True
                raise
            self._list_pages = len(pages)
            self._listed_at.extend([time.monotonic()] * len(pages))
            await self.update(user for page in pages for user in page)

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
            groups = (await self._api.call("usergroups.list", include_users="true"))["usergroups"]
        except SlackError as error:
            logger.warning("Nobody counts as a member of a user group. %s", error)
            return frozenset()
        own = [group for group in groups if user_id in group.get("users", ())]
        return frozenset(group[key] for group in own for key in ("id", "handle", "name"))

    async def _look_up(self, user_id: str) -> Json:
        user: Json = (await self._api.call("users.info", user=user_id))["user"]
        await self.update([user])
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
