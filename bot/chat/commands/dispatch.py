"""From a typed command to its views: confirmation and paging. A button takes the same path."""

import secrets
from collections.abc import AsyncIterator, Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any

from bot.chat.answering import Answering
from bot.chat.commands.call import Call, Invocation
from bot.chat.commands.caller import Caller
from bot.chat.commands.catalogue import COMMANDS, UNTYPED, check_limited, execute
from bot.chat.commands.home import HOME_TAB
from bot.chat.commands.parsing import EXPIRED, Actions, parse
from bot.chat.commands.spec import Command
from bot.chat.menu import chosen_thread
from bot.chat.platform import Platform, Refresh, Rights
from bot.chat.questions import QuestionLimits
from bot.chat.short_term import ShortTerm
from bot.chat.threads import Threads
from bot.chat.view import Button, View, split
from bot.engine import Engine
from bot.failures import log_failure
from memory.errors import SaysoError
from memory.query.answer import Line
from memory.query.kinds import Asks
from memory.query.remembering import unposted
from memory.types import Message

LINES_A_PAGE = 25
LINES_WITH_BUTTONS = 8
ANSWERS_KEPT = 200
FAILED = View.of("Something went wrong on my side. The operator's log has the details.")
_CANCEL = "cancel"
_TURN_ANSWER = "answer"  # Only ever in a button.


class CommandRunner:
    def __init__(
        self,
        engine: Engine,
        threads: Threads,
        catch_up: Callable[[str], None],
        listens: Callable[[str], bool],
        refresh: Refresh,
        renew_surveys: Callable[[Message, Message | None], None],
        short_term: Collection[ShortTerm[Any]],
    ) -> None:
        self._engine, self._threads, self._catch_up, self._refresh = engine, threads, catch_up, refresh
        self._listens, self._actions, self._limits = listens, Actions(), QuestionLimits()
        self._answers = ShortTerm[Answering](ANSWERS_KEPT)
        self._short_term: list[ShortTerm[Any]] = [self._actions.long, self._answers, *short_term]
        self._renew_surveys = renew_surveys
        check_limited(engine.settings.rights.commands)

    async def press(
        self, platform: Platform, account: str, channel: str, action: str, text: str | None
    ) -> AsyncIterator[View]:
        try:
            invocation = self._actions.unpack(action)
        except SaysoError as error:
            yield View.of("Nothing was changed." if action == _CANCEL else str(error))
            return
        if text is not None:
            invocation = replace(invocation, arguments={**invocation.arguments, "text": text})
        async for view in self.run(platform, account, channel, invocation):
            yield view

    async def run(
        self, platform: Platform, account: str, channel: str, given: Invocation | str
    ) -> AsyncIterator[View]:
        try:
            invocation = parse(given, COMMANDS) if isinstance(given, str) else given
            async for view in self._views(platform, account, channel, invocation):
                yield view
        except SaysoError as error:
            yield split(View.of(str(error)), platform.fits)[0]
        except Exception as error:
            log_failure(error)
            yield FAILED

    def admit_question(self, account: str, question: str, rights: Rights) -> None:
        Caller.of(self._engine, account, rights).authorise(COMMANDS["ask"])
        self._limits.admit(account, question)

    def ask_privately(self, asked: Answering) -> Button:
        arguments = {"question": asked.question, "earlier": "\0".join(asked.earlier)}
        again = Invocation("ask", arguments | ({"thread": asked.thread} if asked.thread else {}))
        return Button("Answer privately, from all that I can read", self._actions.pack(asked.account, again))

    def expire(self) -> None:
        for kept in self._short_term:
            kept.expire()

    def _forget(self, accounts: Collection[str]) -> None:
        for kept in self._short_term:
            kept.forget(accounts)

    async def _views(
        self, platform: Platform, account: str, channel: str, invocation: Invocation
    ) -> AsyncIterator[View]:
        caller = Caller.of(self._engine, account, await platform.rights(account, channel))
        page = partial(self._page, platform, account)
        if invocation.command == _TURN_ANSWER:
            yield page(await self._kept_answer(account, caller, invocation), invocation)
            return
        command, arguments = (COMMANDS | UNTYPED).get(invocation.command), invocation.arguments
        if command is None:
            raise SaysoError("I have no such command. /sayso help lists them all.")
        caller.authorise(command)
        if any(one.required and not arguments.get(one.name, "").strip() for one in command.parameters):
            raise SaysoError(f"Use: {command.usage}")
        audience = partial(self._engine.memory.private_audience, [account])
        if command.name == "ask":
            self._limits.admit(account, question := arguments["question"])
            earlier = list(filter(None, arguments.get("earlier", "").split("\0")))
            answering = Answering(
                self._engine, self._threads, self._refresh, audience, account, question, earlier
            )
            answering.origin = unposted(account)
            answering.kind = Asks(arguments["kind"]) if "kind" in arguments else None
            if message_id := arguments.get("thread"):
                answering.thread = await self._threads.search(
                    chosen_thread, self._engine.memory, audience(), message_id
                )
            # Asking again for each page would word it afresh, and the pages would no longer join up.
            self._answers.put(key := secrets.token_hex(8), account, answering)
            async for view in answering.views():
                yield page(view, Invocation(_TURN_ANSWER, {"key": key}))
        elif command.run is None:
            yield page(self._help(caller), invocation)
        else:
            switched_on: list[str] = []
            corrected: list[tuple[Message, Message | None]] = []
            call = Call(
                self._engine,
                account,
                channel,
                caller.admin,
                audience(),
                arguments,
                partial(self._actions.pack, account),
                switched_on.append,
                self._forget,
                self._listens,
                lambda stated, disowned: corrected.append((stated, disowned)),
                lambda name: not caller.refusal(Command(name, "", None)),
            )
            view = await self._checked_view(command, call, invocation)
            for one in switched_on:  # Only now is the switch committed, for the scan to see.
                self._catch_up(one)
            for stated, disowned in corrected:
                self._renew_surveys(stated, disowned)
            yield view if command is HOME_TAB else page(view, invocation)

    async def _kept_answer(self, account: str, caller: Caller, invocation: Invocation) -> View:
        caller.authorise(COMMANDS["ask"])
        answering = self._answers.get(invocation.arguments.get("key", ""))
        if answering is None or answering.account != account:
            raise SaysoError(EXPIRED)
        return await answering.current()

    async def _checked_view(self, command: Command, call: Call, invocation: Invocation) -> View:
        """A command with sources only reads, so it runs again once the platform confirms who sees them."""
        confirmed: set[str] = set()
        while True:
            view = await self._threads.search(self._execute, command, call, invocation)
            unconfirmed = {message.channel for message in view.sources.values()} - confirmed
            if not unconfirmed:
                return view
            await self._refresh(unconfirmed, call.account)
            confirmed |= unconfirmed
            call = replace(call, audience=call.memory.private_audience([call.account]))

    def _execute(self, command: Command, call: Call, invocation: Invocation) -> View:
        if command.warning and not invocation.confirmed and (warning := command.warning(call)):
            # By the time of the press, a name could mean someone else.
            pinned = {name: call.pinned(name) for name in command.people}
            agreed = Invocation(command.name, {**call.arguments, **pinned}, confirmed=True)
            confirm = Button("Yes, do it", call.to_action(agreed), danger=True)
            return View.of(warning, confirm, Button("Cancel", _CANCEL))
        return execute(command, call)

    def _help(self, caller: Caller) -> View:
        lines = [
            Line.of(
                "Mention me with a question, such as “what does each person think about the launch date?”"
            )
        ]
        lines += [Line.of(one.summary, one.usage) for one in COMMANDS.values() if not caller.refusal(one)]
        return View(tuple(lines), "Sayso")

    def _page(self, platform: Platform, account: str, view: View, invocation: Invocation) -> View:
        pages = split(view, platform.fits, LINES_WITH_BUTTONS if view.line_buttons else LINES_A_PAGE)
        if len(pages) == 1:
            return pages[0]
        number = min(max(invocation.page, 0), len(pages) - 1)
        turns = tuple(
            Button(label, self._actions.pack(account, replace(invocation, page=to)))
            for label, to in (("Previous", number - 1), ("Next", number + 1))
            if 0 <= to < len(pages)
        )
        page = pages[number]
        return replace(
            page, title=f"{page.title} ({number + 1}/{len(pages)})".strip(), buttons=page.buttons + turns
        )
