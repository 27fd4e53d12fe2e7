"""`sayso serve`."""

import asyncio
import gc
import signal
from contextlib import suppress

import typer

from bot.chat.assistant import Assistant
from bot.cli.options import settings_of
from bot.config import Secrets
from bot.engine import Engine

app = typer.Typer()


@app.command()
def serve(context: typer.Context) -> None:
    """Run the bot, on each platform whose tokens are in the environment."""
    with Engine(settings_of(context)) as engine:
        asyncio.run(_until_stopped(engine))


async def _until_stopped(engine: Engine) -> None:
    from bot.serve import configured_platforms, serve

    assistant = Assistant(engine)
    serving = asyncio.create_task(serve(assistant, configured_platforms(assistant, Secrets())))
    gc.freeze()  # Or each full collection walks every imported module, and a burst of events brings many.

    def stop() -> None:
        engine.memory.index.halt_updates()  # Or a rebuild would have to finish first.
        if not serving.cancelling():  # A second signal must not cut the shutdown short.
            serving.cancel()

    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop)
    try:
        with suppress(asyncio.CancelledError):
            await serving
    finally:
        engine.models.close()  # Frees the threads that wait on it, which the loop joins as it closes.
