"""What a reader sees in an exported Discord message, in the terms of the live bot."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from discord import MessageType

from bot.discord.content import WORDED, Shown, distinct_answers
from bot.discord.ids import Location, to_id
from bot.importers.discord_shapes import Body, Message, Part, Poll
from memory.chat.imported import stored_revisions
from memory.store import Memory

# The exporter names the types that it knows, and gives the number of any other.
_TYPES = {str(one.value): one for one in WORDED} | {
    "Default": MessageType.default,
    "Reply": MessageType.reply,
    "ThreadCreated": MessageType.thread_created,
    "ChannelNameChange": MessageType.channel_name_change,
}
_POLL_RESULT = ("PollResult", str(MessageType.poll_result.value))
_RENAMED = "Changed the channel name: "  # The exporter's words for that notice.


def answers_of(poll: Poll) -> list[str]:
    texts = {answer.id or number: answer.text for number, answer in enumerate(poll.answers, 1)}
    return list(distinct_answers(texts).values())


class Contents:
    def __init__(self, memory: Memory, parts: Sequence[Part]) -> None:
        self._memory, self._parts = memory, parts
        self._names = {part.place.id: part.place.name for part in parts}
        self._polls: set[int] = set()

    def to_shown(self, message: Message, at: Location) -> Shown | None:
        """None for a notice that holds nobody's words."""
        if message.poll:
            self._polls.add(message.id)
        if message.type in _POLL_RESULT:
            return self._closed_poll(message, at)
        kind, content, author = _TYPES.get(message.type), message.content or "", message.author
        thread = message.reference and message.reference.channel_id
        if kind is MessageType.thread_created:  # The exporter leaves out the name.
            content = self._names.get(thread or 0, "")
        elif kind is MessageType.channel_name_change:
            content = content.partition(_RENAMED)[2]
        if kind is None or (
            kind in (MessageType.thread_created, MessageType.channel_name_change) and not content
        ):
            return None
        forward = message.forwarded_message
        return replace(
            _to_parts(message),
            content=content,
            type=kind,
            app_names=tuple(filter(None, (author.name, author.nickname))) if author.is_bot else (),
            title=at.title if message.id == at.lies_in else "",
            poll=(message.poll.question, *answers_of(message.poll)) if message.poll else (),
            forwarded=[_to_parts(forward)] if forward and self._may_keep_forward(message) else (),
            names_earlier_message=kind is MessageType.thread_created and thread != message.id,
        )

    def _closed_poll(self, notice: Message, at: Location) -> Shown | None:
        """Where an export leaves a poll out, the notice of its end still has its question and its winner."""
        poll = (notice.reference and notice.reference.message_id) or 0
        id_ = to_id(at.lies_in, poll)
        if (
            poll in self._polls
            or stored_revisions(self._memory, [id_])
            or self._memory.capture.was_erased(id_)
        ):
            return None
        found = {field.name: field.value for embed in notice.embeds for field in embed.fields}
        if not (question := found.get("poll_question_text")):
            return None
        winner, votes, total = map(found.get, ("victor_answer_text", "victor_answer_votes", "total_votes"))
        return Shown(
            f"{question}\n> The poll chose {winner}, with {votes} of {total} votes" if winner else question
        )

    def _may_keep_forward(self, message: Message) -> bool:
        """Not if its original was erased, or is by someone who has not consented."""
        source, memory = message.reference, self._memory
        id_ = to_id(source.channel_id or 0, source.message_id or 0) if source else ""
        if memory.capture.was_erased(id_):
            return False
        if memory.capture.everyone_consents():
            return True
        author = memory.db.value("SELECT account FROM messages WHERE id = ?", id_) or self._authors.get(
            id_, ""
        )
        return memory.capture.consents(author) if memory.roster.account(author) else not memory.policy.opt_in

    @cached_property
    def _authors(self) -> dict[str, str]:
        """Of the export's messages that were forwarded. A forward does not say."""
        forwards = (one for part in self._parts for one in part.messages() if one.forwarded_message)
        wanted = {one.reference.message_id for one in forwards if one.reference}
        return {
            to_id(part.place.id, one.id): to_id(one.author.id)
            for part in self._parts
            for one in part.messages()
            if one.id in wanted
        }


def _to_parts(body: Body) -> Shown:
    embeds, components = ([one.model_dump() for one in some] for some in (body.embeds, body.components))
    return Shown(body.content or "", embeds, components)
