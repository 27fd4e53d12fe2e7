"""`sayso mcp`."""

import signal
from typing import Annotated, Literal

import typer

from bot.cli.extras import needing_extra
from bot.cli.options import settings_with_data
from bot.cli.terminal import note
from bot.engine import Engine
from bot.mcp.viewer import Viewer
from memory.errors import SaysoError

app = typer.Typer()


@app.command()
def mcp(
    context: typer.Context,
    name: Annotated[
        str | None, typer.Option("--as", help="Read what this person can. Default: public channels only.")
    ] = None,
    platform: Annotated[
        Literal["slack", "discord", "import"] | None,
        typer.Option(help="Whose public channels to read, if the team has several platforms."),
    ] = None,
) -> None:
    """Give an agent read-only tools, over MCP on standard input and output."""
    if name is not None and platform:
        raise SaysoError("Give either --as or --platform.")
    settings = settings_with_data(context)
    with needing_extra("mcp", "MCP"):
        from bot.mcp.server import make_server
        from bot.mcp.tools import Tools
    with Engine(settings) as engine:
        viewer = Viewer(platform=platform) if name is None else Viewer.named(engine.memory, name)
        whom = viewer.person.name if viewer.person else "the public"
        channels = len(viewer.audience(engine.memory).channels)
        note(f"Waiting for an MCP client. Channels that {whom} can read: {channels:,}.")
        # There is nothing to save, and unwinding would wait for the thread that reads standard input.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
        make_server(Tools(engine, viewer)).run("stdio")
