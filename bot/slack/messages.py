"""Slack's messages as what the assistant hears."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from urllib.parse import quote

from bot.chat.platform import Heard, Place
from bot.slack import markup
from bot.slack.api import Api, Json, SlackError
from bot.slack.channels import Channels
from bot.slack.content import SPEECH, Forward, content_of, poster_of
from bot.slack.ids import Installation, stored_id
from bot.slack.people import People
from memory.store import Memory
from memory.types import Account, Incoming, Purpose


def author_of(message: Json, account: Account | None, bots: Collection[str]) -> Account | None:
    """`account` is that of the message's user. None for a bot that is not among `bots`."""
    user, bot = poster_of(message), message.get("bot_id")
    if account and not account.bot and (not bot or _is_posted_as(account, message)):
        return account
    if {one.removeprefix(stored_id("")) for one in bots}.isdisjoint((user, bot, message.get("app_id"))):
        return None
    if username := message.get("username"):  # A bridge posts for many people.
        return Account(stored_id(bot or user or "", quote(username, safe="")), username, bot=True)
    if account and account.bot:
        return account
    name = (message.get("bot_profile") or {}).get("name")
    return Account(stored_id(bot), name or bot, bot=True) if bot else None


def may_keep(memory: Memory, forward: Forward) -> bool:
    """Not if its original was erased, or may be by someone who has not consented."""
    if memory.capture.was_erased(stored_id(forward.channel, forward.ts)):
        return False
    if not forward.user:
        return memory.capture.everyone_consents()
    if memory.roster.account(stored_id(forward.user)) is None:
        return not memory.policy.opt_in
    return memory.capture.consents(stored_id(forward.user))


def to_incoming(installation: Installation, channel: str, message: Json, author: str, text: str) -> Incoming:
    ts, thread_ts = message["ts"], _parent_ts(message)
    parent = stored_id(channel, thread_ts) if thread_ts else None
    return Incoming(
        stored_id(channel, ts),
        stored_id(channel),
        author,
        float(ts),
        text,
        reply_to=parent,
        thread=parent,
        url=installation.permalink(channel, ts, thread_ts),
        revision=float((message.get("edited") or {}).get("ts", 0)),
    )


def reactions_of(message: Json) -> list[tuple[str, str]] | None:
    """Each (user, emoji). None if Slack lists only some, or if they may be to the words before an edit."""
    given = message.get("reactions", [])
    if "edited" in message or _is_cut_short(message):
        return None
    return [(user, markup.to_emoji(one["name"])) for one in given for user in one["users"]]


def _is_posted_as(account: Account, message: Json) -> bool:
    """An app that posts with a person's token leaves its bot_id, yet readers see the person."""
    described = account.name != poster_of(message)  # A user whom nobody describes may be the app's own.
    return described and message.get("subtype") != "bot_message" and not message.get("username")


def _is_workflow(message: Json) -> bool:
    return "workflow_id" in message or bool((message.get("bot_profile") or {}).get("is_workflow_bot"))


def _is_cut_short(message: Json) -> bool:
    return any(one["count"] > len(one["users"]) for one in message.get("reactions", []))


def _parent_ts(message: Json) -> str | None:
    return message.get("thread_ts") if message.get("thread_ts") != message["ts"] else None


class Messages:
    def __init__(
        self,
        memory: Memory,
        installation: Installation,
        people: People,
        channels: Channels,
        bots: Collection[str],
        is_agent: bool = False,
    ) -> None:
        self._installation, self._people, self._channels = installation, people, channels
        self._memory, self._bots, self._is_agent = memory, bots, is_agent

    async def to_heard(self, channel: str, message: Json, *, direct: bool = False) -> Heard | None:
        """None for notices and ignored bots."""
        author = await self._author(message) if message.get("subtype") in SPEECH else None
        if author is None:
            return None
        content, me = content_of(message, partial(may_keep, self._memory)), self._installation.user
        readable = await self._to_text(content.whole, channel, as_ids=False)
        incoming = to_incoming(self._installation, channel, message, author.id, readable)
        question = None
        if direct or markup.addresses(content.own, me):
            incoming = replace(incoming, purpose=Purpose.QUESTION)
            # Another bot could answer back for ever, and a bridge asks for people outside the workspace.
            if not author.bot or _is_workflow(message):
                question = await self.to_request(markup.without_mention(content.own, me), channel)
        in_thread = self._is_agent or not direct  # The agent pane shows each conversation as a thread.
        place = Place(incoming.channel, _parent_ts(message) or (message["ts"] if in_thread else ""), direct)
        return Heard(incoming, author, place, question)

    async def to_request(self, text: str, channel: str) -> str:
        """A question or a command, with each mention as `<slack:U1>`."""
        return await self._to_text(text, channel, as_ids=True)

    async def reactions(self, api: Api, channel: str, message: Json) -> list[tuple[str, str]] | None:
        if _is_cut_short(message) and "edited" not in message:
            try:
                whole = await api.call("reactions.get", channel=channel, timestamp=message["ts"], full="true")
            except SlackError as error:
                if error.lasting:  # The message has just gone, or the scope is missing.
                    return None
                raise
            message = whole["message"]
        if (given := reactions_of(message)) is None:
            return None
        accounts = await self._people.meet({user for user, _ in given})
        return [(accounts[user].id, emoji) for user, emoji in given if not accounts[user].bot]

    async def _to_text(self, text: str, channel: str, *, as_ids: bool) -> str:
        accounts = await self._people.meet(markup.mentioned_users(text))
        users = {user: f"<{one.id}>" if as_ids else f"@{one.name}" for user, one in accounts.items()}
        channels = {one: await self._channels.name(one, channel) for one in markup.unlabelled_channels(text)}
        return markup.to_text(text, users, channels)

    async def _author(self, message: Json) -> Account | None:
        user, bot = poster_of(message), message.get("bot_id")
        if user == self._installation.user or bot == self._installation.bot:
            return None
        account = (await self._people.meet([user]))[user] if user else None
        return author_of(message, account, self._bots)
