"""Starting and stopping the bot: its platforms, and the upkeep behind them."""

import asyncio
from collections.abc import Sequence

from bot.chat.assistant import Assistant
from bot.chat.platform import Platform
from bot.config import Secrets
from bot.service.monitoring import Monitor
from bot.service.upkeep import Upkeep, schedule
from memory.errors import SaysoError
from memory.storage.folder import serving_lock

TICK_SECONDS = 1.0


def configured_platforms(assistant: Assistant, secrets: Secrets) -> list[Platform]:
    platforms: list[Platform] = []
    if secrets.slack_bot_token or secrets.slack_app_token:
        from bot.slack import SlackPlatform

        platforms.append(SlackPlatform(assistant, secrets))
    if secrets.discord_token:
        from bot.discord import DiscordPlatform

        platforms.append(DiscordPlatform(assistant, secrets))
    if not platforms:
        raise SaysoError(
            "No platform is set up. Set SLACK_BOT_TOKEN and SLACK_APP_TOKEN, or DISCORD_TOKEN: "
            "see `sayso init`."
        )
    return platforms


async def serve(assistant: Assistant, platforms: Sequence[Platform], tick: float = TICK_SECONDS) -> None:
    """Run until cancelled, a platform fails, or every platform has ended. Then close the models."""
    folder = assistant.engine.settings.data
    with serving_lock(folder, f"Another `sayso serve` is using {folder}. Stop it first."):
        assistant.platforms.update((platform.name, platform) for platform in platforms)
        monitor = Monitor(assistant)
        async with monitor.listening():
            await _run(assistant, platforms, Upkeep(assistant, monitor), tick)


async def _run(assistant: Assistant, platforms: Sequence[Platform], upkeep: Upkeep, tick: float) -> None:
    scheduler = schedule(upkeep, tick)
    running = [asyncio.create_task(platform.run()) for platform in platforms]
    try:
        await asyncio.gather(*running)
    finally:
        scheduler.shutdown(wait=False)
        for task in running:
            task.cancel()
        await asyncio.gather(assistant.close(), *running, return_exceptions=True)
        await assistant.close()  # For whatever a platform began as it stopped.
        await asyncio.to_thread(assistant.engine.models.close)  # Frees the threads that wait on one.
        await assistant.threads.drain()
        await asyncio.to_thread(upkeep.writing.close)
        await asyncio.to_thread(assistant.memory.erasure.scrub)
        await asyncio.to_thread(assistant.memory.erasure.ledger.try_to_save)
