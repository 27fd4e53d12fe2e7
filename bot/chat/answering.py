"""Answering in two steps: the fast reply, then the worded one, each checked just before it is sent."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence

from bot.chat.platform import Platform
from bot.chat.questions import asking, to_view, with_names, zone_of
from bot.chat.view import View
from bot.engine import Engine
from memory.audience import Audience
from memory.errors import SaysoError
from memory.query.answer import Answer
from memory.query.ask import ask, still_holds

logger = logging.getLogger(__name__)

ATTEMPTS = 3


async def answer_views(
    engine: Engine,
    platform: Platform,
    audience: Callable[[], Audience],
    account: str,
    question: str,
    earlier: Sequence[str] = (),
) -> AsyncIterator[View]:
    """Each view replaces the one before. `audience` is asked anew each time, as permissions can change."""
    memory, zone = engine.memory, zone_of(engine.memory, account)

    async def is_safe(answer: Answer) -> bool:
        cited = set(to_view(answer, zone).cited)
        channels = {message.channel for message in answer.evidence if message.id in cited}
        await platform.refresh({*channels, *filter(None, [audience().here])})
        return await asyncio.to_thread(still_holds, memory, audience(), answer)

    async def fast() -> Answer:
        for _ in range(ATTEMPTS):
            context = asking(memory, account, question, earlier)
            answer = await asyncio.to_thread(ask, memory, audience(), with_names(memory, question), context)
            if await is_safe(answer):
                return answer
        raise SaysoError("The messages behind my answer kept changing. Please ask again.")

    answer = await fast()
    shown = to_view(answer, zone)
    yield shown
    if answer.abstained or not engine.settings.answers.worded:
        return
    try:
        worded = await asyncio.to_thread(engine.models.word, answer)
    except SaysoError as error:
        logger.warning("The fast reply stands. %s", error)
        return
    final = to_view(worded if await is_safe(worded) else await fast(), zone)
    if final.lines != shown.lines:
        yield final
