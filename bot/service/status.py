"""The figures behind `status`, as far as an audience may see."""

import time
from typing import Any

from bot.config import Settings
from bot.team import Team, writer_name
from memory.audience import Audience
from memory.language.dates import iso, short_date
from memory.writing.backlog import Backlog, backlog
from memory.writing.lanes import Coverage

JUST_SAID = 300  # Seconds. Such messages are about to be read, and are no gap in history.
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))


def coverage_of(settings: Settings) -> Coverage:
    return Coverage.now(settings.writer.quiet_seconds, settings.writer.backlog_days)


def status(team: Team, audience: Audience) -> dict[str, Any]:
    coverage = coverage_of(team.settings)
    left = backlog(team.memory, audience, coverage)
    read_since = _annotated_since(team, audience)
    return _counts(team, audience) | {
        "annotated_since": None if read_since is None else iso(read_since),
        "covered_since": iso(int(coverage.since)),
        "verbatim_only_messages": left.too_old,
        "backlog_messages": left.messages,
        "backlog_seconds": None if left.seconds is None else round(left.seconds),
    }


def status_lines(team: Team, audience: Audience) -> dict[str, str]:
    """The same in words, by label."""
    coverage = coverage_of(team.settings)
    left = backlog(team.memory, audience, coverage)
    since = short_date(coverage.since, team.settings.timezone, time.time())
    counts = _counts(team, audience)
    return {name.replace("_", " ").capitalize(): str(value) for name, value in counts.items()} | {
        "Model": counts["model"] or "on workers",
        "Annotated": _annotated_in_words(team, audience),
        "Writer covers": (
            f"messages since {since}; {left.too_old:,} older, searched verbatim"
            if left.too_old
            else "all stored messages"
        ),
        "Backlog": _backlog_in_words(team, left),
    }


def _counts(team: Team, audience: Audience) -> dict[str, Any]:
    memory = team.memory
    return {
        "messages": memory.messages.count_stored(audience),
        "records": memory.records.count(audience),
        "people": len(memory.roster.speakers(audience.channels)),
        "waiting": memory.segments.count_waiting(audience),
        "failed_segments": memory.segments.count_failed(audience),
        "unannotated": memory.annotations.count_waiting(audience),
        "failed_messages": memory.annotations.count_failed(audience),
        "model": None if team.settings.queue.redis_url else writer_name(team.settings),
    }


def _annotated_since(team: Team, audience: Audience) -> float | None:
    """None once all of history has been read."""
    return team.memory.annotations.newest_unread(audience, time.time() - JUST_SAID)


def _annotated_in_words(team: Team, audience: Audience) -> str:
    if (since := _annotated_since(team, audience)) is None:
        return "all history"
    return f"back to {short_date(since, team.settings.timezone, time.time())}, newest first"


def _backlog_in_words(team: Team, left: Backlog) -> str:
    if not left.messages:
        return "done"
    if left.seconds is None:
        return f"{left.messages:,} to write; no estimate until the Writer has begun"
    idle = time.time() - (team.memory.segments.last_finished() or 0)
    once = " once the Writer runs again" if idle > team.settings.monitoring.stall_seconds else ""
    return f"{left.messages:,} to write; done in about {_duration(left.seconds)}{once}"


def _duration(seconds: float) -> str:
    for unit, length in _UNITS:
        if seconds >= 1.5 * length:
            return f"{round(seconds / length):,} {unit}s"
    return "a minute"
