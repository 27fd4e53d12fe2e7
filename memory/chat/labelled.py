"""Labelled chats: a folder of messages, with the questions and ideal records that go with them."""

from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, JsonValue, StringConstraints, ValidationError

from memory.chat.plain import PlainMessage
from memory.discussions.labels import Act
from memory.errors import SaysoError
from memory.language.spelling import spelling_key
from memory.tasks.task import Role, Status
from memory.types import GROUP, Kind, Layer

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
    matter: Name | None = None  # That a survey asks about.
    stances: dict[Name, str] | None = None  # Each voiced member's side.
    borderline: JsonValue = None  # Rows on which careful readers could differ. They are scored like the rest.
    has: list[str] | None = None  # Patterns. A right lead matches all of these, and none of `has_not`.
    has_not: list[str] | None = None
    topic: list[str] | None = None  # The parts of the question that name its subject.


class Matter(_Line):
    title: str
    options: list[str] = []
    proposed: str | None = None  # The option that people say yes to. Null in a choice between peers.
    state: Literal["open", "settled", "none"] | None = None  # "none" if there was never anything to decide.
    topics: list[str] = []  # Ways to name it in a question.

    @property
    def proposal(self) -> str | None:
        """Where `proposed` is left out, it is the first option."""
        return self.proposed if "proposed" in self.model_fields_set else next(iter(self.options), None)


class MessageLabel(_Line):
    act: Act
    matter: Name | None = None
    option: str | None = None  # One of its matter's, "abstain" or "other".
    parent: Name | None = None
    response: Literal["agrees", "opposes"] | None = None
    about: Name | None = None
    sensitive: bool = False
    pasted: bool = False
    note: str | None = None  # An ideal record's wording. It starts with @Name if it is about someone else.


class IdealTask(BaseModel):
    """Its owner, due date and status are those at the end of the chat."""

    model_config = ConfigDict(coerce_numbers_to_str=True)
    owner: Name
    text: str
    due: date | None = None
    status: Status
    from_ids: list[Name]
    events: dict[Name, Role] = {}  # The part that each of `from_ids` plays. Only training needs it.


@dataclass(frozen=True)
class Group:
    name: str
    messages: list[PlainMessage]
    questions: list[Question]
    records: list[IdealRecord]
    labels: list[MessageLabel] = field(default_factory=list)
    matters: list[Matter] = field(default_factory=list)
    tasks: list[IdealTask] | None = None  # None where nobody looked for them.


Line = TypeVar("Line", bound=BaseModel)


def read_groups(folder: Path) -> list[Group]:
    """Read a folder of groups, or a single group's folder."""
    files = sorted(folder.glob("messages.jsonl")) or sorted(folder.glob("*/messages.jsonl"))
    if not files:
        raise SaysoError(f"{folder} holds no messages.jsonl, and neither do the folders in it.")
    return [_read_group(file.parent) for file in files]


def _read_group(folder: Path) -> Group:
    """As in an import, a speaker's or a channel's first spelling stands for all its others."""
    messages = [message.to_plain() for message in read_lines(folder / "messages.jsonl", _Message)]
    if not messages:
        raise SaysoError(f"{folder / 'messages.jsonl'} holds no messages.")
    speakers = {spelling_key(one.speaker): one.speaker for one in reversed(messages)}
    channels = {spelling_key(one.channel): one.channel for one in reversed(messages)}

    def spelled(name: str) -> str:
        return name if name == GROUP else speakers.get(spelling_key(name), name)

    def lines(file: str, shape: type[Line], *naming: str) -> list[Line]:
        found = read_lines(folder / file, shape)
        for line, key in product(found, naming):
            if isinstance(value := getattr(line, key), dict):
                setattr(line, key, {spelled(name): theirs for name, theirs in value.items()})
            elif value:
                setattr(line, key, spelled(value))
        return found

    return Group(
        folder.resolve().name,
        [
            replace(
                one, speaker=speakers[spelling_key(one.speaker)], channel=channels[spelling_key(one.channel)]
            )
            for one in messages
        ],
        lines("questions.jsonl", Question, "people", "stances"),
        lines("records.jsonl", IdealRecord, "owner", "source"),
        lines("labels.jsonl", MessageLabel, "about"),
        lines("matters.jsonl", Matter),
        lines("tasks.jsonl", IdealTask, "owner") if (folder / "tasks.jsonl").exists() else None,
    )


def read_lines(path: Path, shape: type[Line]) -> list[Line]:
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
            cause = " ".join(
                [*map(str, first["loc"]), first["msg"].replace(" at line 1 column", " at column")]
            )
            advice = " Each line must be one whole JSON object." if first["type"] == "json_invalid" else ""
            raise SaysoError(f"{path}, line {number}: {cause}.{advice}") from None
    return found
