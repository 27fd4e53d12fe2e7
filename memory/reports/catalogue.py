"""Which report answers each kind of question."""

from collections.abc import Callable

from memory.query.answer import Answer
from memory.query.kinds import Asks
from memory.reports.changes import changes
from memory.reports.experts import experts
from memory.reports.positions import agreement, dissent, reasons, silent
from memory.reports.report import Report
from memory.reports.searching import found_messages
from memory.reports.summary import summary
from memory.reports.tasks import tasks
from memory.reports.unsettled import unsettled
from memory.reports.votes import vote

# One that gives None leaves the question to the ordinary answer.
REPORTS: dict[Asks, Callable[[Report], Answer | None]] = {
    Asks.SUMMARY: summary,
    Asks.CHANGES: changes,
    Asks.OPEN: unsettled,
    Asks.DISSENT: dissent,
    Asks.AGREEMENT: agreement,
    Asks.REASONS: reasons,
    Asks.SILENT: silent,
    Asks.VOTE: vote,
    Asks.EXPERT: experts,
    Asks.TASKS: tasks,
    Asks.OVERDUE: tasks,
    Asks.SEARCH: found_messages,
}
