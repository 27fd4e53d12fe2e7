"""Slack's rate limits in a large workspace: the calls that a start, a socket's refresh and questions cost.

python -m benchmarks.slack_limits [--users 5000] [--channels 500] [--minutes 2] [--page-size 1000]

The real adapter and SDK run against the stand-in, which refuses any call over its limit. Both follow a clock
that stands still while there is work to do, so a wait is one for a rate limit, whatever the machine.
No language model runs, but each answer is checked twice and edited, as a worded one is.
"""

import argparse
import asyncio
import os
import random
import sys
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import aiohttp
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.webhook.async_client import AsyncWebhookClient

from bot.chat.answering import Answering
from bot.chat.assistant import Assistant
from bot.chat.threads import Threads
from bot.chat.view import View
from bot.config import Secrets, Settings
from bot.engine import Engine
from bot.service.monitoring import Monitor
from bot.slack import SlackPlatform
from bot.slack.ids import slack_id, stored_id
from memory.query.answer import Answer, Span
from tests.ports import free_port
from tests.standins.slack import PROXY_VARIABLES, Channel, Message, SlackStandIn, User
from tests.standins.slack.rates import Clock

QUESTIONS_A_MINUTE = 30
CHANGE_EVERY = 5  # Before so many questions, one of them loses its source with no event sent.
ITEMS = ("travel", "training", "laptop", "catering", "furniture", "printing", "software", "parking")
WAITS_FOR = (
    (asyncio, "to_thread"),
    (Threads, "search"),
    (Threads, "slow"),
    (AsyncWebClient, "api_call"),
    (AsyncWebhookClient, "send_dict"),
)


class SteppedClock(Clock):
    """It moves only when nothing is waiting for a thread or for the stand-in."""

    def __init__(self) -> None:
        self._now, self._busy, self._finished = 0.0, 0, asyncio.Event()
        self._sleepers: dict[asyncio.Event, float] = {}

    def now(self) -> float:
        return self._now

    @property
    def has_sleepers(self) -> bool:
        return bool(self._sleepers)

    async def sleep(self, seconds: float) -> None:
        self._sleepers[woken := asyncio.Event()] = self._now + max(seconds, 0.001)
        await woken.wait()

    def counting(self, work: Callable[..., Awaitable[Any]]) -> Callable[..., Awaitable[Any]]:
        async def counted(*arguments: Any, **options: Any) -> Any:
            self._busy += 1
            try:
                return await work(*arguments, **options)
            finally:
                self._busy -= 1
                self._finished.set()

        return counted

    async def until_quiet(self) -> None:
        quiet_turns = 0
        while quiet_turns < 20:
            quiet_turns = 0 if self._busy else quiet_turns + 1
            await (self._finished.wait() if self._busy else asyncio.sleep(0))
            self._finished.clear()

    def step(self, at_most_to: float | None = None) -> None:
        times = [*self._sleepers.values(), *([] if at_most_to is None else [at_most_to])]
        self._now = min(times, default=self._now)
        for woken in [one for one, due in self._sleepers.items() if due <= self._now]:
            del self._sleepers[woken]
            woken.set()

    async def run_until(self, done: Callable[[], object]) -> None:
        while True:
            await self.until_quiet()
            if done():
                return
            self.step()


@dataclass
class Question:
    asked_at: float
    replies: Callable[[], list[Message]]
    source: Channel
    may_use: set[str]  # By the stand-in's own state, when it was asked.
    waited: float | None = None
    answers: list[Answer] = field(default_factory=list)  # Each that passed its check.

    @property
    def drawn_on(self) -> set[str]:
        """The channels of all its evidence, cited or not."""
        return {slack_id(one.channel) for answer in self.answers for one in answer.evidence}


class Workspace:
    """A quarter of its channels are private, and those who ask are in all of them."""

    def __init__(self, slack: SlackStandIn, users: int, channels: int) -> None:
        self.slack, self.chance = slack, random.Random(0)
        people = [slack.add_user(f"member{number}") for number in range(users - 1)]
        self.guest, self.askers = slack.add_user("visitor", guest=True), people[:QUESTIONS_A_MINUTE]
        self.all_hands = slack.add_channel("all-hands", members=people)
        self.rooms = [
            slack.add_channel(
                f"office-{number}",
                members=[*self.askers, *self.chance.sample(people, self.chance.randint(5, 100))],
                private=number // len(ITEMS) % 4 == 0,
            )
            for number in range(channels - 1)
        ]
        self.subjects = {
            room: f"{ITEMS[number % len(ITEMS)]} budget of office {100 + number}"
            for number, room in enumerate(self.rooms)
        }

    async def fill(self) -> None:
        for room, subject in self.subjects.items():
            author = min(room.members - {self.slack.bot, *self.askers}, key=lambda one: one.id)
            await self.slack.say(author, room, f"The {subject} is {self.chance.randint(11, 99)},000 euros.")

    async def ask_in_channel(self, number: int, asker: User) -> Question:
        """A third are asked where everyone is a member."""
        slack, public = self.slack, [room for room in self.rooms if not room.private]
        source, room = self.chance.sample([one for one in public if self.guest not in one.members], 2)
        here = room if number % 3 else self.all_hands
        if number % CHANGE_EVERY == 0:
            if here is room and number % 2:
                here.members.add(self.guest)
            else:
                source.private = True
        usable = [] if self.guest in here.members else [one for one in public if not one.private]
        asked = await slack.say(asker, here, f"{slack.bot.mention} what is the {self.subjects[source]}?")
        may_use = {one.id for one in (here, *usable)}
        return Question(slack.clock.now(), lambda: slack.replies_to(asked), source, may_use)

    async def ask_privately(self, number: int, asker: User) -> Question:
        source = self.chance.choice([one for one in self.rooms if one.private and asker in one.members])
        if number % CHANGE_EVERY == 0:
            source.members.remove(asker)
        may_use = {one.id for one in self.rooms if not one.private or asker in one.members}
        asked_at = self.slack.clock.now()
        ack = await self.slack.command(asker, self.all_hands, f"ask what is the {self.subjects[source]}?")
        return Question(asked_at, lambda: ack.replies, source, may_use)


async def ask_steadily(
    space: Workspace, clock: SteppedClock, ask: Callable[[int, User], Awaitable[Question]], count: int
) -> list[Question]:
    questions: list[Question] = []
    began, latest, current = clock.now(), dict[str, list[Answer]](), Answering.current

    async def noting_evidence(answering: Answering) -> View:
        view = await current(answering)
        latest[answering.account].append(answering.answer)
        return view

    with patch.object(Answering, "current", noting_evidence):
        while len(questions) < count or clock.has_sleepers:
            due = began + len(questions) * 60 / QUESTIONS_A_MINUTE if len(questions) < count else None
            if due is not None and due <= clock.now():
                asker = space.askers[len(questions) % len(space.askers)]
                answers = latest[stored_id(asker.id)] = []
                questions.append(replace(await ask(len(questions), asker), answers=answers))
                await asyncio.sleep(0.01)  # A command's work begins after its acknowledgement.
            else:
                clock.step(due)
            await clock.until_quiet()
            for one in questions:
                if one.waited is None and one.replies():
                    one.waited = clock.now() - one.asked_at
    if any(one.waited is None for one in questions):
        sys.exit("A question got no reply.")
    return questions


def print_calls(slack: SlackStandIn, heading: str) -> None:
    methods = Counter(call.method for call in slack.calls)
    print(f"{heading}: {len(slack.calls):,} calls, {len(slack.refused)} refused")
    print("  " + ", ".join(f"{method} {count:,}" for method, count in methods.most_common()), flush=True)
    slack.calls.clear()


def print_answers(questions: list[Question]) -> None:
    waits = [one.waited or 0 for one in questions]
    allowed = [one for one in questions if one.source.id in one.may_use]
    found = sum(one.source.id in one.drawn_on for one in allowed)
    leaks = sum(bool(one.drawn_on - one.may_use) for one in questions)
    print(f"  Wait for the first reply: median {median(waits):.1f} s, longest {max(waits):.1f} s")
    print(f"  Checked twice, since they did not abstain: {sum(len(one.answers) > 1 for one in questions)}")
    print(f"  Channels in an answer's evidence: median {median(len(one.drawn_on) for one in questions):.0f}")
    print(f"  The source was among them for {found} of the {len(allowed)} that kept it")
    print(f"  Answers with evidence from outside their audience: {leaks}", flush=True)


async def measure(space: Workspace, clock: SteppedClock, assistant: Assistant, minutes: int) -> None:
    slack, settings = space.slack, assistant.engine.settings
    secrets = Secrets(slack_bot_token=slack.bot_token, slack_app_token=slack.app_token)
    platform = assistant.platforms["slack"] = SlackPlatform(assistant, secrets, clock)

    async def settle() -> None:
        await clock.run_until(lambda: platform.ready.is_set() or running.done())
        if running.done():
            sys.exit(f"The adapter ended: {running.exception()}")
        await clock.run_until(asyncio.create_task(assistant.idle()).done)

    async def watch_health() -> None:
        while True:
            async with aiohttp.request(
                "GET", f"http://127.0.0.1:{settings.monitoring.port}/health"
            ) as answer:
                health[answer.status] += 1
            await asyncio.sleep(0.05)  # A check keeps the clock still while it runs.

    running, health = asyncio.create_task(platform.run()), Counter[int]()
    try:
        await settle()
        print_calls(slack, f"First start, with every history read after {clock.now() / 60:.0f} minutes")
        await asyncio.to_thread(assistant.memory.indexing.catch_up)

        async with Monitor(assistant).listening():
            watching = asyncio.create_task(watch_health())
            platform.ready.clear()
            await slack.ask_to_reconnect()
            await settle()
            watching.cancel()
        print_calls(slack, "Refreshed socket")
        print(f"  /health passed {health[200]} of {health.total()} times meanwhile")

        count = minutes * QUESTIONS_A_MINUTE
        for where, ask in (("in channels", space.ask_in_channel), ("privately", space.ask_privately)):
            questions = await ask_steadily(space, clock, ask, count)
            await settle()
            print_calls(slack, f"{count} questions {where}, at {QUESTIONS_A_MINUTE} a minute")
            print_answers(questions)
    finally:
        running.cancel()
        await asyncio.gather(running, assistant.close(), return_exceptions=True)


async def run(users: int, channels: int, minutes: int, page_size: int) -> None:
    clock = SteppedClock()
    async with SlackStandIn(clock=clock, page_size=page_size, ack_timeout=600) as slack:
        space = Workspace(slack, users, channels)
        await space.fill()
        with ExitStack() as stack:
            data = Path(stack.enter_context(TemporaryDirectory()))
            settings = Settings(data=data, slack={"api_url": slack.api_url}, monitoring={"port": free_port()})
            engine = stack.enter_context(Engine(settings))
            worded = lambda answer: replace(answer, lead=[Span("In short.")])  # noqa: E731
            stack.enter_context(patch.object(engine.models, "word", worded))
            # On a busy machine, a late pong would be taken for an outage.
            stack.enter_context(patch("bot.slack.connection.PING_SECONDS", 3600))
            for owner, name in WAITS_FOR:
                stack.enter_context(patch.object(owner, name, clock.counting(getattr(owner, name))))
            await measure(space, clock, Assistant(engine), minutes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=5000)
    parser.add_argument("--channels", type=int, default=500)
    parser.add_argument("--minutes", type=int, default=2, help="of each kind of question")
    parser.add_argument("--page-size", type=int, default=1000, help="the most items that Slack gives at once")
    options = parser.parse_args()
    for name in PROXY_VARIABLES:
        os.environ.pop(name, None)
    asyncio.run(run(options.users, options.channels, options.minutes, options.page_size))


if __name__ == "__main__":
    main()
