"""The parts of a DiscordChatExporter JSON file that are read."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from pydantic import AwareDatetime, BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from bot.importers.archive import File
from bot.importers.exports import checked
from bot.importers.json_stream import JsonStream
from bot.importers.limits import LONGEST_FIELD, LONGEST_TEXT
from memory.errors import SaysoError


def _whole(value: Any) -> Any:
    if isinstance(value, float):
        raise ValueError("an id was rounded; it must be a string of digits")
    return value


Snowflake = Annotated[int, Field(ge=0, lt=2**63), BeforeValidator(_whole)]
OptionalSnowflake = Annotated[Snowflake | None, BeforeValidator(lambda value: value or None)]
Name = Annotated[str, Field(max_length=LONGEST_FIELD)]
Text = Annotated[str, Field(max_length=LONGEST_TEXT)]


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


class _Embed(_Shape):
    title: Text | None = None
    description: Text | None = None


class _Reference(_Shape):
    message_id: OptionalSnowflake = None
    channel_id: OptionalSnowflake = None


class Message(_Shape):
    id: Snowflake
    type: Name
    timestamp_edited: AwareDatetime | None = None
    content: Text | None = None
    author: User
    embeds: list[_Embed] = []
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
    server = checked(_Named, head.get("guild"), f"{file.name}, guild")
    place = checked(Place, head.get("channel"), f"{file.name}, channel")
    return Part(partial(read_messages, file), server.id, place, first.id if first else 0)


def read_messages(file: File, head: dict[str, Any] | None = None) -> Generator[Message, None, None]:
    """`head` is given the file's `guild` and `channel`, which come first."""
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
