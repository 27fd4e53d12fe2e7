"""Scheduling a channel's digest, and catching up in private."""

import time
from functools import partial

from bot.chat.commands.call import Call
from bot.chat.commands.spec import Command, Parameter, Takes
from bot.chat.digest_view import DigestWording
from bot.chat.view import View
from memory.digest.build import concerns, make_digest
from memory.digest.schedules import Every, Schedules, last_due
from memory.errors import SaysoError
from memory.language.dates import DEFAULT_SINCE, WEEKDAYS, long_date, parse_since

SINCE = Parameter("since", Takes.TEXT, "A date, or yesterday, last week, 3 days. Default: 7 days", False)


def catchup(call: Call) -> View:
    memory, me, zone = call.memory, call.me, call.memory.zone_of(call.account)
    since = parse_since(call.text("since").strip() or DEFAULT_SINCE, time.time(), zone)
    digest = make_digest(memory, call.audience, call.engine.annotator, since, reader=me, own=call.own_records)
    mine = [item for item in digest.items if concerns(memory, call.audience, item, me)]
    wording = DigestWording(digest, zone)
    return wording.whole(f"Since {wording.since}", mine)


def schedule(every: Every, call: Call) -> View:
    here, zone, now = call.this_channel(), call.memory.policy.timezone, time.time()
    if not call.listens(here.id):
        raise SaysoError(f"I am not listening in #{here.name}. Run /sayso channel on first.")
    Schedules(call.memory.db).start(here.id, every, now, zone)
    due = last_due(every, now, zone) + every.step
    weekday = WEEKDAYS[due.weekday()].title()
    return View.of(
        f"I will post a digest in #{here.name} every {'day' if every is Every.DAILY else weekday} "
        f"at {due:%H:%M} ({zone}), unless nothing has happened. The next is on {weekday} {long_date(due)}."
    )


def switch_off(call: Call) -> View:
    here = call.this_channel()
    if Schedules(call.memory.db).stop(here.id):
        return View.of(f"I will post no more digests in #{here.name}.")
    return View.of(f"#{here.name} has no digest to switch off.")


CATCHUP = Command(
    "catchup", "What happened while you were away, with what concerns you first", catchup, (SINCE,)
)
COMMANDS = (
    Command("digest daily", "Post a digest here every morning", partial(schedule, Every.DAILY), admin=True),
    Command("digest weekly", "Post a digest here every Monday", partial(schedule, Every.WEEKLY), admin=True),
    Command("digest off", "Stop posting digests here", switch_off, admin=True),
)
