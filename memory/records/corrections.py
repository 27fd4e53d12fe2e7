"""What people do about a record that is wrong: correct it, or remove it."""

import secrets
import time
from dataclasses import replace

from memory.chat.capture import Outcome
from memory.chat.messages import STATED_VIEW
from memory.errors import SaysoError
from memory.language.text import one_line, storable
from memory.records.chains import Chain
from memory.storage.database import AMONG
from memory.store import Memory
from memory.types import CORRECTION, Incoming, Kind, Message, Purpose, Vectors

LONGEST_CORRECTION = 500
# Unlinking accounts can leave two people in one stored chain, and each controls only their own part.
_CLAIMS = f"""FROM records JOIN messages ON messages.seq = message
    WHERE chain {AMONG} AND (SELECT person FROM accounts WHERE id = owner) IS ?"""
# Each of a norm's messages shows it, so any that were left could bring it back.
_NORM_EVIDENCE = f"FROM norm_evidence WHERE record IN (SELECT records.seq {_CLAIMS})"


def correct(memory: Memory, chain: Chain, account: str, text: str) -> None:
    """Store a correction as its author's message, and as a record with the corrected one's audience."""
    head, text = chain[-1], _checked(text)
    vector = memory.indexing.embed([text])[0]
    id_, ts = f"{head.channel}:correction-{secrets.token_hex(6)}", max(time.time(), head.ts + 1)
    with memory.db.transaction():
        message = _store(memory, Incoming(id_, head.channel, account, ts, text, reply_to=head.from_ids[0]))
        _put_at_head(memory, chain, message, vector)


def correct_view(
    memory: Memory,
    account: str,
    text: str,
    channel: str,
    matter: Message,
    disowned: Message | None,
    chain: Chain,
) -> Message:
    """Store what someone says is their view, for a channel's surveys of the matter that a message is on.

    `disowned` is the message that their row showed, and `chain` its record's, if there were any.
    """
    text, place = _checked(text), disowned or matter
    vector = memory.indexing.embed([text])[0]
    id_, ts = f"{channel}{STATED_VIEW}{secrets.token_hex(6)}", max(time.time(), place.ts + 1)
    with memory.db.transaction():
        message = _store(memory, Incoming(id_, channel, account, ts, text, place.id, matter.id))
        if chain and chain[-1].channel == channel:
            _put_at_head(memory, chain, message, vector)
        elif memory.policy.person_records:
            # The old record still stands for those who cannot read this channel.
            old = memory.records.written_in(chain[-1].id) if chain else None
            memory.records.add([message], account, Kind.STANCE, text, vector, model=CORRECTION, chain=old)
    return message


def _checked(text: str) -> str:
    text = one_line(storable(text))
    if not 0 < len(text) <= LONGEST_CORRECTION:
        raise SaysoError(f"A correction needs 1 to {LONGEST_CORRECTION} characters.")
    return text


def _store(memory: Memory, correction: Incoming) -> Message:
    outcome = memory.capture.store(replace(correction, purpose=Purpose.CORRECTION))
    if outcome is not Outcome.STORED:
        raise SaysoError(f"The correction was not stored: {outcome}.")
    audience = memory.channel_audience(correction.channel).whole
    return memory.messages.get(audience, [correction.id])[correction.id]


def _put_at_head(memory: Memory, chain: Chain, message: Message, vector: Vectors) -> None:
    head = chain[-1]
    if not memory.records.still_stand(memory.channel_audience(head.channel), [head.id]):
        raise SaysoError("That record has been erased meanwhile, so there is nothing to correct.")
    # Were a join to end later, part of what was corrected would pass for current again.
    parts = memory.records.parts(memory.operator_audience(), chain)
    for table in ("records", "corrected"):
        memory.db.execute(f"UPDATE {table} SET chain = ? WHERE chain {AMONG}", head.chain, parts)
    # A correction of hearsay has another source, so it stands beside the claim as a denial would.
    memory.records.add(
        [message],
        None if head.owner is None else message.account,
        Kind.FACT if head.hearsay else head.kind,
        message.text,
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
