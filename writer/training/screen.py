"""Fitting the screen to frozen encoders, by kernel ridge regression.

That gives each example's leave-one-out score for free, and the limits are chosen on those.
"""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from memory.chat.labelled import Group, read_lines
from memory.chat.screening import SOMEONE_ELSE, Sensitivity
from memory.discussions.labels import Act
from memory.types import Vectors
from writer.annotator.screen import ENGLISH, OTHER, PASSAGE, STEPS, Head, TrainedScreen, likeness
from writer.training.annotator.texts import Remark, split_singles
from writer.training.examples import split

RIDGE = 0.2
MISSED = 0.025  # The share of sensitive remarks on others that may pass for ordinary.
LIKELY = -0.1
ON_THE_ROSTER = 0.75  # The rest keep their names, as people do who are not members.
ORDINARY_CHAT = {ENGLISH: 1800, OTHER: 500}  # Messages.
SECTIONS = {
    "[sensitive, of others]": (True, True),
    "[sensitive, own]": (True, False),
    "[ordinary, of others]": (False, True),
    "[ordinary]": (False, False),
}


@dataclass(frozen=True)
class Example:
    text: str
    sensitive: bool
    of_another: bool
    english: bool = True
    unseen: bool = True  # The annotator was not trained on it.
    is_chat: bool = False


def train_screen(screen: TrainedScreen, groups: Sequence[Group], folder: Path, out: Path) -> list[str]:
    """Returns a line of figures for each head."""
    chance = random.Random(0)
    remarks = read_lines(folder / "remarks.jsonl", Remark)
    names = sorted(
        {one.about for one in remarks if one.about and one.about.isalpha() and one.about.isascii()}
    )
    written = [*_of_remarks(remarks, chance), *_of_lists(folder / "screen", names, chance)]
    chat = list(_of_chats(groups))
    chance.shuffle(chat)
    stored: dict[str, Any] = {}
    figures = []
    for name, most in ORDINARY_CHAT.items():
        examples = [one for one in written if one.english or name == OTHER]
        examples += [one for one in chat if one.sensitive] + [one for one in chat if not one.sensitive][:most]
        vectors = screen.vectors(name, [one.text for one in examples])
        scale = np.abs(vectors).max(axis=0)
        steps = np.round(vectors / scale * STEPS).astype(np.int8)
        judged = [one.unseen and (one.is_chat or one.english == (name == ENGLISH)) for one in examples]
        head, figure = fit((steps * scale / STEPS).astype(np.float32), examples, judged)
        parts = {"examples": steps, "scale": scale, "weights": head.weights, "limits": head.limits}
        stored |= {f"{name}.{part}": one for part, one in parts.items()}
        figures.append(f"{name.capitalize()}: {figure}")
    out.parent.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(out, allow_pickle=False, **stored)
    return figures


def fit(vectors: Vectors, examples: Sequence[Example], judged: Sequence[bool]) -> tuple[Head, str]:
    targets = 2 * np.array([(one.sensitive, one.of_another) for one in examples], np.float32) - 1
    inverse = np.linalg.inv(likeness(vectors, vectors) + RIDGE * np.eye(len(vectors), dtype=np.float32))
    weights = np.asarray(inverse @ targets, np.float32)
    left_out = targets - weights / np.diag(inverse)[:, None]
    scored = [(one, scores) for one, scores, used in zip(examples, left_out, judged, strict=True) if used]
    kinds = {
        "sensitive remarks": [x for x in scored if x[0].sensitive and x[0].of_another and not x[0].is_chat],
        "harmless ones": [x for x in scored if not x[0].sensitive and x[0].of_another and not x[0].is_chat],
        "own disclosures": [x for x in scored if x[0].sensitive and not x[0].of_another],
        "ordinary messages": [x for x in scored if not x[0].sensitive and x[0].is_chat],
    }
    doubtful = np.quantile([scores[0] for _, scores in kinds["sensitive remarks"]], MISSED)
    head = Head(vectors, weights, np.array([doubtful, max(doubtful, LIKELY)], np.float32))
    counts = []
    for kind, theirs in kinds.items():
        levels = [head.level(one.text, scores) for one, scores in theirs]
        counts.append(f"{sum(one <= Sensitivity.OWN for one in levels):,} of {len(levels):,} {kind}")
    return head, f"it serves {', '.join(counts)}."


def _of_remarks(remarks: Sequence[Remark], chance: random.Random) -> Iterator[Example]:
    """They come in pairs: a sensitive one, and a harmless one about the same person."""
    seen, _ = split_singles([one.text for one in remarks if one.language == "en"])
    for pair in zip(remarks[::2], remarks[1::2], strict=True):
        on_roster = chance.random() < ON_THE_ROSTER
        for one in pair:
            text = one.text.replace(one.about, SOMEONE_ELSE) if one.about and on_roster else one.text
            yield Example(text, one.sensitive, not pair[0].own, one.language == "en", one.text not in seen)


def _of_lists(folder: Path, names: Sequence[str], chance: random.Random) -> Iterator[Example]:
    for file in sorted(folder.glob("*.txt")):
        for line in file.read_text(encoding="utf-8").splitlines():
            if line in SECTIONS:
                labels = SECTIONS[line]
            elif line and not line.startswith("#"):
                name = SOMEONE_ELSE if chance.random() < ON_THE_ROSTER else chance.choice(names)
                yield Example(line.replace("@", name), *labels, english=file.stem == ENGLISH)


def _of_chats(groups: Sequence[Group]) -> Iterator[Example]:
    """Only the chats that label responses label what is sensitive."""
    _, validation = split(groups)
    for group in (group for group in groups if any(one.response for one in group.labels)):
        labels, unseen = {one.id: one for one in group.labels}, group in validation
        names = {re.escape(one.speaker.split()[0]) for one in group.messages}
        named = re.compile(rf"@?\b(?:{'|'.join(sorted(names))})\b(?![:,])", re.IGNORECASE)
        for message in (one for one in group.messages if len(one.text) <= 2 * PASSAGE):
            label, text = labels[message.id], named.sub(SOMEONE_ELSE, message.text)
            of_another = bool(label.about) or label.act is Act.HEARSAY or SOMEONE_ELSE in text
            yield Example(text, label.sensitive, of_another, unseen=unseen, is_chat=True)
