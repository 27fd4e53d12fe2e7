"""`sayso serve`."""

import asyncio
import gc
import os
import signal
from contextlib import suppress

import typer

from bot.chat.assistant import Assistant
from bot.cli.options import settings_of
from bot.config import Secrets
from bot.engine import Engine
from bot.service.warming import Warming

app = typer.Typer()


@app.command()
def serve(context: typer.Context) -> None:
    """Run the bot, on each platform whose tokens are in the environment."""
    with Engine(settings_of(context)) as engine:
        warming = Warming(engine)
        asyncio.run(_until_stopped(engine, warming))
    if warming.thread.is_alive():
        # All is saved and closed. Python's own exit can crash under a thread that is in native code.
        os._exit(0)


async def _until_stopped(engine: Engine, warming: Warming) -> None:
    from bot.service.serve import configured_platforms, serve

    assistant = Assistant(engine)
    platforms = configured_platforms(assistant, Secrets())
    serving = asyncio.create_task(serve(assistant, platforms))
    waiting = asyncio.create_task(warming.start_once_connected(platforms))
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
        waiting.cancel()
        engine.models.close()  # Frees the threads that wait on it, which the loop joins as it closes.
