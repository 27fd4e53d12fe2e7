"""Comparing found tasks with a labelled chat's."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from memory.chat.labelled import IdealTask
from memory.tasks.task import Task


def match_tasks(found: Sequence[Task], ideal: Sequence[IdealTask]) -> list[tuple[Task, IdealTask]]:
    """One to one, by owner and a shared message. Of the largest matchings, the one that shares most."""
    shared = np.array(
        [
            [len({*one.from_ids} & {*other.from_ids}) * (one.owner.name == other.owner) for other in ideal]
            for one in found
        ]
    ).reshape(len(found), len(ideal))
    rows, columns = linear_sum_assignment(np.sign(shared) + shared / (1 + shared.sum()), maximize=True)
    return [
        (found[row], ideal[column]) for row, column in zip(rows, columns, strict=True) if shared[row, column]
    ]
