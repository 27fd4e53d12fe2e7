"""A Discord message as the assistant hears it."""

import hashlib
import re
from collections import Counter
from functools import partial

import discord

from bot.chat.people import SOMEONE
from bot.chat.platform import Heard, Place
from bot.config import Settings
from bot.discord.ids import Location, time_of, to_id
from bot.discord.markup import as_account, to_text, without_skin_tone
from bot.discord.servers import Servers
from memory.language.text import one_line, storable
from memory.store import Memory
from memory.types import Account, Incoming

_SPEECH = (discord.MessageType.default, discord.MessageType.reply)


def to_emoji(emoji: discord.PartialEmoji | discord.Emoji | str) -> str:
    if isinstance(emoji, str):
        return without_skin_tone(emoji)
    return f":{emoji.name or 'emoji'}:" if emoji.id else without_skin_tone(emoji.name)


def answers_of(poll: discord.Poll) -> dict[int, str]:
    """Their texts by id. Answers that read alike are numbered, so that their votes stay apart."""
    texts = {answer.id: one_line(storable(answer.text)) for answer in poll.answers}
    uses = Counter(texts.values())
    return {id_: text if uses[text] == 1 else f"{text} ({id_})" for id_, text in texts.items()}


def webhook_account(webhook_id: int, name: str) -> Account:
    """Everyone who speaks through a webhook has its id, and only the name tells them apart."""
    speaker = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:12]
    return Account(to_id(f"{webhook_id}-{speaker}"), name, bot=True)


class Translator:
    def __init__(self, client: discord.Client, servers: Servers, settings: Settings, memory: Memory) -> None:
        self._client, self._servers, self._settings, self._memory = client, servers, settings, memory

    def to_heard(self, message: discord.Message, server: discord.Guild | None, at: Location) -> Heard | None:
        """None for a notice or an ignored bot. A forwarded snapshot is never read: it is not the poster's."""
        author = self._author(message)
        if author is None or message.type not in _SPEECH:
            return None
        id_, channel = to_id(at.lies_in, message.id), to_id(at.channel)
        reply_to, thread = _replied_to(message), at.starter
        answered = self._question_answered_by(message)
        if answered:  # The bot's replies are never stored, so a follow-up hangs on the question.
            reply_to = to_id(at.lies_in, answered)
            thread = thread or self._thread_of(channel, reply_to, time_of(answered))
        unaddressed, mentions = self._own_mentions(server).subn(" ", message.content)
        question = to_text(unaddressed, server, as_account) if mentions or answered or not server else None
        incoming = Incoming(
            id_,
            channel,
            author.id,
            message.created_at.timestamp(),
            self._text(message, server) if question is None else question,
            reply_to or (None if at.starter == id_ else at.starter),
            thread,
            at.link(server.id if server else None, message.id),
            message.edited_at.timestamp() if message.edited_at else 0,
        )
        return Heard(incoming, author, Place(channel, id_, direct=server is None), question)

    def _author(self, message: discord.Message) -> Account | None:
        user = message.author
        if user == self._client.user or (user.bot and str(user.id) not in self._settings.discord.bots):
            return None
        if message.webhook_id is None:
            return self._servers.account(user)
        return webhook_account(message.webhook_id, user.name)

    def _own_mentions(self, server: discord.Guild | None) -> re.Pattern[str]:
        """People often pick the bot's managed role, which has its name. @everyone is not a mention."""
        assert self._client.user
        role = f"|&{server.self_role.id}" if server and server.self_role else ""
        return re.compile(rf"<@(?:!?{self._client.user.id}{role})>[,:]?")

    def _question_answered_by(self, message: discord.Message) -> int | None:
        replied = message.reference.resolved if message.reference and _replied_to(message) else None
        if isinstance(replied, discord.Message) and replied.author == self._client.user and replied.reference:
            return replied.reference.message_id
        return None

    def _thread_of(self, channel: str, question: str, ts: float) -> str:
        capture = self._memory.capture
        return capture.stored_between(channel, ts - 1, ts + 1, capture.last_seq()).get(question) or question

    def _text(self, message: discord.Message, server: discord.Guild | None) -> str:
        # A bot speaks in embeds. A person's are previews of what someone else wrote.
        embeds = [one for one in message.embeds if message.author.bot and one.type == "rich"]
        parts = [message.content, *(part for one in embeds for part in (one.title, one.description))]
        if message.poll:
            parts += [message.poll.question, " / ".join(answers_of(message.poll).values())]
        return to_text("\n".join(filter(None, parts)), server, partial(self._name, message, server))

    def _name(self, message: discord.Message, server: discord.Guild | None, user_id: int) -> str:
        """Anyone can type an id, so it gets no name that is known only from another server."""
        if server and (member := server.get_member(user_id)):
            return f"@{self._servers.account(member).name}"
        if shown := discord.utils.get(message.mentions, id=user_id):
            return f"@{shown.display_name}"
        roster = self._memory.roster
        known = roster.account(to_id(user_id))
        if known and server and to_id(server.id) in roster.spaces_of(known.id):
            return f"@{known.name}"
        return SOMEONE


def _replied_to(message: discord.Message) -> str | None:
    reference = message.reference
    if message.type is discord.MessageType.reply and reference and reference.message_id:
        return to_id(reference.channel_id, reference.message_id)
    return None
