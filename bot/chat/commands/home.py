"""What a person's Home tab shows. It has no counts or titles, so all of it rests on what it cites."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice

from bot.chat.commands import reading, tasks
from bot.chat.commands.call import Call
from bot.chat.commands.spec import Command
from bot.chat.view import Button, View
from memory.discussions.labels import LIKELY, Act, Annotation, Matter
from memory.errors import SaysoError
from memory.query.anchor import Anchor, Asking
from memory.query.answer import Line, Style
from memory.reports.lines import bullet
from memory.reports.outline import opener
from memory.reports.report import Report
from memory.reports.unsettled import open_matters
from memory.types import Message

MOST_ROWS = 5  # Of each part.
INTRODUCTION = Line.of(
    "Only you see this. It uses the channels that you can read, and each number links to its message.",
    style=Style.ASIDE,
)
ALSO_HELD = Line.of(
    "I also store your messages in the channels where I listen, and can quote them.", style=Style.ASIDE
)


def home(call: Call) -> View:
    lines, sources = [INTRODUCTION], list[Message]()
    beside: dict[int, tuple[Button, ...]] = {}
    about: set[str] = set()
    for heading, command, show, if_empty in _PARTS:
        if not call.may_use(command):
            continue
        lines.append(Line((), heading, Style.HEADING))
        try:
            part = show(call)
        except SaysoError as error:
            part, if_empty = View(()), str(error)
        rows = [at for at, line in enumerate(part.lines) if line.style is Style.BULLET]
        for at in rows[:MOST_ROWS]:
            beside[len(lines)] = part.line_buttons.get(at, ())
            lines.append(part.lines[at])
            sources += [part.sources[id_] for id_ in part.lines[at].from_ids]
        about |= part.about
        if not 0 < len(rows) <= MOST_ROWS:
            lines.append(Line.of(f"/sayso {command} lists more." if rows else if_empty, style=Style.ASIDE))
    if call.me.opted_out:
        choice = call.button("Opt in", "optin")
    else:
        choice = call.button("Erase it all and opt out", "optout")
        lines.append(ALSO_HELD)
    return replace(
        View.citing(lines, sources), buttons=(choice,), line_buttons=beside, about=frozenset(about)
    )


def _my_tasks(call: Call) -> View:
    return tasks.open_tasks(call, call.me)


def _not_weighed_in(call: Call) -> View:
    zone, me = call.memory.zone_of(call.account), call.me
    report = Report(
        call.memory, call.audience, Anchor("", "", zone=zone), call.engine.ranking, Asking(me, zone)
    )
    matters, _ = open_matters(report, LIKELY)
    matters = [one for one in matters if all(said.message.person != me.id for said in one.annotations)]
    raised = filter(None, (_raised(report, matter) for matter in matters))
    lines = [
        bullet(report.said(one), label=f"#{one.message.channel_name}")
        for one in islice(raised, MOST_ROWS + 1)
    ]
    return View.citing(lines, report.answer(lines).evidence)


def _raised(report: Report, matter: Matter) -> Annotation | None:
    """This one quote must tell what the matter is."""
    first = matter.annotations[0]
    raises = first.act in (Act.QUESTION, Act.PROPOSAL) and report.may_show(first)
    return first if raises else opener(report, matter)


def _decisions(call: Call) -> View:
    return replace(_without_ids(reading.decisions(call)), line_buttons={})


def _my_records(call: Call) -> View:
    return _without_ids(reading.me(call))


def _without_ids(records: View) -> View:
    """Each row ends in one, which only a typed command needs."""
    return replace(records, lines=tuple(replace(line, spans=line.spans[:-1]) for line in records.lines))


_PARTS: tuple[tuple[str, str, Callable[[Call], View], str], ...] = (
    ("Your tasks", "tasks", _my_tasks, "I found no open task for you."),
    ("Open, and you have not spoken", "open", _not_weighed_in, "I found no such matter."),
    ("Recent decisions", "decisions", _decisions, "I have noted none yet."),
    ("What I hold on you", "me", _my_records, "I have no notes on you."),
)
HOME_TAB = Command("home", "Your tasks, open matters, recent decisions and what I hold on you", home)
