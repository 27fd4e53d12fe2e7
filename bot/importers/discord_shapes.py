"""The parts of a DiscordChatExporter JSON file that are read."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from pydantic import AliasChoices, AwareDatetime, BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from bot.importers.archive import File
from bot.importers.exports import checked
from bot.importers.json_stream import JsonStream
from bot.importers.limits import Name, Text
from memory.errors import SaysoError


def _whole(value: Any) -> Any:
    if isinstance(value, float):
        raise ValueError("an id was rounded; it must be a string of digits")
    return value


Snowflake = Annotated[int, Field(ge=0, lt=2**63), BeforeValidator(_whole)]
OptionalSnowflake = Annotated[Snowflake | None, BeforeValidator(lambda value: value or None)]


class _Shape(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True)


class _Named(_Shape):
    id: Snowflake
    name: Name


class Place(_Named):
    type: Name
    category_id: OptionalSnowflake = None  # A thread's is its parent channel.
    category: Name | None = None


class User(_Named):
    nickname: Name | None = None
    discriminator: Name | None = None
    is_bot: bool = False
    roles: list[_Named] = []


class _Emoji(_Shape):
    id: OptionalSnowflake = None
    name: Name


class _Reaction(_Shape):
    emoji: _Emoji
    users: list[User] = []


class _Caption(_Shape):
    """An embed's author, footer or field."""

    name: Text | None = None
    text: Text | None = None
    value: Text | None = None


class _Embed(_Shape):
    title: Text | None = None
    url: Text | None = None
    description: Text | None = None
    author: _Caption | None = None
    footer: _Caption | None = None
    fields: list[_Caption] = []


class _Component(_Shape):
    type: int | Name | None = None
    content: Text | None = None
    components: list["_Component"] = []


def _text_of(value: Any) -> Any:
    """Discord's own JSON wraps each of a poll's texts in an object."""
    return value.get("text") if isinstance(value, dict) else value


_PollText = Annotated[Text, BeforeValidator(_text_of)]


class _Answer(_Shape):
    id: int | None = Field(None, validation_alias=AliasChoices("id", "answerId", "answer_id"))
    text: _PollText = Field("", validation_alias=AliasChoices("text", "pollMedia", "poll_media"))
    users: list[User] = Field([], validation_alias=AliasChoices("users", "voters"))


class Poll(_Shape):
    question: _PollText = ""
    answers: list[_Answer] = []


class Body(_Shape):
    content: Text | None = None
    embeds: list[_Embed] = []
    components: list[_Component] = []


class _Reference(_Shape):
    message_id: OptionalSnowflake = None
    channel_id: OptionalSnowflake = None


class Message(Body):
    id: Snowflake
    type: Name
    timestamp_edited: AwareDatetime | None = None
    author: User
    poll: Poll | None = None
    forwarded_message: Body | None = None
    reactions: list[_Reaction] = []
    mentions: list[User] = []
    reference: _Reference | None = None


@dataclass(frozen=True)
class Part:
    """One file: a channel or a thread, or part of one."""

    messages: Callable[[], Iterator[Message]]
    server: int | None  # 0 for direct messages. CSV does not say.
    place: Place
    first_message: int
    precision: int = 0  # Of its times, in milliseconds, if its messages' ids are made up from them.


def read_part(file: File) -> Part:
    head: dict[str, Any] = {}
    with closing(read_messages(file, head)) as messages:
        first = next(messages, None)
        while len(head) < 2 and next(messages, None):  # They come first, unless a tool has moved them.
            pass
    server = checked(_Named, head.get("guild"), f"{file.name}, guild")
    place = checked(Place, head.get("channel"), f"{file.name}, channel")
    return Part(partial(read_messages, file), server.id, place, first.id if first else 0)


def read_messages(file: File, head: dict[str, Any] | None = None) -> Generator[Message, None, None]:
    """`head` is given the file's `guild` and `channel` as they are met."""
    with file.open() as text:
        stream, found = JsonStream(text, file.name), False
        for key in stream.keys():  # noqa: SIM118
            if key == "messages":
                found = True
                yield from (checked(Message, entry, stream.where) for entry in stream.entries())
            elif key in ("guild", "channel") and head is not None:
                head[key] = stream.value()
            else:
                stream.value()
        stream.finish()
    if not found:
        raise SaysoError(f"{file.name} has no list of messages. Export it again, as JSON.")
