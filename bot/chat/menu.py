"""The bot's entries in a message's menu. Each asks a question, privately, about that message's thread."""

from dataclasses import dataclass

from bot.chat.commands.call import Invocation
from memory.query.kinds import Asks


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
