"""Days of the calendar, and how they are written."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, tzinfo

# Not taken from `calendar`, whose names follow the machine's locale.
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


@dataclass(frozen=True)
class Days:
    first: date
    last: date

    def overlaps(self, other: "Days") -> bool:
        return self.first <= other.last and other.first <= self.last


def day_of(ts: float, zone: tzinfo) -> date:
    return datetime.fromtimestamp(ts, zone).date()


def iso(ts: float) -> str:
    return datetime.fromtimestamp(ts, UTC).isoformat().replace("+00:00", "Z")


def long_date(day: date) -> str:
    return f"{day.day} {MONTHS[day.month - 1].title()}"


def short_date(ts: float, zone: tzinfo, now: float) -> str:
    day = day_of(ts, zone)
    year = "" if day.year == day_of(now, zone).year else f" {day.year}"
    return f"{day.day} {MONTHS[day.month - 1][:3].title()}{year}"
