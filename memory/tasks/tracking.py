"""Having the tracker read annotated messages, oldest first. Its work does not grow with history."""

import math
import time
from collections.abc import Iterator
from datetime import date

from memory.chat.capture import SECONDS_A_DAY
from memory.discussions.labels import Act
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
    """The date in or just after the sentence that says most, or else the one that the request set."""
    if step.role in CLOSING or step.role is Role.PROGRESS:
        return None
    if step.role is Role.REDATES:  # It may name the old date too.
        return max(filter(None, said.deadlines), default=None)
    days = list(said.deadlines[step.sentence :][: 1 if said.assigned else 2])
    for request in reader.numbered([step.request]):
        if request.labels.act in (Act.QUESTION, Act.COMMITMENT):  # A date in mere news is no deadline.
            days += request.deadlines[step.request_sentence :][:2]
    return next((day for day in days if day and day >= said.day), None)
