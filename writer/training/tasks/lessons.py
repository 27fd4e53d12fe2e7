"""A labelled chat, played through a throwaway store by a tracker that knows the answers."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from memory.chat.labelled import IdealTask
from memory.language.text import stems
from memory.store import Memory
from memory.tasks.scene import Said, Scene, Trail
from memory.tasks.task import GIVING, Role, Step
from memory.tasks.tracking import track_all
from memory.types import Message

SAYS_ENOUGH = 0.6  # Of a task's words. An opener with fewer needs its request.


@dataclass(frozen=True)
class Lesson:
    """A scene, fetched whole, and what should be made of it."""

    said: Said
    parent: Said | None
    earlier: Sequence[Said]
    trails: Sequence[Trail]
    role: Role | None
    steps: Sequence[Step]


def lessons_in(memory: Memory, tasks: Sequence[IdealTask]) -> list[Lesson]:
    """The store holds the chat, annotated."""
    teacher = _Teacher(memory, tasks)
    sum(track_all(memory, teacher))
    return list(teacher.lessons.values())


class _Teacher:
    def __init__(self, memory: Memory, tasks: Sequence[IdealTask]) -> None:
        self.lessons: dict[int, Lesson] = {}
        cited = (id_ for task in tasks for id_ in task.from_ids)
        messages = memory.messages.get(memory.operator_audience().whole, cited)
        self._roles = {messages[id_].seq: role for task in tasks for id_, role in task.events.items()}
        self._steps: dict[int, list[tuple[Step, IdealTask]]] = defaultdict(list)
        for part, task in enumerate(tasks):
            for step in _ideal_steps(task, part, memory.roster.named(task.owner)[0].id, messages):
                self._steps[step.message].append((step, task))

    def steps(self, scene: Scene) -> list[Step]:
        seq = scene.said.message.seq
        steps = [_with_request(step, task, scene) for step, task in self._steps[seq]]
        role = self._roles.get(seq)
        self.lessons[seq] = Lesson(scene.said, scene.parent, scene.earlier, scene.trails, role, steps)
        return steps


def _ideal_steps(task: IdealTask, part: int, owner: int, messages: Mapping[str, Message]) -> Iterator[Step]:
    """The labels name only the last owner. Before that it is whoever next spoke for the task."""
    events = sorted(
        ((messages[id_], role) for id_, role in task.events.items()), key=lambda one: one[0].order
    )
    start = next((at for at, (_, role) in enumerate(events) if role is not Role.ASKS), None)
    if start is None or events[start][1] not in GIVING:
        return
    opener, request, holder = events[start][0], events[start - 1][0] if start else None, None
    for at, (message, role) in enumerate(events[start:], start):
        takers = [
            one.person for one, its in events[at + 1 :] if its in GIVING and one.person != message.person
        ]
        if role is Role.ASKS or (role is Role.HANDS_OVER and takers and message.person == holder):
            role, given = Role.HANDS_OVER, holder  # Only offered, so far.
        elif role in (Role.PROMISES, Role.ACCEPTS):
            role, given = Role.ACCEPTS if at > start else Role.PROMISES, message.person
        else:
            given = next(iter(takers), owner) if role is Role.ASSIGNS else owner
        holder = given if role in GIVING else holder
        asked = request.seq if request and at == start and request.channel == opener.channel else None
        yield Step(message.seq, role, opener.seq, part, given if role in GIVING else None, request=asked)


def _with_request(step: Step, task: IdealTask, scene: Scene) -> Step:
    """Where none is labelled, it is the earlier message that has most of the words that the opener lacks."""
    wanted = stems(task.text)
    lacking = wanted - stems(scene.said.message.text)
    if step.message != step.opener or step.request or len(lacking) <= (1 - SAYS_ENOUGH) * len(wanted):
        return step

    def adds(one: Said) -> float:
        return len(lacking & stems(one.message.text)) * (1.5 if one is scene.parent else 1)

    best = max(reversed(scene.earlier), key=adds, default=None)
    return step._replace(request=best.message.seq) if best and adds(best) > 1 else step
