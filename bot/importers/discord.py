"""Reading DiscordChatExporter's files, with mentions as tokens or already written as names."""

import re
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence

from bot.chat.platform import Heard, Place
from bot.discord.authors import DELETED_USER, deleted_account, webhook_account
from bot.discord.content import SPEECH, Shown, to_markup
from bot.discord.identity import recall
from bot.discord.ids import NAME, Location, time_of, to_id, to_snowflake
from bot.discord.markup import as_account, with_names, without_skin_tone
from bot.importers.discord_content import Contents, answers_of
from bot.importers.discord_shapes import Message, Part, User
from bot.importers.discord_stand_ins import fate_of_original, stand_ins_for
from bot.importers.exports import BOT_NAME, Entry, Said, Skipped
from bot.importers.pipeline import scratch_database
from memory.audience import Channel
from memory.chat.imported import stored_revisions
from memory.store import Memory
from memory.types import Account, Incoming, platform_of

_PUBLIC_THREADS = ("GuildPublicThread", "GuildNewsThread")
_PRIVATE_THREAD = "GuildPrivateThread"
_NAMED_CHANNEL = re.compile(r"(?<![\w/<])#([^\s#.,:;!?()'\"*]+)")


class DiscordExport:
    members: Sequence[Account] = ()  # An export lists none.

    def __init__(self, memory: Memory, parts: Iterable[Part], bots: Collection[str]) -> None:
        self._memory, self._bots = memory, bots
        # Parents go before their threads, and each place's parts in order.
        self._parts = sorted(parts, key=lambda one: (_is_thread(one), one.place.id, one.first_message))
        found = [channel for part in self._parts if not _is_direct(part) for channel in _channels(part)]
        self.channels = list({channel.id: channel for channel in found}.values())
        self._forums, self._contents = self._find_forums(), Contents(memory, self._parts)
        stored = memory.channels.all()
        servers = {one.server or 0 for one in self._parts} | {
            to_snowflake(one.space) for one in stored.values()
        }
        known = list(filter(None, (recall(memory, server) for server in servers)))
        self._own_users, self._own_roles = {one.user for one in known}, {one.role for one in known}
        self._open_channels = {id_: one.name for id_, one in stored.items() if one.open_to_all}
        names = {one.name for one in (*self.channels, *stored.values()) if platform_of(one.id) == NAME}
        self._hidden_names = names - set(self._open_channels.values())
        # The first reading of the export completes these for the second, which stores it.
        self._own_names = {BOT_NAME, BOT_NAME.title()}
        self._roles = {part.server or 0: "everyone" for part in self._parts}

    def entries(self) -> Iterator[Entry]:
        with scratch_database() as replies:
            replies.execute("CREATE TABLE replies (id INTEGER PRIMARY KEY, question INTEGER)")
            for part in self._parts:
                at = self._locate(part)
                for message in part.messages():
                    yield Skipped.DIRECT if _is_direct(part) else self._to_entry(part, at, message, replies)

    def _to_entry(self, part: Part, at: Location, message: Message, replies: sqlite3.Connection) -> Entry:
        user, reference = message.author, message.reference
        for one in (user, *message.mentions):
            self._learn_from(one)
        if (shown := self._contents.to_shown(message, at)) is None:
            return Skipped.NOTICE
        referred = reference.message_id if reference and message.type == "Reply" else None
        if user.id in self._own_users:
            replies.execute("INSERT OR REPLACE INTO replies VALUES (?, ?)", (message.id, referred))
            return Skipped.OWN
        if user.is_bot and user.id != DELETED_USER and str(user.id) not in self._bots:
            return Skipped.BOT
        # The bot's replies are never stored, so a follow-up hangs on the question.
        [answered] = replies.execute("SELECT max(question) FROM replies WHERE id = ?", [referred]).fetchone()
        reply_to = None
        if reference and referred:
            reply_to = to_id(reference.channel_id or at.lies_in, answered or referred)
        # Outside a forum, a thread's first message lies in the parent channel.
        lies = Location(at.channel, at.channel) if message.id == at.lies_in and not at.in_forum else at
        id_ = to_id(lies.lies_in, message.id)
        author = deleted_account(message.id) if user.id == DELETED_USER else _to_account(user)
        if part.precision and (
            fate := fate_of_original(self._memory, at.lies_in, message.id, user.id, part.precision)
        ):
            return fate
        text = self._text(message, shown)
        question = self._question(message, follows_up=bool(answered)) if shown.type in SPEECH else None
        incoming = Incoming(
            id_,
            to_id(at.channel),
            author.id,
            time_of(message.id),
            text if question is None else question,
            reply_to or (None if lies.starter == id_ else lies.starter),
            lies.starter,
            None if part.precision else lies.link(part.server, message.id),
            message.timestamp_edited.timestamp() if message.timestamp_edited else 0,
        )
        reactions = _reactions_and_votes(message)
        people = filter(_is_someone, (*(one for one, _ in reactions), *message.mentions))
        replaces = [] if part.precision else stand_ins_for(self._memory, at.lies_in, message.id, user.id)
        given = [(to_id(one.id), emoji) for one, emoji in reactions]
        heard = Heard(incoming, author, Place(incoming.channel), question, given, bool(answered), text)
        return Said(heard, list(map(_to_account, people)), replaces)

    def _learn_from(self, user: User) -> None:
        self._roles.update((role.id, role.name) for role in user.roles)
        if user.is_bot and user.name.casefold() == BOT_NAME and not _is_webhook(user):
            self._own_users.add(user.id)
        if user.id in self._own_users:
            self._own_names.update(filter(None, (user.name, user.nickname)))
            self._own_roles.update(role.id for role in user.roles if role.name == user.name)

    def _question(self, message: Message, *, follows_up: bool) -> str | None:
        """The text without the bot's mention, if it was put to the bot."""
        own = [f"<@{mark}{id_}>" for id_ in self._own_users for mark in ("", "!")]
        own += [f"<@&{id_}>" for id_ in self._own_roles] + [f"@{name}" for name in self._own_names]
        others = {
            f"@{one.nickname or one.name}": f"<@{one.id}>"
            for one in message.mentions
            if one.id not in self._own_users
        }
        content = message.content or ""
        addressed = follows_up or any(one.id in self._own_users for one in message.mentions)
        if any(spelling in content for spelling in own) or addressed:
            spellings = sorted({*own, *others}, key=len, reverse=True)  # "@Sayso Fan" is not the bot.
            mention = re.compile(f"({'|'.join(map(_whole_word, spellings))})([,:]?)")
            addressed |= any(spelling not in others for spelling, _ in mention.findall(content))
            content = mention.sub(lambda one: others[one[1]] + one[2] if one[1] in others else " ", content)
        return with_names(content, as_account, self._roles.get, self._channel_name) if addressed else None

    def _text(self, message: Message, shown: Shown) -> str:
        def name(user_id: int) -> str:
            listed = (_to_account(one) for one in message.mentions if one.id == user_id)
            known = self._memory.roster.account(to_id(user_id)) or next(listed, None)
            return f"@{known.name if known else 'someone'}"

        markup = _NAMED_CHANNEL.sub(self._hide_name, to_markup(shown))
        return with_names(markup, name, self._roles.get, self._channel_name)

    def _hide_name(self, mention: re.Match[str]) -> str:
        """By default the exporter writes a mention as the name, which Discord hides from outsiders."""
        return "#channel" if mention[1] in self._hidden_names else mention[0]

    def _channel_name(self, channel_id: int) -> str | None:
        return self._open_channels.get(to_id(channel_id))

    def _locate(self, part: Part) -> Location:
        place = part.place
        if place.type in _PUBLIC_THREADS and place.category_id:
            in_forum = place.category_id in self._forums
            return Location(place.category_id, place.id, in_forum, place.name if in_forum else "")
        return Location(place.id, place.id)

    def _find_forums(self) -> set[int]:
        """No file says so, but a forum has no messages of its own, and its threads hold their first."""
        forums, others = set(), {part.place.id for part in self._parts if part.first_message}
        for part in filter(_is_thread, self._parts):
            thread, parent = part.place.id, part.place.category_id or 0
            stored = stored_revisions(self._memory, [to_id(thread, thread), to_id(parent, thread)])
            if to_id(parent, thread) in stored:
                others.add(parent)
            elif stored or part.first_message == thread:
                forums.add(parent)
        return forums - others


def _whole_word(spelling: str) -> str:
    return re.escape(spelling) if spelling.startswith("<") else rf"(?<!\w){re.escape(spelling)}(?!\w)"


def _is_direct(part: Part) -> bool:
    return part.server == 0 or part.place.type.startswith("Direct")


def _is_thread(part: Part) -> bool:
    return part.place.type in (*_PUBLIC_THREADS, _PRIVATE_THREAD) and bool(part.place.category_id)


def _channels(part: Part) -> list[Channel]:
    """With no readers, each is visible only in itself until the bot learns its permissions."""
    place, space = part.place, to_id(part.server or 0)
    if not _is_thread(part):
        return [Channel(to_id(place.id), place.name, space)]
    parent = Channel(to_id(place.category_id or 0), place.category or "channel", space)
    if place.type in _PUBLIC_THREADS:
        return [parent]
    return [parent, Channel(to_id(place.id), place.name, space, parent=parent.id)]


def _reactions_and_votes(message: Message) -> list[tuple[User, str]]:
    groups = [
        (one.users, f":{one.emoji.name}:" if one.emoji.id else without_skin_tone(one.emoji.name))
        for one in message.reactions
    ]
    if poll := message.poll:
        groups += zip((one.users for one in poll.answers), answers_of(poll), strict=False)
    return [(user, emoji) for users, emoji in groups for user in users if _is_someone(user)]


def _is_someone(user: User) -> bool:
    return not user.is_bot and user.id != DELETED_USER


def _is_webhook(user: User) -> bool:
    """An export has no webhook ids, but only a real bot has a discriminator."""
    return user.is_bot and not (user.discriminator or "").strip("0")


def _to_account(user: User) -> Account:
    if _is_webhook(user):
        return webhook_account(user.id, user.name)
    return Account(to_id(user.id), user.nickname or user.name, (user.name,), bot=user.is_bot)
