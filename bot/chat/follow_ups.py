"""Questions that continue an earlier one, and need no mention of the bot."""

import re

from memory.audience import Audience
from memory.store import Memory
from memory.types import Incoming

DEPTH = 4
_WORDING = re.compile(r"(and|what about|how about)\b.{0,60}\?", re.IGNORECASE)


def is_follow_up(memory: Memory, message: Incoming) -> bool:
    return bool(_WORDING.fullmatch(message.text) and earlier_questions(memory, message))


def earlier_questions(memory: Memory, message: Incoming) -> list[str]:
    """The last few that were put to the bot in the message's thread, oldest first."""
    thread, here = message.thread or message.reply_to, Audience(frozenset({message.channel}))
    return memory.messages.questions_in(here, thread, message.ts, DEPTH) if thread else []
