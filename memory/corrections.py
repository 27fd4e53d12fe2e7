"""What people do about a record that is wrong: correct it, or remove it."""

import secrets
import time

from memory.capture import Outcome
from memory.database import AMONG
from memory.errors import SaysoError
from memory.records import Chain
from memory.store import Memory
from memory.text import one_line
from memory.types import CORRECTION, Incoming, Purpose

LONGEST_CORRECTION = 500
_CLAIMS = "FROM records JOIN messages ON messages.seq = message WHERE chain = ?"


def correct(memory: Memory, chain: Chain, account: str, text: str) -> None:
    """Store a correction as its author's message, and as a record with the corrected one's audience."""
    head, text = chain[-1], one_line(text)
    if not 0 < len(text) <= LONGEST_CORRECTION:
        raise SaysoError(f"A correction needs 1 to {LONGEST_CORRECTION} characters.")
    vector = memory.indexing.embed([text])[0]
    message_id = f"{head.channel}:correction-{secrets.token_hex(6)}"
    ts = max(time.time(), head.ts + 1)
    with memory.db.transaction():
        outcome = memory.capture.store(
            Incoming(
                message_id,
                head.channel,
                account,
                ts,
                text,
                reply_to=head.from_ids[0],
                purpose=Purpose.CORRECTION,
            )
        )
        if outcome is not Outcome.STORED:
            raise SaysoError(f"The correction was not stored: {outcome}.")
        message = memory.messages.get(memory.channel_audience(head.channel), [message_id])[message_id]
        # A correction of hearsay has another source, so it stands beside the claim as a denial would.
        memory.records.add(
            [message],
            None if head.owner is None else account,
            head.kind,
            text,
            vector,
            model=CORRECTION,
            chain=head.chain,
        )
        memory.db.execute(
            f"INSERT OR REPLACE INTO corrected SELECT messages.id, coalesce(owner, ''), chain {_CLAIMS}",
            head.chain,
        )


def remove(memory: Memory, chain: Chain) -> None:
    """Erase a whole chain, parts that the asker cannot see included, and bar its messages as evidence."""
    db, chain_id = memory.db, chain[-1].chain
    with db.transaction():
        db.execute(
            f"INSERT OR IGNORE INTO withheld SELECT messages.id, coalesce(owner, '') {_CLAIMS}", chain_id
        )
        claims = db.column(f"SELECT messages.id {_CLAIMS}", chain_id)
        memory.erasure.records(db.column("SELECT id FROM records WHERE chain = ?", chain_id))
        memory.erasure.messages(
            db.column(f"SELECT id FROM messages WHERE id {AMONG} AND purpose = 'correction'", claims)
        )
        db.execute("DELETE FROM corrected WHERE chain = ?", chain_id)
