"""The bot's entries in a message's menu. Each asks a question, privately, about that message's thread."""

from dataclasses import dataclass

from bot.chat.commands.call import Invocation
from memory.audience import Audience
from memory.errors import SaysoError
from memory.query.kinds import Asks
from memory.store import Memory


@dataclass(frozen=True)
class Entry:
    name: str
    short_name: str  # Slack allows 24 characters.
    description: str
    question: str
    kind: Asks

    def on(self, thread: str) -> Invocation:
        """`thread` is the first message of the chosen one's thread, or else that message."""
        return Invocation("ask", {"question": self.question, "kind": self.kind, "thread": thread})


MENU = (
    Entry(
        "Summarise",
        "Summarise",
        "What was raised, decided and left open here, for you alone",
        "Summarise this",
        Asks.SUMMARY,
    ),
    Entry(
        "Where does everyone stand?",
        "Where everyone stands",
        "Where does everyone stand? Each person's view of this, for you alone",
        "Where does everyone stand on this?",
        Asks.SURVEY,
    ),
)


def chosen_thread(memory: Memory, audience: Audience, message_id: str) -> str:
    """The platform's word for it may lie in a chain of replies, or be gone while its replies remain."""
    if chosen := memory.messages.get(audience, [message_id]).get(message_id):
        return chosen.thread or message_id
    if memory.messages.in_thread(audience, message_id, 1):
        return message_id
    raise SaysoError("I hold nothing of that message or its thread. Choose one in a channel where I listen.")
