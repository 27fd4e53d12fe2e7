"""“That's not my view”: the button on a survey with which each person puts their own row right."""

from collections.abc import Sequence

from bot.chat.commands.call import Call, Invocation
from bot.chat.commands.parsing import EXPIRED, LONGEST_ACTION, to_packed
from bot.chat.commands.spec import Command
from bot.chat.view import Button, View
from memory.errors import SaysoError
from memory.language.text import stems
from memory.query.answer import Answer
from memory.query.remembering import NOTES, open_notes
from memory.records.corrections import correct_view
from memory.types import Message, Purpose, platform_of

GONE = "The messages behind that survey have changed. Please ask it again."
FOR_YOU_ALONE = (
    "Thank you. Private replies to you now give your own words. "
    "To put it right for others, ask in a channel, and press the button there."
)


def not_my_view(answer: Answer) -> tuple[Button, ...]:
    """It carries the number of each row's message, the most topical first, and so outlives a restart."""
    rows = [row for row in answer.rows if row.person and row.own]
    if answer.report or not (answer.anchor.everyone and rows):
        return ()
    topic = stems(answer.anchor.topic)
    rows.sort(key=lambda row: (-len(topic & stems(row.own[0].message.text)), -row.confidence))
    said = [row.own[0].message for row in rows]
    while len(action := _to_action(said)) > LONGEST_ACTION:
        # Those who are left out can still give their view. Each channel stays, as it limits who sees that.
        channels = [one.channel for one in said]
        said.remove(next((one for one in reversed(said) if channels.count(one.channel) > 1), said[-1]))
    return (Button("That's not my view", action, asks="What is your view?"),)


def correct(call: Call) -> View:
    memory, me, rows = call.memory, call.me, _rows(call)
    mine = next((one for one in rows if one.person == me.id), None)
    others = (one for one in rows if one.purpose is Purpose.CHAT and one is not mine)
    matter = next(others, None) or _corrected_on(call, rows[0])
    chains = memory.records.claimed_in(call.audience, [mine.seq] if mine else [])
    chain = next((one for one in chains if one[-1].owner == me.id and one[-1].id in call.own_records), [])
    channel = _kept_in(call, [mine or matter, *rows])
    stated = correct_view(memory, call.account, call.text("text"), channel, matter, mine, chain)
    call.renew_surveys(stated, mine)
    thanks = (
        "Thank you. Surveys of this now give your own words, with today's date, "
        f"to those who can read #{stated.channel_name}."
    )
    return View.of(
        FOR_YOU_ALONE if platform_of(channel) == NOTES else thanks,
        call.button("Undo", UNDO.name, of=str(stated.seq)),
    )


def undo(call: Call) -> View:
    stated = call.memory.messages.numbered(call.audience, map(int, filter(str.isdecimal, [call.text("of")])))
    call.memory.erasure.messages(
        [one.id for one in stated if one.account == call.account and one.purpose is Purpose.CORRECTION]
    )
    return View.of("Your correction is erased.")


def _kept_in(call: Call, rows: Sequence[Message]) -> str:
    """The first channel whose readers may see both the rows and where this was typed, or else their notes."""
    memory, involved = call.memory, dict.fromkeys([*(one.channel for one in rows), call.channel])
    for channel in involved:
        if channel in call.audience.channels and memory.channel_audience(channel).channels >= involved.keys():
            return channel
    return open_notes(memory, call.account)


def _to_action(rows: Sequence[Message]) -> str:
    first, *others = (one.seq for one in rows)
    numbers = [f"{first:x}", *(f"{seq - first:x}" for seq in others)]
    return to_packed(Invocation(CORRECT.name, {"of": " ".join(numbers)}))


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
