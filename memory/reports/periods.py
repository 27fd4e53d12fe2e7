"""The time that a request for news, or a search, asks about."""

from memory.language.dates import Period, find_period
from memory.reports.report import Report


def period_asked(report: Report) -> Period | None:
    """These always ask what was said then, though no verb of theirs is in the past."""
    anchor, asking = report.anchor, report.asking
    latest = report.memory.messages.latest_time(report.audience)
    return anchor.period or find_period(
        f"said {anchor.question}", asking.now, asking.zone or anchor.zone, latest
    )
