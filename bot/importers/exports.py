"""Storing a platform's export as the live bot would have stored the same messages."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache, partial
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel, ValidationError

from bot.chat.follow_ups import with_purpose
from bot.chat.platform import Heard
from bot.importers.pipeline import Progress, batches, count, store_all
from memory.audience import Channel
from memory.chat.capture import Outcome
from memory.chat.imported import adopt_accounts, adopt_channel, stored_revisions
from memory.errors import SaysoError
from memory.language.text import storable
from memory.store import Memory
from memory.types import NEXT_REVISION, Account, Incoming, Purpose

QUESTION = "question"  # Stored, but never evidence.
REREAD = "reread"
BOT_NAME = "sayso"  # Tells the bot from other bots until it has run with this data folder.


class Skipped(StrEnum):
    DIRECT = "direct messages, which never become team memory"
    NOTICE = "joins, pins and other notices"
    BOT = "from bots that slack.bots or discord.bots does not list"
    OWN = "Sayso's own replies"
    NO_AUTHOR = "no author"
    DELETED = "deleted before the export"
    UNLISTED = "in a folder that the export's channel lists do not name"
    OTHER_WORKSPACE = "in the organisation's other workspaces"
    SWITCHED_OFF = "in a channel that is switched off"


@dataclass(frozen=True)
class Said:
    heard: Heard
    others: Sequence[Account]  # The people whom it mentions, or who reacted.
    replaces: Sequence[str] = ()  # The ids under which a poorer export stored it.

    @property
    def message(self) -> Incoming:
        return self.heard.message


@dataclass(frozen=True)
class Deleted:
    id: str


Entry = Said | Deleted | Skipped | Outcome
Shape = TypeVar("Shape", bound=BaseModel)


class Export(Protocol):
    @property
    def channels(self) -> Sequence[Channel]:
        """A parent comes before its threads."""

    @property
    def members(self) -> Sequence[Account]:
        """Those who read its channels."""

    def entries(self) -> Iterator[Entry]:
        """Read the export from its start."""


def checked(shape: type[Shape], value: Any, where: str) -> Shape:
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"])) or "its content"
        cause = "it must be an object" if first["type"] == "model_type" else first["msg"]
        raise SaysoError(f"{where}: cannot read {field} ({cause}).") from None


def import_export(memory: Memory, export: Export, name: str, progress: Progress) -> Counter[str]:
    """It is read whole first, so a broken file stores nothing."""
    if not (total := count(export.entries(), progress)):
        raise SaysoError(f"{name} holds no messages.")
    for channel in export.channels:
        adopt_channel(memory, channel)
    for accounts in batches(export.members):
        adopt_accounts(memory, accounts)
    outcomes = store_all(memory, export.entries(), partial(store_batch, memory), total, progress)
    memory.erasure.scrub()  # An edit or a deletion in the export erases the words that were stored.
    return outcomes


def store_batch(memory: Memory, batch: list[Entry]) -> list[str]:
    said, switched = [one for one in batch if isinstance(one, Said)], cache(memory.channels.switched)

    def store(entry: Entry) -> str:
        if isinstance(entry, Skipped | Outcome):
            return entry
        if isinstance(entry, Deleted):
            memory.erasure.messages([entry.id])
            return Skipped.DELETED
        message = entry.message
        if stored.get(message.id, -1) >= message.revision:
            rereadable = stored[message.id] == message.revision and switched(message.channel) is not False
            return _reread(memory, entry) if rereadable else Outcome.DUPLICATE
        if switched(message.channel) is False:
            if message.revision:
                memory.erasure.revision(message.id, message.revision)
            return Skipped.SWITCHED_OFF
        return _store(memory, entry)

    with memory.db.transaction():
        stored = stored_revisions(memory, (one.message.id for one in said))
        heard = (one for one in said if switched(one.message.channel) is not False)
        adopt_accounts(memory, (account for one in heard for account in (*one.others, one.heard.author)))
        return list(map(store, batch))


def _store(memory: Memory, said: Said) -> str:
    message = with_purpose(memory, said.heard).message
    memory.erasure.messages(said.replaces)
    outcome = memory.capture.store(message)
    if outcome in (Outcome.STORED, Outcome.EDITED):  # Otherwise one that was taken back could return.
        for account, emoji in said.heard.reactions or ():
            memory.capture.react(message.id, account, emoji)
    if outcome is Outcome.CONFLICT:  # The platform's id is proof. Only a name in the text can differ.
        return Outcome.DUPLICATE
    return QUESTION if outcome is Outcome.STORED and message.purpose is Purpose.QUESTION else outcome


def _reread(memory: Memory, said: Said) -> str:
    """Replace what an earlier version stored without all its text, or under the wrong author."""
    message, author = with_purpose(memory, said.heard).message, said.heard.author
    rows = memory.db.rows(
        """SELECT text, purpose, account, bot, has_left FROM messages JOIN accounts ON accounts.id = account
        WHERE messages.id = ?""",
        message.id,
    )
    for text, purpose, account, by_bot, has_left in rows:
        # A bot's blocks replace its text. Anyone else's other parts come beside theirs.
        by_app = by_bot and not has_left  # A deleted account passes for a bot that has left.
        fuller = set(text.splitlines()) < set(storable(message.text).splitlines())
        fuller |= by_app and len(text) < len(message.text)
        posted_by_app, shared_id = by_app and not author.bot, author.id.startswith(f"{account}-")
        addressed = said.heard.question is not None
        is_chat_now = addressed and (purpose, message.purpose) == (Purpose.QUESTION, Purpose.CHAT)
        if fuller or posted_by_app or shared_id or is_chat_now:
            revision = message.revision + NEXT_REVISION
            memory.erasure.revision(message.id, revision)
            heard = replace(said.heard, message=replace(said.message, revision=revision))
            outcome = _store(memory, replace(said, heard=heard))
            return REREAD if outcome in (Outcome.STORED, QUESTION) else outcome
    return Outcome.DUPLICATE
