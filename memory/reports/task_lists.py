"""What every list of tasks shares, whether a question or a command asks for it."""

from collections.abc import Iterable, Sequence
from itertools import islice

from memory.audience import Audience
from memory.chat.capture import SECONDS_A_DAY
from memory.errors import SaysoError
from memory.language.dates import Period
from memory.privacy.declining import refusal_about
from memory.reports.doubts import MOST_SEARCHED, checked
from memory.reports.lines import counted
from memory.store import Memory
from memory.tasks.task import Status, Task
from memory.types import Person

MOST_READ = 200  # Of the latest tasks.
LATELY = 90  # Days.
NOT_KEPT = "This team keeps no records about people, so I follow no tasks."
BEHIND = "I have yet to read some messages, so this may be incomplete."
UNCLEAR = "Unclear, with the latest words on each"


def check_tasks_are_kept(memory: Memory, owners: Iterable[Person]) -> None:
    if not memory.policy.person_records:
        raise SaysoError(NOT_KEPT)
    if refusal := refusal_about(owners):
        raise SaysoError(refusal)


def is_behind(memory: Memory, audience: Audience) -> bool:
    return bool(memory.annotations.count_waiting(audience)) or memory.steps.are_behind(audience)


def closed_in_doubt(memory: Memory, audience: Audience, owners: Sequence[Person] | None) -> list[Task]:
    """Those that were lately closed, and perhaps in error. A list of open tasks should not lose them."""
    start = (memory.messages.latest_time(audience) or 0) - LATELY * SECONDS_A_DAY
    lately = islice(
        memory.tasks.find(audience, owners=owners, during=Period(start, None, True, "")), MOST_READ
    )
    closed = [one for one in lately if one.status is not Status.OPEN][:MOST_SEARCHED]
    return [one for one in checked(memory, audience, closed) if one.doubt]


def with_unsure(lead: str, sure: int, unsure: int) -> str:
    """Beside a task in doubt, "no open tasks" would claim too much."""
    if not unsure:
        return lead
    which = counted(unsure, "other" if sure else "task")
    return f"{lead} " * bool(sure) + f"I can't tell for sure how {which} stand{'s' * (unsure == 1)}."
