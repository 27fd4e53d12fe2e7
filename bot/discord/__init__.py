"""The Discord adapter."""

from bot.discord.platform import DiscordPlatform

__all__ = ["DiscordPlatform"]
