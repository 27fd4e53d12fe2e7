"""What people do about a record that is wrong: correct it, or remove it."""

import secrets
import time

from memory.chat.capture import Outcome
from memory.errors import SaysoError
from memory.language.text import one_line, storable
from memory.records.chains import Chain
from memory.storage.database import AMONG
from memory.store import Memory
from memory.types import CORRECTION, Incoming, Kind, Purpose

LONGEST_CORRECTION = 500
# Unlinking accounts can leave two people in one stored chain, and each controls only their own part.
_CLAIMS = f"""FROM records JOIN messages ON messages.seq = message
    WHERE chain {AMONG} AND (SELECT person FROM accounts WHERE id = owner) IS ?"""
# Each of a norm's messages shows it, so any that were left could bring it back.
_NORM_EVIDENCE = f"FROM norm_evidence WHERE record IN (SELECT records.seq {_CLAIMS})"


def correct(memory: Memory, chain: Chain, account: str, text: str) -> None:
    """Store a correction as its author's message, and as a record with the corrected one's audience."""
    head, text = chain[-1], one_line(storable(text))
    if not 0 < len(text) <= LONGEST_CORRECTION:
        raise SaysoError(f"A correction needs 1 to {LONGEST_CORRECTION} characters.")
    vector = memory.indexing.embed([text])[0]
    message_id = f"{head.channel}:correction-{secrets.token_hex(6)}"
    ts = max(time.time(), head.ts + 1)
    with memory.db.transaction():
        if not memory.records.still_stand(memory.channel_audience(head.channel), [head.id]):
            raise SaysoError("That record has been erased meanwhile, so there is nothing to correct.")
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
        message = memory.messages.get(memory.channel_audience(head.channel).whole, [message_id])[message_id]
        # Were a join to end later, part of what was corrected would pass for current again.
        parts = memory.records.parts(memory.operator_audience(), chain)
        for table in ("records", "corrected"):
            memory.db.execute(f"UPDATE {table} SET chain = ? WHERE chain {AMONG}", head.chain, parts)
        # A correction of hearsay has another source, so it stands beside the claim as a denial would.
        memory.records.add(
            [message],
            None if head.owner is None else account,
            Kind.FACT if head.hearsay else head.kind,
            text,
            vector,
            model=CORRECTION,
            chain=head.chain,
        )
        memory.db.execute(
            f"INSERT OR REPLACE INTO corrected SELECT messages.id, coalesce(owner, ''), chain {_CLAIMS}",
            *([head.chain], head.owner),
        )
        memory.db.execute(
            f"INSERT OR IGNORE INTO corrected SELECT message, '', ? {_NORM_EVIDENCE}",
            *(head.chain, [head.chain], head.owner),
        )


def remove(memory: Memory, chain: Chain) -> None:
    """Erase a whole chain, parts that the asker cannot see included, and bar its messages as evidence."""
    db = memory.db
    with db.transaction():
        part = memory.records.parts(memory.operator_audience(), chain), chain[-1].owner
        db.execute(f"INSERT OR IGNORE INTO withheld SELECT message, '' {_NORM_EVIDENCE}", *part)
        db.execute(f"INSERT OR IGNORE INTO withheld SELECT messages.id, coalesce(owner, '') {_CLAIMS}", *part)
        claims = db.column(f"SELECT messages.id {_CLAIMS}", *part)
        memory.erasure.records(db.column(f"SELECT records.id {_CLAIMS}", *part))
        memory.erasure.messages(
            db.column(f"SELECT id FROM messages WHERE id {AMONG} AND purpose = 'correction'", claims)
        )
