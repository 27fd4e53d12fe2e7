"""What a server holds. Read these freely; change them through the stand-in, so that events are sent."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

TEXT, DM, VOICE, PUBLIC_THREAD, PRIVATE_THREAD, FORUM = 0, 1, 2, 11, 12, 15
IS_GUEST = 1 << 4
EPHEMERAL, LOADING, HAS_SNAPSHOT, COMPONENTS_V2 = 1 << 6, 1 << 7, 1 << 14, 1 << 15
EPOCH_MS = 1420070400000


def now():
    return datetime.now(UTC)


def strings(value):
    """Yield every string nested in a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def flatten(components):
    """Yield every component, however deeply it is nested."""
    for component in components:
        yield component
        yield from flatten(component.get("components", []))
        yield from flatten([component[key] for key in ("component", "accessory") if key in component])


@dataclass(eq=False)
class User:
    """An account, which may be in several guilds. Clear `accepts_dms` to refuse the bot with 50007."""

    id: int
    name: str
    global_name: str | None = None
    bot: bool = False
    accepts_dms: bool = True
    adult: bool = True  # No bot is told this.

    @property
    def mention(self):
        return f"<@{self.id}>"


@dataclass(eq=False)
class Role:
    """A role; `bot_id` marks a bot's managed one."""

    id: int
    name: str
    guild: Guild = field(repr=False)
    permissions: int = 0
    bot_id: int | None = None

    @property
    def mention(self):
        return "@everyone" if self.id == self.guild.id else f"<@&{self.id}>"


@dataclass(eq=False)
class Member:
    """A user's standing in one guild, found at `guild.members[user.id]`."""

    user: User
    nick: str | None = None
    roles: list[Role] = field(default_factory=list)
    joined_at: datetime = field(default_factory=now)
    guest_in: Channel | None = None  # The voice channel that a guest was invited to.


@dataclass(eq=False)
class Guild:
    """A server. `roles`, `members` and `channels` (threads included) are keyed by id."""

    id: int
    name: str
    owner: User = field(repr=False)
    roles: dict[int, Role] = field(default_factory=dict, repr=False)
    members: dict[int, Member] = field(default_factory=dict, repr=False)
    channels: dict[int, Channel] = field(default_factory=dict, repr=False)
    bot_role: Role | None = field(default=None, repr=False)

    @property
    def everyone(self):
        return self.roles[self.id]


@dataclass(eq=False)
class Channel:
    """A text or voice channel, forum, thread or DM.

    `messages` holds, by id, what history would return. `members` is a thread's members or a DM's
    recipient. `overwrites` maps a role or user to its allowed and denied bits.
    """

    id: int
    name: str
    type: int
    guild: Guild | None = field(default=None, repr=False)
    parent: Channel | None = field(default=None, repr=False)
    owner: User | None = field(default=None, repr=False)
    overwrites: dict[Role | User, tuple[int, int]] = field(default_factory=dict, repr=False)
    members: list[User] = field(default_factory=list, repr=False)
    messages: dict[int, Message] = field(default_factory=dict, repr=False)
    archived: bool = False
    locked: bool = False
    nsfw: bool = False
    typing_until: float = field(default=0, repr=False)  # The bot's, by `time.monotonic`.
    archive_changed_at: datetime = field(default_factory=now, repr=False)

    @property
    def mention(self):
        return f"<#{self.id}>"

    @property
    def shows_typing(self):
        return self.typing_until > time.monotonic()

    @property
    def threads(self):
        return [channel for channel in self.guild.channels.values() if channel.parent is self]


@dataclass(eq=False)
class Poll:
    question: str
    answers: dict[int, str]
    expiry: datetime
    multiple: bool = False
    closed: bool = False
    counted: bool = True  # Discord may leave the counts out.
    votes: dict[int, list[User]] = field(default_factory=dict)

    def id_of(self, answer):
        return next(id_ for id_, text in self.answers.items() if text == answer)


@dataclass(eq=False)
class Message:
    """A message as it stands now.

    `history` holds a copy of each earlier version, oldest first. `pings` lists whom the bot's message
    would notify: user and role mentions, "@everyone" or "@here". `viewer` alone sees an ephemeral one.
    """

    id: int
    channel: Channel
    author: User
    content: str = ""
    embeds: list[dict] = field(default_factory=list)
    components: list[dict] = field(default_factory=list, repr=False)
    files: dict[str, str] = field(default_factory=dict, repr=False)  # name -> contents
    type: int = 0
    flags: int = 0
    reply_to: Message | None = field(default=None, repr=False)
    forwarded: Message | None = field(default=None, repr=False)
    mentions_replied: bool = field(default=False, repr=False)
    webhook_id: int | None = field(default=None, repr=False)
    application_id: int | None = field(default=None, repr=False)
    interaction_metadata: dict | None = field(default=None, repr=False)
    viewer: User | None = field(default=None, repr=False)
    reactions: dict[str, list[User]] = field(default_factory=dict, repr=False)
    super_reactions: dict[str, list[User]] = field(default_factory=dict, repr=False)
    poll: Poll | None = field(default=None, repr=False)
    edited_at: datetime | None = field(default=None, repr=False)
    deleted: bool = False
    history: list[Message] = field(default_factory=list, repr=False)
    pings: list[str] = field(default_factory=list, repr=False)

    @property
    def created_at(self):
        return datetime.fromtimestamp(((self.id >> 22) + EPOCH_MS) / 1000, UTC)

    @property
    def ephemeral(self):
        return bool(self.flags & EPHEMERAL)

    @property
    def loading(self):
        """Whether this is still the "thinking" placeholder of a deferred response."""
        return bool(self.flags & LOADING)

    @property
    def text(self):
        """Every string in the content, embeds, components and files, one per line."""
        return "\n".join(filter(None, strings([self.content, self.embeds, self.components, self.files])))

    @property
    def buttons(self):
        """The buttons' payloads, by label."""
        buttons = [item for item in flatten(self.components) if item["type"] == 2]
        return {button.get("label") or button["emoji"]["name"]: button for button in buttons}

    @property
    def link(self):
        guild = self.channel.guild
        return f"https://discord.com/channels/{guild.id if guild else '@me'}/{self.channel.id}/{self.id}"
