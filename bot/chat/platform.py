"""What the bot needs from a chat platform, and the values that pass between them.

Account, channel and message ids start with the platform's name and a colon. In a question or a command,
an adapter writes each @-mention as the account's id in angle brackets: `<slack:U1>`.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from bot.chat.view import View
from memory.errors import SaysoError
from memory.types import Account, Incoming

# `Platform.refresh`, for channels of any platform.
Refresh = Callable[[Collection[str], str], Awaitable[None]]


def channel_of(reference: str) -> str:
    """Where a posted message is."""
    return ":".join(reference.split(":")[:2])


class PlatformError(SaysoError):
    """The platform refused a call. The message holds its error code, and never message text or a token."""

    def __init__(self, message: str, *, lasting: bool = True, gone: bool = False) -> None:
        super().__init__(message)
        self.lasting = lasting  # False if trying again later may work.
        self.gone = gone  # The message, or its channel, has been deleted.


@dataclass(frozen=True)
class Place:
    """Where a reply goes."""

    channel: str  # The stored channel, whose audience applies.
    address: str = ""  # The platform's own note of the thread or message to reply under.
    direct: bool = False  # A direct message with the asker alone.


@dataclass(frozen=True)
class Heard:
    message: Incoming
    author: Account
    place: Place
    question: str | None = None  # Without the bot's mention, if it was addressed to the bot.
    reactions: Sequence[tuple[str, str]] | None = None  # Every (account, emoji), where history gives them.
    replies_to_bot: bool = False  # Where the platform says so. Otherwise its thread shows it.
    as_chat: str = ""  # Its text if it turns out to be no question, where that differs.
    may_ask: bool = False  # It is stored as chat, and answered only if a model takes it for an order.


@dataclass(frozen=True)
class Rights:
    admin: bool = False  # The platform's own admins and owners.
    roles: frozenset[str] = frozenset()  # Names and ids of roles or user groups.


@dataclass(frozen=True)
class HistoryPage:
    """Every message between `start` and `end`, among those that `covers` is true of.

    A stored message that the page covers and lacks was deleted. `covers` takes its id and its thread.
    """

    heard: Sequence[Heard]
    present: Collection[str]  # Ids of all that exist, ignored bots' and notices included.
    start: float
    end: float
    covers: Callable[[str, str | None], bool]
    state: dict[str, Any] = field(default_factory=dict)  # JSON from which `history` resumes after this page.


class Platform(Protocol):
    """Calls raise `PlatformError`, after waiting out any rate limit."""

    name: str
    whispers_in_channels: bool  # Otherwise `whisper` is a direct message, which is never sent unasked.

    async def run(self) -> None:
        """Connect, and feed the `Assistant` until cancelled. Raises `SaysoError` for a wrong token."""

    async def connected(self) -> bool:
        """Whether its events are arriving, or about to be replayed. It asks the platform nothing."""

    def fits(self, view: View) -> bool:
        """Whether it can be sent as one message, with room for three more buttons."""

    def may_post(self, channel: str) -> bool:
        """False if the bot is known to lack the right. It asks the platform nothing."""

    async def post(self, place: Place, view: View) -> str:
        """Return a reference for `edit` and `delete`, which starts with the channel's id and a colon."""

    async def edit(self, reference: str, view: View) -> None: ...

    async def delete(self, reference: str) -> None: ...

    async def show_working(self, place: Place, on: bool) -> float | None:
        """Show or clear the working indicator. If it lapses, return the seconds until it must be renewed."""

    async def direct_place(self, account: str) -> Place:
        """Where to `post` a direct message that the account has asked for."""

    async def whisper(self, place: Place, account: str, view: View) -> None:
        """Show something to one account alone."""

    async def rights(self, account: str, channel: str) -> Rights:
        """As they are now, never from a cache that could be stale."""

    async def refresh(self, channels: Collection[str], viewer: str | None = None) -> None:
        """Store again who can read these channels, sealing any that cannot be read.

        `viewer` is the channel that a reply will appear in, which is among them, or the one account that
        will see it. What cannot bear on that viewer's audience may be left as it is.
        """

    def listens_by_default(self, channel: str) -> bool:
        """Whether the bot was invited to, or configured for, a channel that no admin has switched."""

    def history(
        self, channel: str, state: dict[str, Any], scanned_until: float | None
    ) -> AsyncIterator[HistoryPage]:
        """A channel's messages and threads, newest first, resuming from `state` if it is not empty."""
