"""The app's own place in Slack: the agent pane and the Home tab."""

from contextlib import suppress

from bot.slack.api import Api, SlackError
from bot.slack.setup import PROMPTS


class AppHome:
    def __init__(self, api: Api, is_agent: bool) -> None:
        self._api, self._is_agent = api, is_agent
        self._prompted: set[str] = set()

    async def suggest_prompts(self, channel: str) -> None:
        """An app that was made an agent by a switch, and not from the manifest, has none of its own."""
        if self._is_agent and channel not in self._prompted:
            with suppress(SlackError):  # Some agent features need a paid plan.
                await self._api.call(
                    "assistant.threads.setSuggestedPrompts", channel_id=channel, prompts=PROMPTS
                )
                self._prompted.add(channel)
