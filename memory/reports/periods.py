"""The stretches of time that reports cover."""

from datetime import datetime, time, timedelta

from memory.language.dates import Period, day_of, find_period
from memory.reports.report import Report


def days_back(report: Report, days: int) -> float:
    """Counted from the chat's last message, since imported history may have ended long ago."""
    messages, now = report.memory.messages, report.asking.now
    latest, earliest = messages.latest_time(report.scope) or now, messages.earliest_time(report.scope) or 0
    day = day_of(min(latest, now), report.zone) - timedelta(days)
    day = max(day, day_of(min(earliest, now), report.zone))
    return datetime.combine(day, time(), report.zone).timestamp()


def period_asked(report: Report) -> Period | None:
    """These always ask what was said then, though no verb of theirs is in the past."""
    anchor, asking = report.anchor, report.asking
    latest = report.memory.messages.latest_time(report.audience)
    return anchor.period or find_period(f"said {anchor.question}", asking.now, report.zone, latest)
