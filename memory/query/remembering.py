"""What someone asks the bot to remember: their own words, as a record that needs no Writer."""

import secrets
import time
from dataclasses import replace

from memory.advice.cues import SELF
from memory.audience import Audience, Channel
from memory.chat.capture import Outcome
from memory.chat.mentions import find_mentions, refers_to, spoken_about
from memory.language.speech import own_words
from memory.language.text import content_words, one_line
from memory.query.anchor import Anchor
from memory.query.answer import Answer, Line, Span, Style
from memory.store import Memory
from memory.types import REMEMBERED, Incoming, Kind, Message, Purpose, platform_of

LONGEST_STATEMENT = 500
NOTES = "notes"  # Stands where a platform would, in the id of a channel that one account alone reads.
NOWHERE = "I store nothing from here. Mention me in chat, or use `sayso ask --as NAME` in the terminal."


class _RefusedError(Exception):
    """Nothing was stored, and its message says why."""


def unposted(account: str, channel: str | None = None, sent: Incoming | None = None) -> Incoming:
    """Where words go that were posted in no channel: without one given, among the account's private notes.

    They are stored as a correction is, since no platform's history could bring them back or vouch for them.
    """
    channel = channel or _notes_of(account)
    sent = sent or Incoming(f"{channel}:note-{secrets.token_hex(6)}", channel, account, time.time(), "")
    return replace(sent, channel=channel, reply_to=None, thread=None, purpose=Purpose.CORRECTION)


def open_notes(memory: Memory, account: str) -> str:
    """The id of the channel that this account alone reads, which is made if need be."""
    memory.channels.save(Channel(_notes_of(account), "my-notes", NOTES, readers=frozenset({account})))
    return _notes_of(account)


def _notes_of(account: str) -> str:
    return f"{NOTES}:{account}"


def is_remembered(memory: Memory, message_id: str) -> bool:
    sql = "SELECT 1 FROM messages m JOIN records ON message = m.seq WHERE m.id = ? AND model = ?"
    return bool(memory.db.value(sql, message_id, REMEMBERED))


def remember(memory: Memory, anchor: Anchor, origin: Incoming | None) -> Answer:
    """Store the statement and confirm it, or say why not. Asking again stores nothing twice."""
    try:
        if origin is None:
            raise _RefusedError(NOWHERE)
        statement = _checked(memory, anchor.statement, origin.account)
        vector = memory.indexing.embed([statement])[0]
        with memory.db.transaction():
            message = _stored(memory, origin, statement)
            owner = _owner(memory, message, statement)
            is_allowed = owner is None or memory.policy.person_records
            if not is_allowed and message.purpose is not Purpose.CHAT:
                raise _RefusedError("This team keeps no records on people, so I have not stored that.")
            if is_allowed and not is_remembered(memory, message.id):
                memory.records.add([message], owner, Kind.FACT, f"“{statement}”", vector, model=REMEMBERED)
                memory.db.execute("UPDATE messages SET waiting = 0 WHERE seq = ? AND waiting", message.seq)
    except _RefusedError as refusal:
        return Answer(anchor, notice=str(refusal))
    return Answer(anchor, report=_confirmation(memory, message, statement), evidence=[message])


def _checked(memory: Memory, statement: str, account: str) -> str:
    if not content_words(statement) or own_words(statement) != one_line(statement):
        raise _RefusedError("What should I remember? Say it in your own words: “remember that …”")
    if len(statement) > LONGEST_STATEMENT:
        raise _RefusedError(f"That is too long to remember. Please say it in {LONGEST_STATEMENT} characters.")
    opted_out = set(memory.db.column("SELECT person FROM accounts WHERE opted_out_by IS NOT NULL"))
    speaker = memory.roster.person_of(account)
    if refers_to(memory.roster, statement, opted_out, {speaker.id if speaker else None}):
        raise _RefusedError("That names someone who has opted out, so I have not stored it.")
    return statement


def _stored(memory: Memory, origin: Incoming, statement: str) -> Message:
    if origin.purpose is not Purpose.CORRECTION:
        memory.capture.take_as_chat(origin.id, origin.revision)
    else:
        if platform_of(origin.channel) == NOTES:
            open_notes(memory, origin.account)
        outcome = memory.capture.store(replace(origin, text=statement))
        if outcome not in (Outcome.STORED, Outcome.DUPLICATE):
            raise _RefusedError(f"I have not stored that: {outcome}.")
    message = memory.messages.get(Audience(frozenset({origin.channel})).whole, [origin.id]).get(origin.id)
    if message and message.revision == origin.revision:
        return message
    if not memory.capture.consents(origin.account):
        raise _RefusedError("I store none of your messages. /sayso optin changes that.")
    raise _RefusedError("I have not stored that.")


def _owner(memory: Memory, message: Message, statement: str) -> str | None:
    """Its speaker; or whom it tells of, which makes it hearsay; or else the team."""
    if platform_of(message.channel) == NOTES or SELF.search(statement):
        return message.account
    named = find_mentions(memory.roster, memory.channel_audience(message.channel), statement)
    subject = next((one.people for one in spoken_about(statement, named)), ())
    if len(subject) != 1:
        return message.account if subject else None
    if (account := next(filter(memory.capture.consents, subject[0].accounts), None)) is None:
        raise _RefusedError("That is about someone who has not opted in, so I have not stored it.")
    return account


def _confirmation(memory: Memory, message: Message, statement: str) -> list[Line]:
    """It does not repeat what touches someone's private life."""
    shown = memory.screening.shown(Audience(frozenset({message.channel})), [message])
    said = f"Noted, as your words: “{statement}”" if shown and not shown[0].sensitive else "Noted."
    if platform_of(message.channel) == NOTES:
        where = "I will use it only in private replies to you. /sayso me can remove it."
    elif not shown:
        where = "It is about someone's private life, so I will show it only to you and to them."
    else:
        where = f"I will use it for those who can read #{message.channel_name}."
    undo = ["Delete your message, and I forget it."] * (message.purpose is Purpose.CHAT)
    return [
        Line((Span(said, (message.id,)),), style=Style.LEAD),
        Line.of(" ".join([where, *undo]), style=Style.ASIDE),
    ]
