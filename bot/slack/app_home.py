"""The app's own place in Slack: the agent pane and the Home tab."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

from bot.slack.api import Api, SlackError
from bot.slack.ids import stored_id
from bot.slack.people import People
from bot.slack.setup import PROMPTS


class AppHome:
    def __init__(
        self, api: Api, people: People, publish: Callable[[str], Awaitable[None]], is_agent: bool
    ) -> None:
        self._api, self._people, self._publish, self._is_agent = api, people, publish, is_agent
        self._prompted: set[str] = set()

    async def publish(self, user: str) -> None:
        await self._people.meet([user])
        await self._publish(stored_id(user))

    async def suggest_prompts(self, channel: str) -> None:
        """An app that was made an agent by a switch, and not from the manifest, has none of its own."""
        if self._is_agent and channel not in self._prompted:
            with suppress(SlackError):  # Some agent features need a paid plan.
                await self._api.call(
                    "assistant.threads.setSuggestedPrompts", channel_id=channel, prompts=PROMPTS
                )
                self._prompted.add(channel)
