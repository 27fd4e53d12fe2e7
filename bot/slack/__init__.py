"""The Slack adapter."""

from bot.slack.platform import SlackPlatform

__all__ = ["SlackPlatform"]
