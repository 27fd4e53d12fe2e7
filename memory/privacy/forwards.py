"""Taking an erased person's words out of the messages that forward them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from memory.chat.roster import Roster
from memory.language.text import one_line
from memory.storage.database import AMONG, Database
from memory.types import NEXT_REVISION, Incoming, Person, Purpose

# As the adapters write one. The marks are repeated in a forward of a forward.
_FORWARD = re.compile(
    r"^(?P<marks>(?:> )+)Forwarded(?: from (?P<author>.+))?:"
    r"(?P<words>(?:\n(?P=marks)(?!Forwarded(?: from .+)?:$).*)+)\n?",
    re.MULTILINE,
)


def without_forwards_of(db: Database, roster: Roster, person: Person) -> Iterator[Incoming]:
    """A new revision of each message that forwards them. It needs their own messages to be still stored."""

    @cache
    def theirs() -> set[str]:
        return set(
            map(one_line, db.column(f"SELECT text FROM messages WHERE account {AMONG}", person.accounts))
        )

    def cut(forward: re.Match[str]) -> str:
        if forward["author"]:
            is_theirs = any(one.id == person.id for one in roster.named(forward["author"]))
        else:  # Discord names no author.
            is_theirs = one_line(forward["words"].replace(f"\n{forward['marks']}", " ")) in theirs()
        if is_theirs:
            return ""
        heading, _, rest = forward[0].partition("\n")
        return f"{heading}\n{_FORWARD.sub(cut, rest)}"

    for *fields, purpose in db.rows(
        f"""SELECT id, channel, account, ts, messages.text, reply_to, thread, url, revision, purpose
        FROM message_words CROSS JOIN messages ON seq = message_words.rowid
        WHERE message_words MATCH 'forwarded' AND NOT account {AMONG}""",
        person.accounts,
    ):
        message = Incoming(*fields, purpose=Purpose(purpose))  # type: ignore[misc]
        if (text := _FORWARD.sub(cut, message.text)) != message.text:
            yield replace(message, text=text.strip(), revision=message.revision + NEXT_REVISION)
