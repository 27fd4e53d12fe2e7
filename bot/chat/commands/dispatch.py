"""Running a command: rights, confirmation, the admin log and paging. A button takes the same path."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

from bot.chat.answering import answer_views
from bot.chat.commands import administration, own_data, reading
from bot.chat.commands.parsing import Actions, parse
from bot.chat.commands.spec import Call, Command, Invocation, Parameter, Takes
from bot.chat.platform import Platform, Rights
from bot.chat.questions import QuestionLimits
from bot.chat.view import Button, View, split
from bot.engine import Engine
from bot.failures import log_failure
from memory.errors import SaysoError
from memory.query.answer import Line

COMMANDS = {
    command.name: command
    for command in (
        Command(
            "ask",
            "Ask a question, and get the answer privately",
            None,
            (Parameter("question", Takes.TEXT, "Your question"),),
        ),
        *reading.COMMANDS,
        Command("help", "List these commands", None),
        *own_data.COMMANDS,
        *administration.COMMANDS,
    )
}
ALWAYS_ALLOWED = ("optout", "help")  # No config may stand between someone and their own erasure.
LINES_A_PAGE = 25
LINES_WITH_BUTTONS = 6
_CANCEL = "cancel"


class Dispatcher:
    def __init__(self, engine: Engine, catch_up: Callable[[str], None]) -> None:
        self._engine, self._catch_up = engine, catch_up
        self._actions, self._limits = Actions(), QuestionLimits()
        for name in engine.settings.rights.commands:
            if name in ALWAYS_ALLOWED or not any(f"{known} ".startswith(f"{name} ") for known in COMMANDS):
                raise SaysoError(f"rights.commands names {name!r}, which is no command that can be limited.")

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
                yield self._page(platform, view, invocation)
        except SaysoError as error:
            yield split(View.of(str(error)), platform.fits)[0]
        except Exception as error:
            log_failure(error)
            yield View.of("Something went wrong on my side. The operator's log has the details.")

    def admit_question(self, account: str, question: str, rights: Rights) -> None:
        self._authorise(COMMANDS["ask"], account, rights)
        self._limits.admit(account, question)

    def ask_privately(self, question: str, earlier: Sequence[str]) -> Button:
        arguments = {"question": question, "earlier": "\0".join(earlier)}
        return Button(
            "Answer privately, from all that I can read", self._actions.pack(Invocation("ask", arguments))
        )

    async def _views(
        self, platform: Platform, account: str, channel: str, invocation: Invocation
    ) -> AsyncIterator[View]:
        memory, command, arguments = (
            self._engine.memory,
            COMMANDS.get(invocation.command),
            invocation.arguments,
        )
        if command is None:
            raise SaysoError("I have no such command. /sayso help lists them all.")
        rights = await platform.rights(account, channel)
        self._authorise(command, account, rights)
        if any(one.required and not arguments.get(one.name, "").strip() for one in command.parameters):
            raise SaysoError(f"Use: {command.usage}")
        audience = partial(memory.private_audience, [account])
        if command.name == "ask":
            self._limits.admit(account, arguments["question"])
            earlier = list(filter(None, arguments.get("earlier", "").split("\0")))
            async for view in answer_views(
                self._engine, platform, audience, account, arguments["question"], earlier
            ):
                yield view
            return
        if command.run is None:
            yield self._help(account, rights)
            return
        admin, loop = self._is_admin(account, rights), asyncio.get_running_loop()

        def catch_up(channel: str) -> None:
            loop.call_soon_threadsafe(self._catch_up, channel)

        call = Call(
            self._engine, account, channel, admin, audience(), arguments, self._actions.pack, catch_up
        )
        view = await asyncio.to_thread(self._execute, command, call, invocation)
        if (
            view.sources
        ):  # It only read, so it can run again once the platform has confirmed who may read what.
            await platform.refresh({message.channel for message in view.sources.values()})
            view = await asyncio.to_thread(
                self._execute, command, replace(call, audience=audience()), invocation
            )
        yield view

    def _execute(self, command: Command, call: Call, invocation: Invocation) -> View:
        if command.warning and not invocation.confirmed:
            confirm = Button(
                "Yes, do it", self._actions.pack(replace(invocation, confirmed=True)), danger=True
            )
            return View.of(command.warning(call), confirm, Button("Cancel", _CANCEL))
        return execute(command, call)

    def _is_admin(self, account: str, rights: Rights) -> bool:
        return (
            rights.admin
            or account in self._engine.settings.rights.admins
            or self._engine.memory.roster.is_admin(account)
        )

    def _authorise(self, command: Command, account: str, rights: Rights) -> None:
        if refusal := self._refusal(command, account, rights):
            raise SaysoError(refusal)

    def _refusal(self, command: Command, account: str, rights: Rights) -> str | None:
        if command.admin and not self._is_admin(account, rights):
            return f"Only an admin can use /sayso {command.name}."
        limits = self._engine.settings.rights.commands
        roles = limits.get(command.name, limits.get(command.name.split()[0]))
        held = {role.casefold() for role in rights.roles} | (
            {"admin"} if self._is_admin(account, rights) else set()
        )
        if roles is not None and held.isdisjoint(role.casefold() for role in roles):
            return f"/sayso {command.name} is limited to: {', '.join(roles) or 'nobody'}."
        return None

    def _help(self, account: str, rights: Rights) -> View:
        lines = [
            Line.of(
                "Mention me with a question, such as “what does each person think about the launch date?”"
            )
        ]
        lines += [
            Line.of(one.summary, one.usage)
            for one in COMMANDS.values()
            if not self._refusal(one, account, rights)
        ]
        return View(tuple(lines), "Sayso")

    def _page(self, platform: Platform, view: View, invocation: Invocation) -> View:
        pages = split(view, platform.fits, LINES_WITH_BUTTONS if view.line_buttons else LINES_A_PAGE)
        if len(pages) == 1:
            return pages[0]
        number = min(max(invocation.page, 0), len(pages) - 1)
        turns = tuple(
            Button(label, self._actions.pack(replace(invocation, page=to)))
            for label, to in (("Previous", number - 1), ("Next", number + 1))
            if 0 <= to < len(pages)
        )
        page = pages[number]
        return replace(
            page, title=f"{page.title} ({number + 1}/{len(pages)})".strip(), buttons=page.buttons + turns
        )


def execute(command: Command, call: Call) -> View:
    """Run a command whose rights have been checked, logging it if it is an admin's."""
    assert command.run is not None
    if not command.admin:
        with call.memory.db.snapshot() if command in reading.COMMANDS else nullcontext():
            return command.run(call)
    with call.memory.db.transaction():
        view = command.run(call)
        where = [call.channel] if command.name.startswith("channel") else []
        call.memory.journal.log_admin_action(
            call.account, " ".join([command.name, *where, *call.arguments.values()])
        )
    return view
