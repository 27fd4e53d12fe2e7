"""What follows an answer: a further question, which may need no mention of the bot, or more chat."""

import re
from dataclasses import replace

from bot.chat.platform import Heard
from memory.audience import Audience
from memory.language.speech import own_words, sentences
from memory.language.text import AUXILIARY, words
from memory.store import Memory
from memory.types import Incoming, Purpose

DEPTH = 4
LONGEST_FOLLOW_UP = 12  # Words, of one without a mention.
FEWEST_WORDS = 3  # Of a statement beside a question. Fewer are only "thanks" or "I see".
_WORDING = re.compile(r"(and|what about|how about)\b.{0,60}\?", re.IGNORECASE)
_QUESTION_MARK = re.compile(r"[?？؟](?!\w)|¿")
# English shows a question or a request by its word order, so people leave out the mark.
_ASKING_ORDER = re.compile(
    r"(?:(?:and|so|but|ok|okay|also|now|thanks|please|pls)\b\W*)*(?:"
    r"(?:tell|show|give|remind) (?:me|us)\b|(?:list|summari[sz]e|recap|explain|find|help|same for)\b"
    r"|(?:who|what|when|where|why|how|which)"
    rf"(?:\W*$|['’]s\b|(?: (?!(?:i|you|we|he|she|they|it)\b)\w+){{0,2}} (?:{AUXILIARY}|about|else)\b)"
    r"|who \w+"
    rf"|(?:{AUXILIARY}) (?:(?:i|you|we|he|she|they|there|anyone|everyone)\b|[@<]|(?-i:[A-Z]))[^.!]*$"
    r")|and (?:[@<]|(?-i:[A-Z]))\S{2,}$",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[,;:] | [-–—] ")
# A clause that opens with its subject is no order, unless it turns to the bot: "I want you to note…".
_SUBJECT_FIRST = re.compile(
    r"(?!.*\byou\b)(?:(?:and|but|so|no|yes|actually) )*(?:(?:i|we|he|she|they|it|that|there)\b|[@<]\S+ \w"
    rf"|(?:this|these|those|the|my|our|his|her|their)(?: \w+){{0,3}} (?:{AUXILIARY})\b)",
    re.IGNORECASE,
)


def only_states(text: str) -> bool:
    """Whether no clause of it could be an order."""
    clauses = (clause for one in sentences(own_words(text)) for clause in _CLAUSE_END.split(one))
    return all(map(_SUBJECT_FIRST.match, clauses))


def read_reply(text: str) -> tuple[bool, bool]:
    """Whether a reply to the bot asks it something, and whether it is chat. It can be both."""
    said = sentences(own_words(text))
    stated = [one for one in said if not (_QUESTION_MARK.search(one) or _ASKING_ORDER.match(one))]
    asks = len(stated) < len(said)
    return asks, not asks or any(len(words(one)) >= FEWEST_WORDS for one in stated)


def with_purpose(memory: Memory, heard: Heard) -> Heard:
    """Settle whether a message in a channel is to be answered, and whether it is remembered as chat."""
    message, question = heard.message, heard.question
    if question is None:
        goes_on = _WORDING.fullmatch(message.text) and earlier_questions(memory, message)
        if not goes_on and not _asks_on(memory, message):
            return heard
        question = message.text
    elif heard.replies_to_bot or earlier_questions(memory, message):
        asks, is_chat = read_reply(question)
        if is_chat:
            chat = replace(message, text=heard.as_chat or message.text, purpose=Purpose.CHAT)
            if not asks and only_states(question):
                return replace(heard, message=chat, question=None)
            return replace(heard, message=chat, question=question, may_ask=not asks)
    return replace(heard, message=replace(message, purpose=Purpose.QUESTION), question=question)


def _asks_on(memory: Memory, message: Incoming) -> bool:
    """A short question straight after the bot's answer, in its own thread, that turns to nobody else."""
    thread, said = message.thread or message.reply_to, words(message.text)
    if not thread or len(said) > LONGEST_FOLLOW_UP or "@" in message.text or "you" in said or "your" in said:
        return False
    sql = """SELECT (SELECT purpose FROM messages WHERE id = ?1) = 'question' AND purpose = 'question'
        FROM messages WHERE (thread = ?1 OR id = ?1) AND ts < ?2 ORDER BY ts DESC LIMIT 1"""
    return read_reply(message.text) == (True, False) and bool(memory.db.value(sql, thread, message.ts))


def thread_of(memory: Memory, message: Incoming) -> str | None:
    """The thread that a question was asked in, unless that began with a question to the bot."""
    parent = memory.db.value("SELECT thread FROM messages WHERE id = ?", message.reply_to)
    thread = message.thread or parent or message.reply_to
    is_own = memory.db.value("SELECT purpose = 'question' FROM messages WHERE id = ?", thread)
    return None if is_own or thread == message.id else thread


def earlier_questions(memory: Memory, message: Incoming) -> list[str]:
    """The last few that were put to the bot in the message's thread, oldest first."""
    thread, here = message.thread or message.reply_to, Audience(frozenset({message.channel}))
    return memory.messages.questions_in(here, thread, message.ts, DEPTH) if thread else []
