"""Storing a language model's labels, for messages in a language that the annotator does not know."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from memory.discussions.labels import ACTS, Act
from memory.store import Memory
from memory.writing.checks import possible_subjects
from memory.writing.job import Item, Job, Verdict

CONFIDENCE = 0.8  # A model gives one choice, and no probability.


def with_verdicts(job: Job, verdicts: Iterable[Verdict]) -> Job:
    """So that the checks on this job's records know what the model found sensitive."""
    sensitive = {one.message for one in verdicts if one.sensitive}
    items = [
        replace(item, labels=replace(item.labels, sensitive=True))
        if item.labels and not item.labels.understood and item.message.id in sensitive
        else item
        for item in job.items
    ]
    return replace(job, items=tuple(items))


def store_verdicts(memory: Memory, items: Iterable[Item], verdicts: Iterable[Verdict]) -> None:
    # Of a long message's verdicts, a sensitive one stands.
    by_id = {one.message: one for one in sorted(verdicts, key=lambda one: one.sensitive)}
    judged = [item for item in items if item.message.id in by_id]
    stored = memory.annotations.of(item.message for item in judged)
    for item in judged:
        verdict, annotation = by_id[item.message.id], stored.get(item.message.seq)
        if annotation is None or annotation.understood:
            continue
        acts = np.full(len(ACTS), (1 - CONFIDENCE) / (len(ACTS) - 1), np.float32)
        acts[ACTS.index(verdict.act)] = CONFIDENCE
        same_parent = item.labels is not None and item.labels.parent == annotation.parent
        memory.annotations.relabel(
            replace(
                annotation,
                acts=acts,
                agreement=CONFIDENCE * max(-1, min(verdict.agreement, 1)) * same_parent,
                sensitive=CONFIDENCE if verdict.sensitive else 1 - CONFIDENCE,
                about=_subject(memory, item) if verdict.act is Act.HEARSAY else None,
            )
        )


def _subject(memory: Memory, item: Item) -> int | None:
    subjects = [person.id for person in possible_subjects(item)]
    sql = "SELECT 1 FROM accounts WHERE person = ? AND (opted_out_by IS NOT NULL OR erased_until >= ?)"
    return (
        subjects[0] if len(subjects) == 1 and not memory.db.value(sql, *subjects, item.message.ts) else None
    )
