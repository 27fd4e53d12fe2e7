"""Training the annotator: its encoder, then its reading in context, then its sides."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from memory.chat.labelled import Group, read_lines
from memory.errors import SaysoError
from memory.types import Message, Vectors
from writer.annotator.state import to_state
from writer.encoders.adapted import BASE, base_of
from writer.training.annotator.context import chat_examples, linked_example, train_context
from writer.training.annotator.encoder import train_encoder
from writer.training.annotator.lessons import LinkedLine, linked_windows, to_lesson, with_variants
from writer.training.annotator.sides import side_pairs, train_sides
from writer.training.annotator.texts import (
    Phrasing,
    Remark,
    Text,
    phrasing_text,
    question_text,
    remark_text,
    split_singles,
)
from writer.training.cached import RememberingAnnotator
from writer.training.examples import split
from writer.training.saving import save_weights

ENCODER_FILE, ANNOTATOR_FILE = "encoder.npz", "annotator.npz"
CONTEXT_PASSES, SIDES_PASSES = 4, 3  # For each of the encoder's.
MOST_LINKED_WINDOWS = 300  # More would outweigh the chats.


@dataclass(frozen=True)
class Material:
    groups: Sequence[Group]
    linked: Sequence[Sequence[LinkedLine]] = ()
    singles: Sequence[Text] = ()


def own_singles(folder: Path) -> list[Text]:
    """From questions.jsonl and remarks.jsonl, where the folder has them."""
    phrasings, _ = split_singles(read_lines(folder / "questions.jsonl", Phrasing))
    remarks, _ = split_singles(
        [one for one in read_lines(folder / "remarks.jsonl", Remark) if one.language == "en"]
    )
    return [*map(phrasing_text, phrasings), *map(remark_text, remarks)]


def train_annotator(material: Material, repository: str, out: Path, epochs: int, seed: int = 0) -> None:
    """The encoder takes most of the time, so one that is in `out` already is kept."""
    training, _ = split(material.groups)
    labelled = [group for group in training if group.labels]
    if not labelled:
        raise SaysoError("Training needs chats with labels.jsonl and matters.jsonl.")
    if not (out / ENCODER_FILE).exists():
        asked = [question_text(one) for group in training if not group.labels for one in group.questions[::2]]
        adapter = train_encoder(repository, labelled, [*material.singles, *asked], epochs, seed)
        save_weights(out / ENCODER_FILE, {BASE: repository, **adapter})
    annotator, chance = RememberingAnnotator(out / ENCODER_FILE), random.Random(seed)

    def states(messages: Sequence[Message]) -> Vectors:
        return np.array([to_state(one) for one in annotator.encode([one.text for one in messages])])

    lessons = [variant for group in labelled for variant in with_variants(to_lesson(group), chance)]
    windows = list(linked_windows(material.linked))
    examples = [example for lesson in lessons for example in chat_examples(lesson, states)]
    examples += [
        linked_example(one, states) for one in chance.sample(windows, min(len(windows), MOST_LINKED_WINDOWS))
    ]
    annotator.learn(train_context(examples, CONTEXT_PASSES * epochs, seed))
    pairs = [pair for lesson in lessons for pair in side_pairs(lesson, annotator)]
    weights = annotator.learn(train_sides(pairs, SIDES_PASSES * epochs, seed))
    save_weights(out / ANNOTATOR_FILE, {BASE: base_of(out / ENCODER_FILE), **weights})
