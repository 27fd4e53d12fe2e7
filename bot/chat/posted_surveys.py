"""Surveys that stand in a channel when someone puts their row right."""

import asyncio
import logging

from bot.chat.answering import Answering
from bot.chat.platform import channel_of
from bot.chat.posting import Reply
from bot.chat.short_term import ShortTerm
from memory.errors import SaysoError
from memory.store import Memory
from memory.types import Message

logger = logging.getLogger(__name__)

MOST_KEPT = 200


class PostedSurveys:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self.recent = ShortTerm[tuple[Answering, Reply]](MOST_KEPT)

    def keep(self, question_id: str, answering: Answering, reply: Reply) -> None:
        if answering.answer and answering.answer.anchor.everyone:
            self.recent.put(question_id, answering.account, (answering, reply))

    async def renew(self, stated: Message, disowned: Message | None) -> None:
        """Answer recent ones again, in place, and withdraw any other reply that cites the disowned words.

        Where the stated view may not be shown, nothing changes.
        """
        about, renewed = {stated.thread, stated.reply_to}, set[str]()
        for answering, reply in self.recent.all():
            is_about = any(about.intersection(page.cited) for page in reply.posted.values())
            if is_about and stated.channel in answering.audience().channels:
                answering.answer = None
                try:
                    await reply.show(await answering.current())
                    renewed.update(reply.posted)
                except SaysoError as error:
                    logger.warning("Could not renew a survey. %s", error)
        if disowned:
            await asyncio.to_thread(self._withdraw, stated, disowned, renewed)

    def _withdraw(self, stated: Message, disowned: Message, renewed: set[str]) -> None:
        memory = self._memory
        memory.journal.mark_stale(
            [
                reference
                for reference in set(memory.journal.replies_citing(disowned.id)) - renewed
                if stated.channel
                in {disowned.channel, *memory.channel_audience(channel_of(reference)).channels}
            ]
        )
