"""Surveys that stand in a channel when someone puts their row right."""

import asyncio
import logging

from bot.chat.answering import Answering
from bot.chat.posting import Reply
from bot.chat.short_term import ShortTerm
from memory.errors import SaysoError
from memory.store import Memory

logger = logging.getLogger(__name__)

MOST_KEPT = 200


class PostedSurveys:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self.recent = ShortTerm[tuple[Answering, Reply]](MOST_KEPT)

    def keep(self, question_id: str, answering: Answering, reply: Reply) -> None:
        if answering.answer and answering.answer.anchor.everyone:
            self.recent.put(question_id, answering.account, (answering, reply))

    async def renew(self, matter: str, disowned: str | None) -> None:
        """Answer recent ones again, in place, and withdraw any other reply that cites the disowned words."""
        journal, renewed = self._memory.journal, set[str]()
        for answering, reply in self.recent.all():
            if any(id_ in page.cited for page in reply.posted.values() for id_ in (matter, disowned)):
                answering.answer = None
                try:
                    await reply.show(await answering.current())
                    renewed.update(reply.posted)
                except SaysoError as error:
                    logger.warning("Could not renew a survey. %s", error)
        if disowned:
            citing = await asyncio.to_thread(journal.replies_citing, disowned)
            await asyncio.to_thread(journal.mark_stale, set(citing) - renewed)
