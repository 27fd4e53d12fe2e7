"""Having the tracker read annotated messages, oldest first. Its work does not grow with history."""

import math
import time
from collections.abc import Iterator
from datetime import date

from memory.chat.capture import SECONDS_A_DAY
from memory.store import Memory
from memory.tasks.scene import Reader, Said, Scene, Tracker
from memory.tasks.task import CLOSING, Role, Step

BATCH = 256


def track_all(memory: Memory, tracker: Tracker) -> Iterator[int]:
    """Read until no message is waiting, yielding how many each batch held."""
    while (done := track_next(memory, tracker)) is not None:
        yield done


def track_next(memory: Memory, tracker: Tracker) -> int | None:
    """Read one batch, the last day's messages before history. None if nothing is waiting."""
    if not memory.policy.person_records:
        return None
    steps = memory.steps
    turns = steps.waiting(time.time() - SECONDS_A_DAY, BATCH) or steps.waiting(-math.inf, BATCH)
    if not turns:
        return None
    reader, stored = Reader(memory), steps.of_messages(turns)
    for said in reader.numbered(turns):
        labels, seq = said.labels, said.message.seq
        readable = said.sentences and labels.understood and not labels.hides_a_paste
        found = tracker.steps(Scene(reader, said)) if readable else []
        found = [one._replace(due=due_of(one, said, reader)) for one in found]
        # Stored at once, since the next message is read in its light.
        if {*found} != stored.get(seq, set()) and not steps.put(said.message, found):
            del turns[seq]
    steps.finish(turns)
    return len(turns)


def due_of(step: Step, said: Said, reader: Reader) -> date | None:
    if step.role in CLOSING or step.role is Role.PROGRESS:
        return None
    asked = [one.deadlines[step.request_sentence :] for one in reader.numbered([step.request])]
    own = said.deadlines[step.sentence :][: 1 if said.assigned else 2]
    found = (*own, *(day for days in asked for day in days[:2]))
    return next((day for day in found if day and day >= said.day), None)
