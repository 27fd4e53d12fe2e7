"""Answering "who is doing it?" and "when is it due?" from the task, where one message would not do."""

from memory.language.speech import only_asks
from memory.language.text import stems
from memory.query import cues
from memory.query.answer import Answer, Span
from memory.reports.doubts import checked
from memory.reports.lines import lead
from memory.reports.report import Report
from memory.reports.task_lines import TaskLines
from memory.tasks.task import GIVING, Doubt, Status, Task

MOST_HITS = 2
OF_ANY_TASK = "due deadline"


def from_its_task(report: Report, answer: Answer) -> Answer | None:
    """None unless the best hits are in one open task, which says more than the answer does."""
    anchor, asked = report.anchor, cues.QUESTION_WORD.search(report.anchor.question)
    if not asked or not (asked[1] or asked[2]) or cues.ASKS_OF_THE_PAST.search(anchor.question):
        return None
    topic, asks_who = stems(anchor.topic) - stems(OF_ANY_TASK), bool(asked[1])
    if not topic or anchor.historical or anchor.period or (asks_who and anchor.named):
        return None
    hits = [one.seq for one in answer.evidence[:MOST_HITS]]
    found = [one for one in report.memory.tasks.in_messages(report.audience, hits) if _is_about(one, topic)]
    if len(found) != 1 or (task := found[0]).status is not Status.OPEN:
        return None
    telling = (
        next(one for role, one in reversed(task.events) if role in GIVING) if asks_who else task.dated_by
    )
    if telling is None or (anchor.people and task.owner not in anchor.people):
        return None
    if first := next((one.message for one in answer.statements()), None):
        says_it = first.order >= telling.order and not only_asks(first.text) and topic & stems(first.text)
        if says_it or (first not in task.messages and first.order > telling.order):
            return None
    [task] = checked(report.memory, report.audience, [task])
    if task.doubt is Doubt.MEANT:
        return None
    line = report.task_line(task)
    if task.doubt:
        return report.answer([lead(Span("I can't tell for sure. These are the latest words on it.")), line])
    wording = TaskLines(report.zone, report.asking.now)
    said = f"{line.label} seems to have that task." if asks_who else f"It {wording.due(task)}."
    return report.answer([lead(Span(said, (telling.id,))), line])


def _is_about(task: Task, topic: set[str]) -> bool:
    return 2 * len(topic & stems(" ".join(one.text for one in task.quotes))) > len(topic)
