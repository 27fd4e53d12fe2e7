"""Reading DiscordChatExporter's CSV as if it were its JSON. It lacks most ids, and says nothing of bots."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo
from functools import partial
from pathlib import PurePath
from typing import Any

from bot.importers.archive import File
from bot.importers.discord_shapes import Message, Part, Place
from bot.importers.discord_stand_ins import MILLISECOND, MINUTE, SECOND, stand_in_id
from bot.importers.exports import checked
from bot.importers.formats import DISCORD_COLUMNS
from bot.importers.tables import read_table
from bot.importers.times import Order, TimeError, Times
from memory.errors import SaysoError

_FILE_NAME = re.compile(r"(?P<places>.+) \[(?P<id>\d{1,19})\]")
_NOTICE = re.compile(
    r"Pinned a message\.|Joined the server\.|Started a thread\.|Changed the channel (icon\.|name\.|name: .*)"
)
_NUMBER = re.compile(r"#(?!0000)(\d{4})$")
_PEOPLE_LOST_NUMBERS = datetime(2024, 3, 4, tzinfo=UTC).timestamp()


def read_csv_part(file: File, zone: tzinfo, order: Order | None) -> Part:
    """The file's name is `Server - Category - channel [id].csv`, and nothing else says where it is from."""
    if not (named := _FILE_NAME.match(PurePath(file.name).name)):
        raise SaysoError(
            f"{file.name} is DiscordChatExporter's CSV, but its name lacks the channel's id. "
            "Name it like 'general [123456789].csv', or export the channel again as JSON."
        )
    places = named["places"].split(" - ")
    kind = "DirectTextChat" if places[0] == "Direct Messages" else "GuildTextChat"
    place = checked(Place, {"id": named["id"], "name": places[-1], "type": kind}, file.name)
    rows = partial(read_table, file, DISCORD_COLUMNS, "content")
    times = Times(zone, order, lambda: (str(row["date"]) for _, row in rows()))
    names, latest, precision = defaultdict[str, set[str]](set), 0.0, MILLISECOND
    for line, row in rows():
        names[row["authorid"]].add(row["author"] or "")
        latest = max(latest, _time(times, row, f"{file.name}, line {line}"))
        precision = max(precision, _precision(row["date"]))
    bots = _find_bots(names, latest)

    def messages() -> Iterator[Message]:
        last, number = 0.0, 0
        for line, row in rows():
            where = f"{file.name}, line {line}"
            ts = _time(times, row, where)
            last, number = ts, number + 1 if ts == last else 0
            fields = {
                "id": stand_in_id(ts, number),
                "type": "Notice" if _NOTICE.fullmatch(row["content"] or "") else "Default",
                "content": row["content"],
                "author": _author(row, row["authorid"] in bots),
            }
            yield checked(Message, fields, where)

    return Part(messages, None, place, 0, precision)


def _time(times: Times, row: dict[str, Any], where: str) -> float:
    try:
        return times.to_seconds(row["date"] or "")
    except TimeError as error:
        raise SaysoError(f"{where}: {error}.") from None


def _precision(written: str) -> int:
    """Older exports, and spreadsheets, give only the minute."""
    seconds = re.search(r"\d:\d\d:\d\d([.,]\d)?", written)
    return MINUTE if seconds is None else MILLISECOND if seconds[1] else SECOND


def _find_bots(names: dict[str, set[str]], latest: float) -> set[str]:
    """Only a webhook speaks under several names in one export. Only a bot still has a number in its name."""
    numbered = {id_ for id_, used in names.items() if any(_NUMBER.search(one) for one in used)}
    named = [used for used in names.values() if not any(one.endswith("#0000") for one in used)]
    if latest < _PEOPLE_LOST_NUMBERS and len(numbered) >= len(named):
        numbered.clear()
    return numbered | {id_ for id_, used in names.items() if len(used) > 1}


def _author(row: dict[str, Any], bot: bool) -> dict[str, Any]:
    name = (row["author"] or "").strip().removesuffix("#0000")
    number = _NUMBER.search(name)
    fields = {"id": row["authorid"], "name": _NUMBER.sub("", name), "discriminator": number and number[1]}
    return fields | {"isBot": bot}
