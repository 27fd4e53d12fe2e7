"""“That's not my view”: the button on a survey with which each person puts their own row right."""

from bot.chat.commands.call import Call, Invocation
from bot.chat.commands.parsing import EXPIRED, LONGEST_ACTION, to_packed
from bot.chat.commands.spec import Command
from bot.chat.view import Button, View
from memory.errors import SaysoError
from memory.language.text import stems
from memory.query.answer import Answer
from memory.records.corrections import correct_view
from memory.types import Message, Purpose

GONE = "The messages behind that survey have changed. Please ask it again."


def not_my_view(answer: Answer) -> tuple[Button, ...]:
    """It carries the number of each row's message, the most topical first, and so outlives a restart."""
    rows = [row for row in answer.rows if row.person and row.own]
    if answer.report or not (answer.anchor.everyone and rows):
        return ()
    topic = stems(answer.anchor.topic)
    rows.sort(key=lambda row: (-len(topic & stems(row.own[0].message.text)), -row.confidence))
    first, *others = (row.own[0].message.seq for row in rows)
    numbers = [f"{first:x}", *(f"{seq - first:x}" for seq in others)]
    while len(action := to_packed(Invocation(CORRECT.name, {"of": " ".join(numbers)}))) > LONGEST_ACTION:
        numbers.pop()  # Those who are left out can still give their view, which replaces any row.
    return (Button("That's not my view", action, asks="What is your view?"),)


def correct(call: Call) -> View:
    memory, me, rows = call.memory, call.me, _rows(call)
    mine = next((one for one in rows if one.person == me.id), None)
    said = [one for one in rows if one.purpose is Purpose.CHAT]
    matter = next((one for one in said if one is not mine), None) or _corrected_on(call, rows[0])
    # What is said in answer to a private channel's views must not be published outside it.
    seen = memory.channel_audience((mine or matter).channel).channels
    matter = next((one for one in said if one.channel not in seen), matter)
    chains = memory.records.claimed_in(call.audience, [mine.seq] if mine else [])
    chain = next((one for one in chains if one[-1].owner == me.id and one[-1].id in call.own_records), [])
    stated = correct_view(memory, call.account, call.text("text"), matter, mine, chain)
    call.renew_surveys(matter.id, mine.id if mine else None)
    return View.of(
        "Thank you. Surveys of this now give your own words, with today's date, "
        f"to those who can read #{stated.channel_name}.",
        call.button("Undo", UNDO.name, of=str(stated.seq)),
    )


def undo(call: Call) -> View:
    stated = call.memory.messages.numbered(call.audience, map(int, filter(str.isdecimal, [call.text("of")])))
    call.memory.erasure.messages(
        [one.id for one in stated if one.account == call.account and one.purpose is Purpose.CORRECTION]
    )
    return View.of("Your correction is erased.")


def _rows(call: Call) -> list[Message]:
    try:
        first, *offsets = (int(number, 16) for number in call.arguments.get("of", "").split())
    except ValueError:
        raise SaysoError(EXPIRED) from None
    seqs = [first, *(first + offset for offset in offsets)]
    if not (found := call.memory.messages.numbered(call.audience, seqs)):
        raise SaysoError(GONE)
    return sorted(found, key=lambda one: seqs.index(one.seq))


def _corrected_on(call: Call, message: Message) -> Message:
    """The message itself, unless it is a correction, which no survey finds by its topic."""
    if message.purpose is Purpose.CHAT:
        return message
    if found := call.memory.messages.get(call.audience, [message.thread or ""]):
        return found.popitem()[1]
    raise SaysoError(GONE)


# Named so that a limit on `correct` covers them.
CORRECT = Command("correct row", "Put your own row of a survey right", correct)
UNDO = Command("correct undo", "Erase that correction", undo)
