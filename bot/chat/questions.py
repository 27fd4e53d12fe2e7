"""Questions from chat: their limits, their mentions, and their answers as views."""

import re
import time
from collections import defaultdict, deque
from collections.abc import Sequence
from datetime import tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from bot.chat.view import View
from memory.errors import SaysoError
from memory.query.anchor import Asking
from memory.query.answer import Answer
from memory.query.compose import Composer
from memory.store import Memory

LONGEST_QUESTION = 2000
QUESTIONS_A_MINUTE = 10
MENTION = re.compile(r"<(\w+:[^\s<>]+)>")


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


def with_names(memory: Memory, text: str) -> str:
    def name(mention: re.Match[str]) -> str:
        person = memory.roster.person_of(mention[1])
        return f"@{person.name}" if person else "@someone"

    return MENTION.sub(name, text)


def zone_of(memory: Memory, account_id: str) -> tzinfo:
    account = memory.roster.account(account_id)
    try:
        return ZoneInfo(account.timezone) if account and account.timezone else memory.policy.timezone
    except (ZoneInfoNotFoundError, ValueError):
        return memory.policy.timezone


def asking(memory: Memory, account: str, question: str, earlier: Sequence[str] = ()) -> Asking:
    return Asking(
        memory.roster.person_of(account),
        zone_of(memory, account),
        [with_names(memory, one) for one in earlier],
        frozenset(MENTION.findall(question)),
    )


def to_view(answer: Answer, zone: tzinfo) -> View:
    return View.citing(Composer(zone, answer.anchor.language).lines(answer), answer.evidence)
