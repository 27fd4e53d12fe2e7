"""The bot's side of a conversation. Adapters translate events into these calls, and hold no logic."""

import asyncio
import logging
from collections.abc import AsyncIterator, Collection, Coroutine
from dataclasses import replace
from functools import partial
from typing import Any

from bot.chat import follow_ups
from bot.chat.answering import Answering
from bot.chat.backfill import Backfill
from bot.chat.commands.call import Invocation
from bot.chat.commands.dispatch import FAILED, CommandRunner
from bot.chat.feedback import Feedback
from bot.chat.homes import Homes
from bot.chat.intake import Intake
from bot.chat.notices import Notices
from bot.chat.platform import Heard, Platform, PlatformError
from bot.chat.posted_surveys import PostedSurveys
from bot.chat.posting import Reply
from bot.chat.short_term import ShortTerm
from bot.chat.threads import Threads
from bot.chat.view import View
from bot.chat.working import working
from bot.engine import Engine
from bot.failures import log_failure
from bot.service import latencies
from memory.errors import SaysoError
from memory.query.answer import Line
from memory.query.kinds import Asks
from memory.query.remembering import is_remembered, unposted
from memory.types import platform_of

logger = logging.getLogger(__name__)

# What is asked in the form of an order, which `follow_ups` cannot tell from a statement.
ORDERS = (Asks.REMEMBER, Asks.SUMMARY, Asks.CHANGES, Asks.SEARCH, Asks.TASKS, Asks.OVERDUE)
NOT_LISTENING = Line.of(
    "I am not listening in this channel. An admin can change that with /sayso channel on."
)


class Assistant:
    def __init__(self, engine: Engine) -> None:
        self.engine, self.memory = engine, engine.memory
        self.platforms: dict[str, Platform] = {}
        self.threads, self._notices = Threads(), Notices(self.memory)
        # Direct messages are never stored, so their follow-ups are read from here, by message id.
        self._direct_questions = ShortTerm[str]()
        self.feedback, self._surveys = Feedback(), PostedSurveys(self.memory)
        self.commands = CommandRunner(
            engine,
            self.threads,
            self.catch_up,
            self.listens,
            self.refresh,
            lambda stated, disowned: self.spawn(self._surveys.renew(stated, disowned)),
            (self._direct_questions, self._surveys.recent, self.feedback.given),
        )
        self.homes = Homes(self.memory, self.commands)
        self.backfill = Backfill(self.memory, self._store, self.listens)
        self.intake = Intake(self.memory.db, self._store)
        self._tasks: set[asyncio.Task[None]] = set()

    def listens(self, channel: str) -> bool:
        return self._is_wanted(channel) and not self._is_unannounced(channel)

    def _is_unannounced(self, channel: str) -> bool:
        platform = self.platforms.get(platform_of(channel))
        return platform is not None and not self._notices.can_be_given(platform, channel)

    def _is_wanted(self, channel: str) -> bool:
        if self.memory.channels.get(channel) is None:
            return False
        switched = self.memory.channels.switched(channel)
        return self._platform(channel).listens_by_default(channel) if switched is None else switched

    async def hear(self, heard: Heard, *, is_edit: bool = False) -> None:
        """Commit a live message, so that it can be acknowledged. Any reply follows in the background."""
        unanswered_bot = heard.author.bot and heard.question is None
        is_kept = partial(asyncio.to_thread, is_remembered, self.memory, heard.message.id)
        was_kept = is_edit and (heard.question is not None or heard.place.direct) and await is_kept()
        with latencies.CAPTURE.time():
            heard = await self.intake.commit(heard)
        if is_edit:
            self._drop_questions([heard.message.id])
        if was_kept and heard.question is not None and not await is_kept():
            self.spawn(self._answer(heard, heard.question, f" at {heard.message.revision}"))
        if is_edit or unanswered_bot:
            return
        platform = self._platform(heard.author.id)
        if (
            not heard.author.bot
            and self._notices.are_due(platform, heard)
            and self.listens(heard.place.channel)
        ):
            self.spawn(self._notices.give(platform, heard))
        if heard.question is not None:
            self.spawn(self._answer(heard, heard.question))

    async def erase(self, message_ids: Collection[str]) -> None:
        self._drop_questions(message_ids)
        await asyncio.to_thread(self.memory.erasure.messages, message_ids)

    def _drop_questions(self, message_ids: Collection[str]) -> None:
        self._direct_questions.drop(message_ids)
        self._surveys.recent.drop(message_ids)

    def catch_up(self, channel: str) -> None:
        """Announce the bot and read the history: on joining a channel, and after any downtime."""
        if self.listens(channel):
            self.spawn(self._notices.announce(self._platform(channel), channel))
            self.spawn(self.backfill.scan(self._platform(channel), channel))
        elif self._is_wanted(channel):
            logger.warning(
                "Nothing is stored from %s until the bot may post its notice there. Let it send messages.",
                channel,
            )

    async def refresh(self, channels: Collection[str], viewer: str) -> None:
        """With `privacy.shared_platforms`, a reply's sources can lie on another platform."""
        for name, platform in self.platforms.items():
            if its_own := [channel for channel in channels if platform_of(channel) == name]:
                await platform.refresh(its_own, viewer)

    def command(self, account: str, channel: str, invocation: Invocation | str) -> AsyncIterator[View]:
        """Run `/sayso`, parsed or as typed. Each view is private, and replaces the one before."""
        platform = self._platform(account)
        return self._notices.added_to(
            self.commands.run(platform, account, channel, invocation), platform, account
        )

    def press(self, account: str, channel: str, action: str, text: str | None = None) -> AsyncIterator[View]:
        """Run a button, with the text of its form if it asks for one. Its views are private too."""
        platform = self._platform(account)
        views = self.commands.press(platform, account, channel, action, text)
        return self._notices.added_to(views, platform, account)

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)

    async def idle(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks)

    async def close(self) -> None:
        while self._tasks:
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log_failure(error)

    def _platform(self, identifier: str) -> Platform:
        return self.platforms[platform_of(identifier)]

    def _store(self, heard: Heard) -> Heard:
        memory, message = self.memory, heard.message
        with memory.db.transaction():
            if memory.roster.account(heard.author.id) is None:
                memory.roster.see(heard.author)
            if heard.place.direct:
                if message.revision and is_remembered(memory, message.id):
                    memory.erasure.revision(message.id, message.revision)
                return replace(heard, question=message.text if heard.question is None else heard.question)
            heard = follow_ups.with_purpose(memory, heard)
            if self.listens(message.channel):
                memory.capture.store(heard.message)
            elif message.revision:
                # No longer listening is no reason to keep words that their author replaced.
                memory.erasure.revision(message.id, message.revision)
            if heard.reactions is not None:
                memory.capture.unreact(message.id)
                for account, emoji in heard.reactions:
                    memory.capture.react(message.id, account, emoji)
        return heard

    def _earlier(self, heard: Heard) -> list[str]:
        if heard.place.direct:
            return self._direct_questions.of(heard.author.id)[-follow_ups.DEPTH :]
        return follow_ups.earlier_questions(self.memory, heard.message)

    async def _answer(self, heard: Heard, question: str, edit: str = "") -> None:
        memory, account, place = self.memory, heard.author.id, heard.place
        if (
            heard.may_ask
            and (await self.threads.search(self.engine.ranker.understand, question)).kind not in ORDERS
        ):
            return
        if not await asyncio.to_thread(memory.journal.first_time, f"answered {heard.message.id}{edit}"):
            return
        platform, earlier = self._platform(account), self._earlier(heard)
        private = partial(memory.private_audience, [account])
        audience = private if place.direct else partial(memory.channel_audience, place.channel)
        reply = Reply(memory, platform, place, audience)
        answering = Answering(self.engine, self.threads, self.refresh, audience, account, question, earlier)
        answering.origin = unposted(account, sent=heard.message) if place.direct else heard.message
        answering.thread = None if place.direct else follow_ups.thread_of(memory, heard.message)
        if place.address:
            answering.working = partial(working, platform, place, self.spawn)
        views = self._views(heard, answering)
        try:
            async for view in self._notices.added_to(views, platform, account) if place.direct else views:
                await reply.show(view)
                self._surveys.keep(heard.message.id, answering, reply)
        except PlatformError as error:
            logger.warning("Could not reply in %s. %s", place.channel, error)
            await reply.withdraw_if_unsafe()
            what = "finish my reply" if reply.posted else "reply"
            await platform.whisper(
                place, account, View.of(f"I could not {what} there. {error} Try /sayso ask.")
            )

    async def _views(self, heard: Heard, answering: Answering) -> AsyncIterator[View]:
        """The replies to a question, or the reason why there is none."""
        account, question = answering.account, answering.question
        try:
            rights = await self._platform(account).rights(account, heard.place.channel)
            if not question.strip():
                answering.kind = Asks.GREETING
            self.commands.admit_question(account, question, rights)
            if heard.place.direct:
                self._direct_questions.put(heard.message.id, account, question)
            # Offered whatever those channels hold, so that the offer itself gives nothing away.
            if self.memory.private_audience([account]).channels - answering.audience().channels:
                answering.offers = (self.commands.ask_privately(answering),)
            async for view in answering.views():
                unanswered = answering.answer is None or answering.answer.abstained
                if unanswered and not (heard.place.direct or self.listens(heard.place.channel)):
                    view = replace(view, lines=(*view.lines, NOT_LISTENING))
                yield view
        except SaysoError as error:
            yield View.of(str(error))
        except Exception as error:
            log_failure(error)
            yield FAILED
