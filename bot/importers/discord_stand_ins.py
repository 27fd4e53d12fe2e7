"""Ids for messages from CSV, which has none. Each stands in until JSON or the live bot gives the real one."""

from bot.discord.authors import DELETED_USER
from bot.discord.ids import to_id, to_snowflakes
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
    memory: Memory, lies_in: int, stand_in: int, author: int, precision: int
) -> Outcome | None:
    """Whether the message was stored under its real id, or erased under it."""
    span = _span(lies_in, stand_in, precision)
    if not all(map(_is_stand_in, _stored_in(memory, span, author))):
        return Outcome.DUPLICATE
    erased = memory.db.column(
        "SELECT message FROM erased WHERE message >= ? AND message < ? AND kept_from IS NULL", *span
    )
    return None if all(map(_is_stand_in, erased)) else Outcome.ERASED


def stand_ins_for(memory: Memory, lies_in: int, real: int, author: int) -> list[str]:
    millisecond = real >> _TIME_SHIFT
    times = {millisecond - millisecond % precision for precision in (MILLISECOND, SECOND, MINUTE)}
    stored = _stored_in(memory, _span(lies_in, real, MINUTE), author)
    stand_ins = filter(_is_stand_in, set(stored) - {to_id(lies_in, real)})
    return [id_ for id_ in stand_ins if to_snowflakes(id_)[1] >> _TIME_SHIFT in times]


def _span(lies_in: int, message: int, precision: int) -> list[str]:
    """The first id of the message's millisecond, second or minute, and of the next."""
    start = (message >> _TIME_SHIFT) // precision * precision
    return [to_id(lies_in, one << _TIME_SHIFT) for one in (start, start + precision)]


def _stored_in(memory: Memory, span: list[str], author: int) -> list[str]:
    """One export can be from before an account was deleted, and the other from after."""
    return memory.db.column(
        """SELECT id FROM messages WHERE id >= ? AND id < ?
        AND (? OR account || '-' GLOB ? OR account || '-' GLOB ?)""",
        *(*span, author == DELETED_USER, f"{to_id(author)}-*", f"{to_id(DELETED_USER)}-*"),
    )


def _is_stand_in(message_id: str) -> bool:
    return to_snowflakes(message_id)[1] & _MADE_UP == _MADE_UP
