"""Questions from chat: their limits, their mentions, and their answers as views."""

import time
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace
from datetime import tzinfo

from bot.chat.people import MENTION, Acquaintances
from bot.chat.view import View
from memory.errors import SaysoError
from memory.query.anchor import Asking
from memory.query.answer import Answer
from memory.query.compose import Composer
from memory.store import Memory

LONGEST_QUESTION = 2000
QUESTIONS_A_MINUTE = 10


class QuestionLimits:
    def __init__(self) -> None:
        self._asked: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=QUESTIONS_A_MINUTE))

    def admit(self, account: str, question: str) -> None:
        if len(question) > LONGEST_QUESTION:
            raise SaysoError(
                f"Sorry, that is too long for me. Please ask in {LONGEST_QUESTION:,} characters or fewer."
            )
        asked, now = self._asked[account], time.monotonic()
        if len(asked) == QUESTIONS_A_MINUTE and now - asked[0] < 60:
            raise SaysoError(
                f"Sorry, I take {QUESTIONS_A_MINUTE} questions a minute from each person. "
                "Please ask again shortly."
            )
        asked.append(now)


def read_question(memory: Memory, account: str, question: str, earlier: Sequence[str]) -> tuple[str, Asking]:
    """The question with a name for each mention, and who is asking it."""
    known = Acquaintances(memory, account, memory.private_audience([account]))
    return known.with_names(question), Asking(
        memory.roster.person_of(account),
        memory.zone_of(account),
        [known.with_names(one) for one in earlier],
        frozenset(filter(known.mentioned, MENTION.findall(question))),
    )


def to_view(answer: Answer, zone: tzinfo) -> View:
    view = View.citing(Composer(zone, answer.anchor.language).lines(answer), answer.evidence)
    subjects = [*answer.anchor.named, *(row.person for row in answer.rows if row.person and row.hearsay)]
    subjects += [task.owner for task in answer.tasks.values()]
    return replace(view, about=frozenset(account for one in subjects for account in one.accounts))
