"""The tracker's figures: the tasks that it found, against a group's own."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from bot.evaluation.figures import Parts
from memory.chat.labelled import IdealTask
from memory.tasks.task import Task


def task_parts(found: Sequence[Task], ideal: Sequence[IdealTask]) -> Parts:
    pairs = _matched(found, ideal)
    return {
        "task_f1": (2 * len(pairs), len(found) + len(ideal)),
        "task_precision": (len(pairs), len(found)),
        "task_recall": (len(pairs), len(ideal)),
        "states_right": (sum(one.status is other.status for one, other in pairs), len(pairs)),
        "dues_right": (sum(one.due == other.due for one, other in pairs), len(pairs)),
    }


def _matched(found: Sequence[Task], ideal: Sequence[IdealTask]) -> list[tuple[Task, IdealTask]]:
    """One to one, by owner and a shared message. Of the largest matchings, the one that shares most."""
    shared = np.zeros((len(found), len(ideal)))
    for row, one in enumerate(found):
        for column, other in enumerate(ideal):
            shared[row, column] = len({*one.from_ids} & {*other.from_ids}) * (one.owner.name == other.owner)
    rows, columns = linear_sum_assignment(np.sign(shared) + shared / (1 + shared.sum()), maximize=True)
    return [(found[row], ideal[at]) for row, at in zip(rows, columns, strict=True) if shared[row, at]]
