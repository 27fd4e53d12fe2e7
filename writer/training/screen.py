"""Fitting the screen to frozen encoders, by kernel ridge regression.

That gives each example's leave-one-out score for free, and the limit is chosen on those.
"""

import random
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel
from scipy.linalg import cholesky, lapack
from scipy.sparse import csr_array

from memory.advice.cues import SELF
from memory.chat.labelled import Group, MessageLabel, read_lines
from memory.chat.mentions import Mention, mentions_of
from memory.chat.plain import PlainMessage
from memory.chat.screening import SOMEONE_ELSE, Sensitivity, masked
from memory.discussions.labels import Act
from memory.types import Person, Vectors
from writer.annotator.screen import (
    ANOTHERS,
    BUCKETS,
    ENGLISH,
    OTHER,
    PASSAGE,
    PRIVATE_TO_ANOTHER,
    STEPS,
    Head,
    TrainedScreen,
    buckets,
    likeness,
    passages,
)
from writer.training.annotator.texts import Remark, split_singles
from writer.training.examples import split
from writer.training.saving import save_weights

RIDGE, WORD_WEIGHT = 0.2, 0.15
MISSED = 0.0275  # The share of sensitive remarks on others that may pass for ordinary.
ON_THE_ROSTER = 0.75  # The rest keep their names, as people do who are not members.
WORK_CHAT = 1500  # Ordinary messages, of both sides of the split.
CHAT_PASSAGES = {ENGLISH: 2800, OTHER: 400}  # Ordinary ones.
LOOK_ALIKES = "english_look_alikes.txt"  # From the annotator's own chats, so they set no limit.
SECTIONS = {
    "[sensitive, of others]": Sensitivity.OF_OTHERS,
    "[sensitive, to the hearer]": Sensitivity.OF_HEARER,
    "[sensitive, own]": Sensitivity.OWN,
    "[ordinary]": Sensitivity.ORDINARY,
}
KINDS = {
    Sensitivity.OF_OTHERS: "sensitive remarks",
    Sensitivity.OF_HEARER: "said to their subject",
    Sensitivity.OWN: "own disclosures",
    Sensitivity.ORDINARY: "harmless remarks",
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


def train_screen(screen: TrainedScreen, groups: Sequence[Group], folder: Path, out: Path) -> list[str]:
    """Returns a line of figures for each head."""
    written, chat = gather(groups, folder)
    stored: dict[str, Any] = {}
    figures = []
    for name, most in CHAT_PASSAGES.items():
        parts = _to_parts([one for one in written if one.english or name == OTHER])
        said = sorted(_to_parts([one for one in chat if not one.unseen]), key=lambda one: _shuffled(one[0]))
        parts += [one for one in said if one[1].level and name == ENGLISH]
        parts += [one for one in said if not one[1].level][:most]
        vectors = screen.features(name, [(passage, one.text) for passage, one in parts])
        scale = np.abs(vectors).max(axis=0).clip(min=1e-6)
        steps = np.round(vectors / scale * STEPS).astype(np.int8)
        judged = [one.unseen and one.english == (name == ENGLISH) for _, one in parts]
        head, levels = fit((steps * scale / STEPS).astype(np.float32), parts, judged)
        if name == ENGLISH:
            levels |= {one: _level(screen, head, one.text) for one in chat if one.unseen}
        kept = {
            "weights": head.weights,
            "lexicon": head.lexicon.astype(np.float16),
            "doubtful": head.doubtful,
        }
        stored |= {f"{name}.{key}": one for key, one in (kept | {"examples": steps, "scale": scale}).items()}
        figures.append(f"{name.capitalize()}: it serves {_counted(levels)}.")
    save_weights(out, stored)
    return figures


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


def fit(
    vectors: Vectors, parts: Sequence[Part], judged: Sequence[bool]
) -> tuple[Head, dict[Example, Sensitivity]]:
    """Also returns the level that each judged example gets when it is left out."""
    places = [(row, bucket) for row, (passage, _) in enumerate(parts) for bucket in buckets(passage)]
    holds = csr_array((np.ones(len(places), np.float32), np.transpose(places)), (len(parts), BUCKETS))
    kernel = likeness(vectors, vectors) + WORD_WEIGHT * (holds @ holds.T).toarray()
    levels = np.array([one.level for _, one in parts])
    least = (Sensitivity.OWN, Sensitivity.OF_HEARER, Sensitivity.OF_HEARER, Sensitivity.OF_OTHERS)
    targets = (2 * (levels[:, None] >= np.array(least)) - 1).astype(np.float32)
    weights, left_out = np.zeros_like(targets), np.zeros_like(targets)
    # Whose matter it is has a meaning only for the sensitive ones.
    for rows, columns in ((levels >= 0, slice(0, ANOTHERS)), (levels > 0, slice(ANOTHERS, None))):
        square = kernel[np.ix_(rows, rows)]
        square[np.diag_indices_from(square)] += RIDGE
        root, _ = lapack.strtri(cholesky(square, lower=True, overwrite_a=True), lower=True, overwrite_c=True)
        weights[rows, columns] = root.T @ (root @ targets[rows, columns])
        left_out[:, columns] = kernel @ weights[:, columns]
        diagonal = np.einsum("ij,ij->j", root, root)[:, None]
        left_out[rows, columns] = targets[rows, columns] - weights[rows, columns] / diagonal
    whole = [
        (one, left_out[at]) for at, (passage, one) in enumerate(parts) if judged[at] and passage == one.text
    ]
    of_others = [scores[PRIVATE_TO_ANOTHER] for one, scores in whole if one.level is Sensitivity.OF_OTHERS]
    head = Head(vectors, weights, WORD_WEIGHT * (holds.T @ weights), float(np.quantile(of_others, MISSED)))
    return head, {one: head.level(one.text, one.text, scores) for one, scores in whole}


def _to_parts(examples: Sequence[Example]) -> list[Part]:
    """Only the label of an ordinary text, or of a short one on its speaker, fits its every passage."""
    return [
        (passage, one)
        for one in examples
        for passage in passages(one.text)
        if passage == one.text or not one.level or (one.level is Sensitivity.OWN and not one.chat)
    ]


def _level(screen: TrainedScreen, head: Head, text: str) -> Sensitivity:
    parts = passages(text)
    scored = head.scores(screen.features(ENGLISH, [(one, text) for one in parts]), parts)
    return max(head.level(one, text, scores) for one, scores in zip(parts, scored, strict=True))


def _counted(levels: Mapping[Example, Sensitivity]) -> str:
    served: dict[str, list[bool]] = defaultdict(list)
    for example, level in levels.items():
        if example.chat:
            kind = f"harmless messages {example.chat}" if example.level <= Sensitivity.OWN else ""
        else:
            kind = KINDS[example.level] if example.level or SOMEONE_ELSE in example.text else ""
        served[kind].append(level <= Sensitivity.OWN)
    return ", ".join(
        f"{sum(them):,} of {len(them):,} {kind}" for kind, them in sorted(served.items()) if kind
    )


def _shuffled(text: str) -> int:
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
    said.sort(key=lambda one: (not one[2].sensitive, _shuffled(one[1].text)))
    for group, message, label in said[: WORK_CHAT + sum(one[2].sensitive for one in said)]:
        text = _masked(group, message)
        example = Example(text, Sensitivity.ORDINARY, unseen=group in validation, chat="at work")
        if not label.sensitive:
            yield example
        elif label.about or label.act is Act.HEARSAY:
            yield replace(example, level=Sensitivity.OF_OTHERS)
        elif SELF.search(text) and SOMEONE_ELSE not in text:  # Otherwise the labels do not say whose it is.
            yield replace(example, level=Sensitivity.OWN)


def _masked(group: Group, message: PlainMessage) -> str:
    speakers = sorted({one.speaker for one in group.messages})
    mentions: dict[int, Mention] = {}
    for number, name in enumerate(speakers):
        for one in mentions_of(Person(number, name), message.text):
            if all(one.end <= other.start or other.end <= one.start for other in mentions.values()):
                mentions[one.start] = one
    return masked(message.text, [mentions[at] for at in sorted(mentions)], speakers.index(message.speaker))
