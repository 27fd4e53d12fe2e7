"""The parts of a Slack export that are read. They are checked, then handed on as Slack's own JSON."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import BaseModel, Field

from bot.importers.archive import File, Files
from bot.importers.exports import checked
from bot.importers.json_stream import JsonStream
from bot.importers.limits import Name, Text

CHANNEL_LISTS = ("channels.json", "groups.json")

Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_]{1,40}$")]
Ts = Annotated[str, Field(pattern=r"^[0-9]{1,11}\.[0-9]{1,9}$")]


class _Names(BaseModel):
    name: Name | None = None
    real_name: Name | None = None
    display_name: Name | None = None


class _Enterprise(BaseModel):
    teams: list[Id] | None = None


class User(_Names):
    id: Id
    team_id: Name | None = None
    profile: _Names | None = None
    enterprise_user: _Enterprise | None = None
    tz: Name | None = None
    deleted: bool | None = None
    is_bot: bool | None = None
    is_stranger: bool | None = None
    is_restricted: bool | None = None
    is_ultra_restricted: bool | None = None


class Conversation(BaseModel):
    id: Id
    name: Name | None = None
    members: list[Id] | None = None
    is_private: bool | None = None
    is_im: bool | None = None
    is_mpim: bool | None = None
    is_shared: bool | None = None
    is_ext_shared: bool | None = None
    is_org_shared: bool | None = None


class _Edit(BaseModel):
    ts: Ts


class _Reaction(BaseModel):
    name: Name
    users: list[Id] = []
    count: int = 0


class _Comment(BaseModel):
    user: Id | None = None
    comment: Text | None = None


class Message(BaseModel):
    ts: Ts
    subtype: Name | None = None
    text: Text | None = None
    blocks: list[dict[str, Any]] | None = None
    attachments: list[dict[str, Any]] | None = None
    topic: Text | None = None
    purpose: Text | None = None
    comment: _Comment | None = None
    user: Id | None = None
    user_profile: _Names | None = None
    thread_ts: Ts | None = None
    edited: _Edit | None = None
    reactions: list[_Reaction] | None = None
    bot_id: Id | None = None
    app_id: Name | None = None
    username: Name | None = None
    bot_profile: _Names | None = None


class Deletion(BaseModel):
    original_ts: Ts | None = None
    deleted_ts: Ts | None = None


def read_entries(file: File) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object of a file, unchecked, with its place."""
    with file.open() as text:
        stream = JsonStream(text, file.name)
        for entry in stream.entries():
            yield stream.where, entry
        stream.finish()


def read_list(files: Files, path: PurePosixPath, shape: type[BaseModel]) -> list[dict[str, Any]]:
    return [to_json(shape, one, where) for where, one in read_entries(files[path])] if path in files else []


def to_json(shape: type[BaseModel], entry: dict[str, Any], where: str) -> dict[str, Any]:
    return checked(shape, entry, where).model_dump(exclude_none=True)
