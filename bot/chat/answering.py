"""Answering in two steps: the fast reply, then the worded one, each checked just before it is sent."""

import logging
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace

from bot.chat.commands.own_view import not_my_view
from bot.chat.commands.tasks import with_owners_buttons
from bot.chat.platform import Refresh
from bot.chat.questions import read_question, to_view
from bot.chat.threads import Threads
from bot.chat.view import Button, View
from bot.engine import Engine
from bot.failures import log_failure
from bot.service import latencies
from memory.audience import Audience
from memory.errors import SaysoError
from memory.query.answer import Answer
from memory.query.ask import still_holds
from memory.query.kinds import ASK_NOTHING, Asks
from memory.types import Incoming

logger = logging.getLogger(__name__)

ATTEMPTS = 3
KEPT_CHANGING = "The messages behind my answer kept changing. Please ask again."


@dataclass
class Answering:
    """One question, and the answer last given to it."""

    engine: Engine
    threads: Threads
    refresh: Refresh
    audience: Callable[[], Audience]  # Asked anew each time, as permissions can change.
    account: str
    question: str
    earlier: Sequence[str] = ()
    answer: Answer | None = None
    kind: Asks | None = None  # Known without guessing, as a menu chose it.
    thread: str | None = None
    origin: Incoming | None = None  # Where anything that it asks to have remembered goes.
    offers: tuple[Button, ...] = ()
    working: Callable[[], AbstractContextManager[None]] | None = None  # Without it, the fast reply says so.
    _asked_after: str | None = None  # The latest erasure when it was last asked.

    async def views(self) -> AsyncIterator[View]:
        """Each view replaces the one before."""
        asked = time.monotonic()
        shown = await self.current()
        latencies.FAST_REPLY.observe(time.monotonic() - asked)
        fast = self.answer
        if fast is None or not self.engine.models.may_improve(fast):
            yield shown
            return
        yield (shown := replace(shown, working=self.working is None))
        try:
            with (self.working or nullcontext)():
                worded = await self.threads.slow(self.engine.models.word, fast)
            self.answer = worded if self.answer is fast else self.answer
            latencies.WORDED_REPLY.observe(time.monotonic() - asked)
        except Exception as error:
            logger.warning("The fast reply stands.")
            log_failure(error)
        # Even if the model failed: while it ran, a source may have been erased or turned private.
        final = await self.current()
        if final.lines != shown.lines or shown.working:
            yield final

    async def current(self) -> View:
        """The last answer if it still holds, or else a new fast reply."""
        memory = self.engine.memory
        # A report names and counts more than it cites, so its sources cannot show that it still holds.
        if self.answer and self.answer.report and self._asked_after != memory.erasure.latest():
            self.answer = None
        for _ in range(ATTEMPTS + 1):
            answer = self.answer = self.answer or await self.threads.search(self._ask)
            if await self._holds(answer):
                view, kind = to_view(answer, memory.zone_of(self.account)), answer.anchor.kind
                if answer.tasks and self.audience().readers:  # In a channel, everyone would see the buttons.
                    view = with_owners_buttons(view, answer.tasks, memory, self.account)
                offers = () if kind in ASK_NOTHING else self.offers
                buttons = (*view.buttons, *not_my_view(answer), *offers)
                return replace(view, buttons=buttons, rated_as=None if kind in ASK_NOTHING else kind)
            self.answer = None
        raise SaysoError(KEPT_CHANGING)

    def _ask(self) -> Answer:
        self._asked_after = self.engine.memory.erasure.latest()
        question, asking = read_question(self.engine.memory, self.account, self.question, self.earlier)
        asking = replace(asking, kind=self.kind, thread=self.thread, origin=self.origin)
        return self.engine.ask(self.audience(), question, asking)

    async def _holds(self, answer: Answer) -> bool:
        # Uncited evidence counts too: a trusted model reads all of it.
        channels = {message.channel for message in answer.evidence}
        here = self.audience().here
        await self.refresh({*channels, *filter(None, [here])}, here or self.account)
        return await self.threads.search(lambda: still_holds(self.engine.memory, self.audience(), answer))
