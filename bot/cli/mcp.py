"""`sayso mcp`."""

import typer

app = typer.Typer()
