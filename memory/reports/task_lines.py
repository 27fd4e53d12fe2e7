"""Tasks as lines, each with the messages behind it."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, tzinfo

from memory.language.dates import WEEKDAYS, day_of, short_date
from memory.query.answer import Line, Span, Style
from memory.tasks.task import CLOSING, Doubt, Role, Status, Task

MOST_LINKS = 4  # To the steps that a line has no words for, such as an earlier date.


class TaskLines:
    def __init__(self, zone: tzinfo, now: float) -> None:
        self._zone, self._now, self.today = zone, now, day_of(now, zone)

    def line(self, task: Task, *, with_owner: bool = True) -> Line:
        spans = [
            Span(f"→ {wording}" if at else wording, (quote.message.id,))
            for at, (wording, quote) in enumerate(zip(task.wordings, task.quotes, strict=True))
        ]
        cited = {one.message.id for one in task.quotes}
        news = [] if task.doubt else list(self._news(task))
        news += [(f"{one.speaker}, {self._said(one.ts)}: “{text}”", one.id) for one, text in task.news]
        for text, id_ in news:
            spans.append(Span(f"· {text}", (id_,) if id_ and id_ not in cited else ()))
            cited.add(id_)
        if rest := [id_ for id_ in dict.fromkeys(task.from_ids) if id_ not in cited]:
            spans.append(Span("· see also", tuple(rest[-MOST_LINKS:])))
        label = f"{task.owner.name} (has left)" if task.owner.left else task.owner.name
        if task.doubt is Doubt.OWNER:
            return Line((Span(f"{task.opener.speaker}:"), *spans), "Owner unclear", Style.BULLET)
        return Line(tuple(spans), label if with_owner else "", Style.BULLET)

    def due(self, task: Task) -> str:
        assert task.due is not None
        return f"{'was' if task.is_overdue(self.today) else 'is'} due {self._day(task.due)}"

    def most_pressing(self, tasks: Iterable[Task], limit: int) -> list[Task]:
        """Those that are due, or were spoken of, nearest to today. They are then set in order of due date."""
        return by_due_date(sorted(tasks, key=self.days_away)[:limit])

    def days_away(self, task: Task) -> int:
        last = day_of(task.messages[-1].ts, self._zone)
        return min(abs((day - self.today).days) for day in (last, task.due or last))

    def _news(self, task: Task) -> Iterable[tuple[str, str]]:
        """How it stands, in a few phrases, each with the id of the message that says so."""
        later = task.events[len(task.quotes) :]
        if task.quotes[-1].message.person != task.owner.id:
            given = [(role, one) for role, one in later if role in (Role.ACCEPTS, Role.HANDS_OVER)]
            if given:
                roles = {task.events[len(task.quotes) - 1][0], *(role for role, _ in given)}
                word = "accepted" if roles == {Role.ASSIGNS, Role.ACCEPTS} else "taken over"
                yield f"{word} {self._said(given[-1][1].ts)}", given[-1][1].id
        role, latest = task.events[-1]
        if task.status is not Status.OPEN:
            if task.marked:
                yield "marked done by its owner", ""
            elif task.news:  # The reader can judge from its words.
                yield f"seems {task.status}", ""
            elif role in CLOSING:
                yield f"{task.status} {self._said(latest.ts)}", latest.id
            else:
                yield task.status, ""
            return
        if task.due and task.dated_by:
            moved = any(role is Role.REDATES and one == task.dated_by for role, one in later)
            word = "overdue, was due" if task.is_overdue(self.today) else "now due" if moved else "due"
            yield f"{word} {self._day(task.due)}", task.dated_by.id
        elif role is Role.REDATES:
            yield f"put off {self._said(latest.ts)}", latest.id
        elif not later:
            yield f"said {self._said(latest.ts)}", ""
        if role in (Role.PROGRESS, Role.REOPENS):
            yield (
                f"{'reopened' if role is Role.REOPENS else 'in progress'} {self._said(latest.ts)}",
                latest.id,
            )

    def _said(self, ts: float) -> str:
        return short_date(ts, self._zone, self._now)

    def _day(self, day: date) -> str:
        if day == self.today:
            return "today"
        noon = datetime.combine(day, time(12), self._zone).timestamp()
        return f"{WEEKDAYS[day.weekday()][:3].title()} {self._said(noon)}"


def by_due_date(tasks: Sequence[Task]) -> list[Task]:
    return sorted(tasks, key=lambda one: (one.due or date.max, one.opener.order))
