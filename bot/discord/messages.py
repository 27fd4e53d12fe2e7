"""A Discord message as the assistant hears it."""

import re
import time
from dataclasses import replace
from functools import partial

import discord

from bot.chat.people import SOMEONE
from bot.chat.platform import Heard, Place, PlatformError
from bot.config import Settings
from bot.discord.authors import DELETED_USER, deleted_account, webhook_account
from bot.discord.connection import refusals
from bot.discord.content import SPEECH, WORDED, Shown, distinct_answers, to_markup
from bot.discord.ids import Location, time_of, to_id
from bot.discord.markup import as_account, to_text, without_skin_tone
from bot.discord.servers import Servers
from memory.audience import Audience
from memory.language.text import storable
from memory.store import Memory
from memory.types import Account, Incoming, Purpose


def to_emoji(emoji: discord.PartialEmoji | discord.Emoji | str) -> str:
    if isinstance(emoji, str):
        return without_skin_tone(emoji)
    return f":{emoji.name or 'emoji'}:" if emoji.id else without_skin_tone(emoji.name)


def answers_of(poll: discord.Poll) -> dict[int, str]:
    return distinct_answers({answer.id: answer.text for answer in poll.answers})


class Translator:
    def __init__(self, client: discord.Client, servers: Servers, settings: Settings, memory: Memory) -> None:
        self._client, self._servers, self._settings, self._memory = client, servers, settings, memory

    async def to_heard(
        self, message: discord.Message, server: discord.Guild | None, at: Location
    ) -> Heard | None:
        """None for an ignored bot, or a notice that holds nobody's words."""
        author = self._author(message)
        if author is None or message.type not in WORDED:
            return None
        id_, channel = to_id(at.lies_in, message.id), to_id(at.channel)
        reply_to, thread = _replied_to(message), at.starter
        answered = self._question_answered_by(message)
        if answered:  # The bot's replies are never stored, so a follow-up hangs on the question.
            reply_to = to_id(at.lies_in, answered)
            thread = thread or self._thread_of(channel, reply_to, time_of(answered))
        unaddressed, mentions = self._own_mentions(server).subn(" ", message.content)
        addressed = message.type in SPEECH and (mentions or answered or not server)
        question = to_text(unaddressed, server, as_account) if addressed else None
        shown = _to_shown(message, at, with_forwards=await self._may_keep_forward(message))
        text = to_text(to_markup(shown), server, partial(self._name, message, server))
        incoming = Incoming(
            id_,
            channel,
            author.id,
            message.created_at.timestamp(),
            text if question is None else question,
            reply_to or (None if at.starter == id_ else at.starter),
            thread,
            at.link(server.id if server else None, message.id),
            message.edited_at.timestamp() if message.edited_at else 0,
            Purpose.CHAT if question is None else Purpose.QUESTION,
        )
        if shown.title and question is None:
            incoming = self._retitled(incoming)
        place = Place(channel, id_, direct=server is None)
        # Another bot could answer back for ever, and a bridge asks for people outside the server.
        asked = None if author.bot else question
        return Heard(incoming, author, place, asked, replies_to_bot=bool(answered), as_chat=text)

    def _author(self, message: discord.Message) -> Account | None:
        user = message.author
        if user.id == DELETED_USER:
            return deleted_account(message.id)
        if user == self._client.user or (user.bot and str(user.id) not in self._settings.discord.bots):
            return None
        # An app answers commands through a webhook of its own id. One that posts for a person shows them.
        if message.webhook_id in (None, message.application_id) or not user.bot:
            return self._servers.account(user)
        return webhook_account(user.id, user.name)

    def _retitled(self, opener: Incoming) -> Incoming:
        """Renaming a forum post changes what its first message says, and Discord counts it as no edit."""
        stored = self._memory.messages.get(Audience(frozenset({opener.channel})).whole, [opener.id]).get(
            opener.id
        )
        if stored is None or stored.text.partition("\n")[0] == storable(opener.text).partition("\n")[0]:
            return opener
        return replace(opener, revision=max(opener.revision, stored.revision + 0.001, time.time()))

    async def _may_keep_forward(self, message: discord.Message) -> bool:
        """Not if its original was erased, or is by someone who has not consented."""
        source, capture = message.reference, self._memory.capture
        if not (message.message_snapshots and source and source.message_id):
            return False
        if capture.was_erased(to_id(source.channel_id, source.message_id)):
            return False
        if capture.everyone_consents():
            return True
        author = None
        if self._servers.get(source.guild_id):
            try:
                with refusals():
                    place = self._client.get_partial_messageable(source.channel_id)
                    author = (await place.fetch_message(source.message_id)).author
            except PlatformError as error:
                if not error.lasting:
                    return False
        if author is None or self._memory.roster.account(to_id(author.id)) is None:
            return not self._memory.policy.opt_in
        return capture.consents(to_id(author.id))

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


def _to_shown(message: discord.Message, at: Location, *, with_forwards: bool) -> Shown:
    author, poll, reference = message.author, message.poll, message.reference
    return replace(
        _parts(message),
        type=message.type,
        app_names=(author.name, author.display_name) if author.bot else (),
        title=at.title if message.id == at.lies_in else "",
        poll=(poll.question, *answers_of(poll).values()) if poll else (),
        forwarded=[*map(_parts, message.message_snapshots)] if with_forwards else (),
        names_earlier_message=message.type is discord.MessageType.thread_created
        and reference is not None
        and reference.channel_id != message.id,
    )


def _parts(message: discord.Message | discord.MessageSnapshot) -> Shown:
    embeds, components = message.embeds, message.components
    return Shown(message.content, [one.to_dict() for one in embeds], [one.to_dict() for one in components])


def _replied_to(message: discord.Message) -> str | None:
    reference = message.reference
    if message.type is discord.MessageType.reply and reference and reference.message_id:
        return to_id(reference.channel_id, reference.message_id)
    return None
