"""Labelled chats: a folder of messages, with the questions and ideal records that go with them."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from memory.chat.plain import PlainMessage
from memory.errors import SaysoError
from memory.types import Kind, Layer

Name = Annotated[str, StringConstraints(strip_whitespace=True)]  # Trimmed, as an import trims it.


class _Line(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)
    id: Name


class _Message(_Line):
    channel: Name
    speaker: Name
    ts: datetime
    text: str
    reply_to: Name | None = None
    private: bool = False

    def to_plain(self) -> PlainMessage:
        ts = self.ts.replace(tzinfo=self.ts.tzinfo or UTC).timestamp()
        return PlainMessage(self.id, self.channel, self.speaker, ts, self.text, self.reply_to, self.private)


class IdealRecord(_Line):
    owner: Name
    source: Name
    layer: Layer
    kind: Kind
    content: str
    from_ids: list[Name]
    supersedes: Name | None = None
    topic: str | None = None  # The same for every record on one matter.


class Question(_Line):
    question: str
    category: str = "all"
    answer: str = ""
    evidence: list[Name] = []
    stale: list[Name] = []
    people: dict[Name, list[Name]] | None = None
    options: dict[str, str] | list[str] | None = None
    correct_option: Any = None


@dataclass(frozen=True)
class Group:
    name: str
    messages: list[PlainMessage]
    questions: list[Question]
    records: list[IdealRecord]


Line = TypeVar("Line", bound=_Line)


def read_groups(folder: Path) -> list[Group]:
    """Read a folder of groups, or a single group's folder."""
    files = sorted(folder.glob("messages.jsonl")) or sorted(folder.glob("*/messages.jsonl"))
    if not files:
        raise SaysoError(f"{folder} holds no messages.jsonl, and neither do the folders in it.")
    return [
        Group(
            file.resolve().parent.name,
            [message.to_plain() for message in _read_lines(file, _Message)],
            _read_lines(file.with_name("questions.jsonl"), Question),
            _read_lines(file.with_name("records.jsonl"), IdealRecord),
        )
        for file in files
    ]


def _read_lines(path: Path, shape: type[Line]) -> list[Line]:
    found = []
    try:
        text = path.read_text(encoding="utf-8-sig") if path.exists() else ""
    except UnicodeDecodeError:
        raise SaysoError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                found.append(shape.model_validate_json(line))
        except ValidationError as error:
            first = error.errors()[0]
            raise SaysoError(
                f"{path}, line {number}: {' '.join([*map(str, first['loc']), first['msg']])}."
            ) from None
    return found
