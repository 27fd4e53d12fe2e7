"""Reading tasks, as an audience may see them."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from memory.audience import Audience
from memory.chat.mentions import refers_to
from memory.chat.messages import Messages
from memory.chat.roster import Roster
from memory.language.dates import Period
from memory.storage.database import AMONG, Database
from memory.tasks.marks import Mark, Marks
from memory.tasks.quotes import quote_around
from memory.tasks.steps import Steps, Stored
from memory.tasks.task import Quote, Role, Standing, Status, Task
from memory.types import Message, Person, Policy

PAGE = 200  # Steps.
_OVERRULING = (Role.DONE, Role.DROPS, Role.REOPENS)


@dataclass(frozen=True)
class _Outline:
    """All that is known of a task before its messages are fetched."""

    stored: Sequence[Stored]
    standing: Standing
    mark: Mark | None

    @property
    def status(self) -> Status:
        return Status(self.mark) if self.mark in (Mark.DONE, Mark.OPEN) else self.standing.status


class Tasks:
    def __init__(
        self, db: Database, messages: Messages, roster: Roster, steps: Steps, policy: Policy
    ) -> None:
        self._db, self._messages, self._roster, self._steps = db, messages, roster, steps
        self._policy, self.marks = policy, Marks(db)

    def find(
        self,
        audience: Audience,
        *,
        owners: Collection[Person] | None = None,
        status: Status | None = None,
        during: Period | None = None,
        due_by: date | None = None,
        within: Collection[str] | None = None,
    ) -> Iterator[Task]:
        """Those last spoken of come first. They are read a page at a time, so take only what is needed.

        One that was spoken of `within` some channels still stands as all of the audience's channels tell it.
        """
        channels = audience.channels if within is None else audience.channels.intersection(within)
        people = None if owners is None else {one.id for one in owners}
        for openers in self._pages(channels, owners, during, due_by):
            outlines = [
                one
                for one in self._outlines(audience, openers)
                if one.mark is not Mark.NOT_MINE
                and status in (None, one.status)
                and (people is None or one.standing.given.owner in people)
                and (due_by is None or (one.standing.due or date.max) <= due_by)
            ]
            yield from self._to_tasks(audience, outlines)

    def in_messages(self, audience: Audience, seqs: Iterable[int], *, disowned: bool = False) -> list[Task]:
        """Those in which any of the messages plays a part. `disowned` adds those marked "Not mine"."""
        seqs = list(seqs)
        openers = self._db.column(
            f"SELECT opener FROM task_steps WHERE (message {AMONG} OR request {AMONG}) AND +channel {AMONG}",
            *(seqs, seqs, audience.channels),
        )
        wanted = set(seqs)
        outlines = [
            one
            for one in self._outlines(audience, openers)
            if (disowned or one.mark is not Mark.NOT_MINE)
            and any(each.step.message in wanted or each.step.request in wanted for each in one.stored)
        ]
        return self._to_tasks(audience, outlines)

    def _pages(
        self,
        channels: Collection[str],
        owners: Collection[Person] | None,
        during: Period | None,
        due_by: date | None,
    ) -> Iterator[set[int]]:
        conditions = [f"+channel {AMONG}", "ts >= ?"]
        parameters: list[Any] = [channels, (during and during.start) or -math.inf]
        if owners is not None:
            conditions.append(f"opener IN (SELECT opener FROM task_steps WHERE owner {AMONG})")
            parameters.append([account for one in owners for account in one.accounts])
        if due_by:
            conditions.append("due <= ?")
            parameters.append(due_by.isoformat())
        sql = f"""SELECT ts, opener FROM task_steps WHERE {" AND ".join(conditions)}
            AND ts <= ? AND (ts, opener) < (?, ?) ORDER BY ts DESC, opener DESC LIMIT {PAGE}"""
        seen: set[int] = set()
        last = ((during and during.end) or math.inf, 0)
        while rows := self._db.rows(sql, *parameters, last[0], *last):
            last, new = rows[-1], {opener for _, opener in rows} - seen
            seen |= new
            yield new

    def _outlines(self, audience: Audience, openers: Iterable[int]) -> list[_Outline]:
        if not self._policy.person_records:
            return []
        tasks = self._steps.of_tasks(audience.channels, openers)
        marks = self.marks.on(one.id for stored in tasks for one in stored)
        outlines = []
        for stored in sorted(tasks, key=lambda stored: (-stored[-1].ts, stored[0].step.task)):
            standing = Standing.after(one.step for one in stored)
            if (owner := standing.given.owner) is not None:
                marked = max(
                    (one for each in stored for one in marks.get((each.id, owner), ())), default=None
                )
                # The chat can move on after a button, though not so far as to give back what was disowned.
                stands = marked and (
                    marked.mark is Mark.NOT_MINE
                    or all(one.ts < marked.ts for one in stored if one.step.role in _OVERRULING)
                )
                outlines.append(_Outline(stored, standing, marked.mark if marked and stands else None))
        return outlines

    def _to_tasks(self, audience: Audience, outlines: Sequence[_Outline]) -> list[Task]:
        if not outlines:
            return []
        steps = [each.step for one in outlines for each in one.stored]
        seqs = {seq for step in steps for seq in (step.message, step.request) if seq}
        messages = self._messages.numbered(audience, seqs)
        withheld = {id_ for id_, _ in self._messages.withheld(one.id for one in messages)}
        shown = {one.seq: one for one in messages if one.id not in withheld}
        people = {one.id: one for one in self._roster.get({one.owner for one in steps if one.owner})}
        erased = self._db.rows(
            """SELECT person, iif(opted_out_by IS NULL, erased_until, 1e18) FROM accounts
            WHERE erased_until IS NOT NULL"""
        )
        found = (_to_task(one, shown, people, audience) for one in outlines)
        return [task for task in found if task and not self._names_any(task, erased)]

    def _names_any(self, task: Task, erased: Sequence[tuple[int, float]]) -> bool:
        """A task is a note, and no note names someone who was erased."""
        return any(
            refers_to(self._roster, text, barred, {task.owner.id, message.person})
            for message, text in task.quotes
            if (barred := {person for person, until in erased if until >= message.ts})
        )


def _to_task(
    outline: _Outline, shown: Mapping[int, Message], people: Mapping[int, Person], audience: Audience
) -> Task | None:
    """A message that is held back can still close a task or void its date, but it makes and gives none."""
    steps, standing = [one.step for one in outline.stored], outline.standing
    first, given, dated = steps[0], standing.given, standing.dated
    owner = people.get(given.owner or 0)
    if owner is None or first.message not in shown or given.message not in shown:
        return None
    opener, request = shown[first.message], shown.get(first.request or 0)
    is_own = not audience.readers.isdisjoint(owner.accounts)
    # A list gathers much that nobody asked for by name, so it quotes nothing sensitive to others.
    if opener.sensitive and not (is_own or opener.account in audience.readers):
        return None
    request = None if request and request.sensitive and not is_own else request
    quotes = [Quote(request, quote_around(request.text, first.request_sentence))] if request else []
    quotes.append(Quote(opener, quote_around(opener.text, first.sentence, alone=first.part > 0)))
    events = [(Role.ASKS, request)] if request else []
    events += [(one.role, shown[one.message]) for one in steps if one.message in shown]
    dated_by = shown.get(dated.message) if dated else None
    return Task(
        first.task,
        owner,
        next(one.account or "" for one in outline.stored if one.step is given),
        outline.status,
        standing.due if dated_by else None,
        tuple(quotes),
        tuple(events),
        dated_by,
        outline.mark is not None,
    )
