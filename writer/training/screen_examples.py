"""The screen's examples: written remarks, and the labelled messages of chats."""

import random
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel

from memory.advice.cues import SELF
from memory.chat.labelled import Group, MessageLabel, read_lines
from memory.chat.mentions import Mention, mentions_of
from memory.chat.plain import PlainMessage
from memory.chat.screening import SOMEONE_ELSE, Sensitivity, masked
from memory.discussions.labels import Act
from memory.types import Person
from writer.annotator.screen import ENGLISH, PASSAGE, passages
from writer.training.annotator.texts import Remark, split_singles
from writer.training.examples import split

ON_THE_ROSTER = 0.75  # The rest keep their names, as people do who are not members.
WORK_CHAT = 6000  # Ordinary messages, of both sides of the split.
HARMLESS_CHAT = 4500  # The same, of the further chats.
LOOK_ALIKES = "english_look_alikes.txt"  # From the annotator's own chats, so they set no limit.
SECTIONS = {
    "[sensitive, of others]": Sensitivity.OF_OTHERS,
    "[sensitive, to the hearer]": Sensitivity.OF_HEARER,
    "[sensitive, own]": Sensitivity.OWN,
    "[ordinary]": Sensitivity.ORDINARY,
}


class PersonalChat(BaseModel):
    """The ids of its sensitive messages. The rest are ordinary."""

    chat: str
    own: list[str]
    hearer: list[str]
    others: list[str]
    doubtful: list[str]


@dataclass(frozen=True)
class Example:
    text: str
    level: Sensitivity
    english: bool = True
    unseen: bool = True  # The annotator was not trained on it.
    chat: str = ""  # Its kind, if it is from one.


Part = tuple[str, Example]  # A passage, and what it is from.


def gather(groups: Sequence[Group], folder: Path) -> tuple[list[Example], list[Example]]:
    """The written examples, and those from chats."""
    remarks = read_lines(folder / "remarks.jsonl", Remark)
    names = sorted(
        {one.about for one in remarks if one.about and one.about.isalpha() and one.about.isascii()}
    )
    personal = {one.chat: one for one in read_lines(folder / "screen/chats.jsonl", PersonalChat)}
    validation = {one.name for one in split(groups)[1]}
    chat = list(_of_work([one for one in groups if one.name not in personal]))
    for group in (one for one in groups if one.name in personal):
        chat += _of_personal(group, personal[group.name], unseen=group.name in validation)
    return [*_of_remarks(remarks, random.Random(0)), *_of_lists(folder / "screen", names)], chat


def to_parts(examples: Sequence[Example]) -> list[Part]:
    """Only the label of an ordinary text, or of a short one on its speaker, fits its every passage."""
    return [
        (passage, one)
        for one in examples
        for passage in passages(one.text)
        if passage == one.text or not one.level or (one.level is Sensitivity.OWN and not one.chat)
    ]


def shuffled(text: str) -> int:
    """An order that adding examples does not change."""
    return zlib.crc32(text.encode())


def _of_remarks(remarks: Sequence[Remark], chance: random.Random) -> Iterator[Example]:
    """They come in pairs: a sensitive one, and a harmless one about the same person."""
    seen, _ = split_singles([one.text for one in remarks if one.language == "en"])
    for pair in zip(remarks[::2], remarks[1::2], strict=True):
        on_roster = chance.random() < ON_THE_ROSTER
        for one in pair:
            text = one.text.replace(one.about, SOMEONE_ELSE) if one.about and on_roster else one.text
            level = Sensitivity.OWN if pair[0].own else Sensitivity.OF_OTHERS
            yield Example(
                text,
                level if one.sensitive else Sensitivity.ORDINARY,
                one.language == "en",
                one.text not in seen,
            )


def _of_lists(folder: Path, names: Sequence[str]) -> Iterator[Example]:
    for file in sorted(folder.glob("*.txt")):
        for line in file.read_text(encoding="utf-8").splitlines():
            if line in SECTIONS:
                level = SECTIONS[line]
            elif line and not line.startswith("#"):
                chance = random.Random(line)
                name = SOMEONE_ELSE if chance.random() < ON_THE_ROSTER else chance.choice(names)
                english, unseen = file.stem.startswith(ENGLISH), file.name != LOOK_ALIKES
                yield Example(line.replace("@", name), level, english, unseen)


def _of_personal(group: Group, labels: PersonalChat, *, unseen: bool) -> Iterator[Example]:
    lists = {
        Sensitivity.OWN: labels.own,
        Sensitivity.OF_HEARER: labels.hearer,
        Sensitivity.OF_OTHERS: labels.others,
    }
    levels = {id_: level for level, ids in lists.items() for id_ in ids}
    for message in group.messages:
        if message.id not in labels.doubtful:
            level = levels.get(message.id, Sensitivity.ORDINARY)
            yield Example(_masked(group, message), level, unseen=unseen, chat="among friends")


def _of_work(groups: Sequence[Group]) -> Iterator[Example]:
    """Only the chats that label responses label what is sensitive."""
    _, validation = split(groups)
    said: list[tuple[Group, PlainMessage, MessageLabel]] = []
    for group in (group for group in groups if any(one.response for one in group.labels)):
        labels = {one.id: one for one in group.labels}
        said += [(group, one, labels[one.id]) for one in group.messages if len(one.text) <= 2 * PASSAGE]
    said.sort(key=lambda one: (not one[2].sensitive, shuffled(one[1].text)))
    for group, message, label in said[: WORK_CHAT + sum(one[2].sensitive for one in said)]:
        text = _masked(group, message)
        example = Example(text, Sensitivity.ORDINARY, unseen=group in validation, chat="at work")
        if not label.sensitive:
            yield example
        elif label.about or label.act is Act.HEARSAY:
            yield replace(example, level=Sensitivity.OF_OTHERS)
        elif SELF.search(text) and SOMEONE_ELSE not in text:  # Otherwise the labels do not say whose it is.
            yield replace(example, level=Sensitivity.OWN)


def harmless(groups: Sequence[Group]) -> list[Example]:
    """Real chat has far more that merely looks private than invented chat has."""
    _, validation = split(groups)
    said = [(group, one) for group in groups for one in group.messages if len(one.text) <= 2 * PASSAGE]
    said.sort(key=lambda one: shuffled(one[1].text))
    return [
        Example(
            _masked(group, one), Sensitivity.ORDINARY, unseen=group in validation, chat="in further chats"
        )
        for group, one in said[:HARMLESS_CHAT]
    ]


def _masked(group: Group, message: PlainMessage) -> str:
    speakers = sorted({one.speaker for one in group.messages})
    mentions: dict[int, Mention] = {}
    for number, name in enumerate(speakers):
        for one in mentions_of(Person(number, name), message.text):
            if all(one.end <= other.start or other.end <= one.start for other in mentions.values()):
                mentions[one.start] = one
    return masked(message.text, [mentions[at] for at in sorted(mentions)], speakers.index(message.speaker))
