"""What one evaluation covers: its groups, its questions and its systems."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from bot.config import Endpoint
from bot.evaluation.grading import correct_letter
from bot.evaluation.reply import System
from memory.chat.labelled import Group, read_groups
from memory.errors import SaysoError
from writer.training.checker import label_problems
from writer.training.examples import split


class Stage(StrEnum):
    """How far a store is taken before it is scored."""

    IMPORTED = "imported"
    ANNOTATED = "annotated"
    WRITTEN = "written"


@dataclass(frozen=True)
class Plan:
    folder: Path
    baselines: Sequence[System] = ()  # None given means all that apply.
    fast: bool = False
    stage: Stage = Stage.WRITTEN
    questions: bool = True
    sample: int | None = None
    seed: int = 0
    judge: Endpoint | None = None
    validation: bool = False

    def stage_of(self, group: Group) -> Stage:
        """No Writer runs on a group that has only labels to score."""
        return self.stage if group.questions or group.records else Stage.ANNOTATED

    def systems(self) -> list[System]:
        barred = {
            Stage.IMPORTED: dict.fromkeys((System.SYSTEM1, System.SYSTEM2), "--no-write"),
            Stage.ANNOTATED: {System.SYSTEM2: "--labels-only"},
        }.get(self.stage, {})
        barred |= {System.FULL: "--fast"} if self.fast else {}
        for system in self.baselines:
            if system in barred:
                raise SaysoError(f"--system {system} does not go with {barred[system]}. Leave one out.")
        chosen = {System.SAYSO, *(self.baselines or System)}
        return [system for system in System if system in chosen and system not in barred]

    def groups(self) -> list[Group]:
        """The groups that have something to score, each with only the questions to be asked."""
        groups = read_groups(self.folder)
        if self.validation and not (groups := split(groups)[1]):
            raise SaysoError(f"{self.folder} holds no validation group. Leave out --validation.")
        for group in groups:
            _check(group)
        asked = [(group.name, one.id) for group in groups for one in group.questions if self.questions]
        kept = set(random.Random(self.seed).sample(asked, min(self.sample or len(asked), len(asked))))
        groups = [
            replace(
                group,
                questions=[one for one in group.questions if (group.name, one.id) in kept],
                records=group.records if self.stage is Stage.WRITTEN else [],
                labels=[] if self.stage is Stage.IMPORTED else group.labels,
                tasks=None if self.stage is Stage.IMPORTED else group.tasks,
            )
            for group in groups
        ]
        if scored := [one for one in groups if one.questions or one.records or one.labels or one.tasks]:
            return scored
        raise SaysoError(
            f"Nothing to score in {self.folder}. It takes a questions.jsonl (without --no-questions), a "
            "labels.jsonl or tasks.jsonl (without --no-write) or a records.jsonl (without "
            "--no-write or --labels-only)."
        )


def _check(group: Group) -> None:
    if not group.messages:
        raise SaysoError(f"{group.name} has no messages.")
    for kind, lines in (
        ("messages", group.messages),
        ("questions", group.questions),
        ("records", group.records),
    ):
        for id_, count in Counter(line.id for line in lines).items():
            if count > 1:
                raise SaysoError(f"{group.name} has {count} {kind} with the id {id_}. Give each its own.")
    if problem := next(label_problems(group), None):
        raise SaysoError(f"The labels of {group.name} are faulty. {problem}.")
    for record in group.records:
        if not record.from_ids:
            raise SaysoError(f"Record {record.id} of {group.name} has no from_ids.")
    for question in group.questions:
        if not question.question.strip():
            raise SaysoError(f"Question {question.id} of {group.name} is empty.")
        if question.options:
            correct_letter(question)
        for pattern in (*(question.has or ()), *(question.has_not or ())):
            try:
                re.compile(pattern)
            except re.error as error:
                raise SaysoError(
                    f"Question {question.id} of {group.name}: {pattern!r} is not a pattern ({error})."
                ) from None
