"""Which report answers each kind of question."""

from collections.abc import Callable
from functools import partial

from memory.audience import Audience
from memory.query.anchor import Anchor, Asking
from memory.query.answer import Answer
from memory.query.kinds import Asks
from memory.query.separate import Ranking
from memory.reports.changes import changes
from memory.reports.experts import experts
from memory.reports.positions import agreement, dissent, reasons, silent
from memory.reports.report import Report
from memory.reports.searching import found_messages
from memory.reports.summary import summary
from memory.reports.tasks import tasks
from memory.reports.unsettled import unsettled
from memory.reports.votes import vote
from memory.store import Memory


def _reply(
    write: Callable[[Report], Answer | None],
    memory: Memory,
    audience: Audience,
    anchor: Anchor,
    ranking: Ranking,
    asking: Asking,
) -> Answer | None:
    return write(Report(memory, audience, anchor, ranking, asking))


REPORTS = {
    Asks.SUMMARY: partial(_reply, summary),
    Asks.CHANGES: partial(_reply, changes),
    Asks.OPEN: partial(_reply, unsettled),
    Asks.DISSENT: partial(_reply, dissent),
    Asks.AGREEMENT: partial(_reply, agreement),
    Asks.REASONS: partial(_reply, reasons),
    Asks.SILENT: partial(_reply, silent),
    Asks.VOTE: partial(_reply, vote),
    Asks.EXPERT: partial(_reply, experts),
    Asks.TASKS: partial(_reply, tasks),
    Asks.OVERDUE: partial(_reply, tasks),
    Asks.SEARCH: partial(_reply, found_messages),
}
