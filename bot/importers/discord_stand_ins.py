"""Ids for messages from CSV, which has none. Each stands in until JSON or the live bot gives the real one."""

from bot.discord.ids import time_of, to_id, to_snowflakes
from memory.chat.capture import Outcome
from memory.store import Memory

MILLISECOND, SECOND, MINUTE = 1, 1000, 60_000  # How exactly a file gives its times.
_DISCORD_BEGAN = 1_420_070_400_000
_TIME_SHIFT = 22
_MADE_UP = 0x3FF << 12  # The highest worker and process that an id can name. Discord's own are low.
_COUNTER = 0xFFF


def stand_in_id(ts: float, number: int) -> int:
    """`number` tells apart the messages that a file gives the same time."""
    return (round(ts * 1000) - _DISCORD_BEGAN) << _TIME_SHIFT | _MADE_UP | number & _COUNTER


def fate_of_original(
    memory: Memory, lies_in: int, stand_in: int, account: str, precision: int
) -> Outcome | None:
    """Whether the message was stored under its real id, or erased under it."""
    start = stand_in >> _TIME_SHIFT
    span = [to_id(lies_in, one << _TIME_SHIFT) for one in (start, start + precision)]
    stored = memory.db.column(
        "SELECT id FROM messages WHERE id >= ? AND id < ? AND +account = ?", *span, account
    )
    erased = memory.db.column(
        "SELECT message FROM erased WHERE message >= ? AND message < ? AND kept_from IS NULL", *span
    )
    for ids, outcome in ((stored, Outcome.DUPLICATE), (erased, Outcome.ERASED)):
        if not all(map(_is_stand_in, ids)):
            return outcome
    return None


def stand_ins_for(memory: Memory, lies_in: int, real: int, account: str) -> list[str]:
    ts, millisecond = time_of(real), (real >> _TIME_SHIFT) + _DISCORD_BEGAN
    times = {millisecond - millisecond % precision for precision in (MILLISECOND, SECOND, MINUTE)}
    rows = memory.db.rows(
        "SELECT id, ts FROM messages WHERE account = ? AND ts BETWEEN ? AND ? AND url IS NULL",
        account,
        ts - 60,
        ts,
    )
    return [
        id_
        for id_, its_ts in rows
        if _is_stand_in(id_) and to_snowflakes(id_)[0] == lies_in and round(its_ts * 1000) in times
    ]


def _is_stand_in(message_id: str) -> bool:
    return to_snowflakes(message_id)[1] & _MADE_UP == _MADE_UP
