"""Telling an erased message of the plain format from another chat's message with the same id."""

import zlib
from collections.abc import Collection

from memory.language.spelling import spelling_key
from memory.storage.database import AMONG, Database


def origin_of(channel: str, account: str, ts: float) -> int:
    """The text is left out, since a checksum of it would let a short secret be guessed."""
    names = (spelling_key(one.partition(":")[2]) for one in (channel, account))
    return zlib.crc32("\n".join((*names, str(int(ts)))).encode())


def note_origins(db: Database, seqs: Collection[int]) -> None:
    """Of messages that are about to be erased. A platform never gives an id out twice."""
    rows = db.rows(
        f"SELECT id, channel, account, ts FROM messages WHERE seq {AMONG} AND +channel GLOB 'import:*'", seqs
    )
    db.execute_many(
        "INSERT OR REPLACE INTO erased_origins VALUES (?, ?)",
        ((id_, origin_of(*rest)) for id_, *rest in rows),
    )
