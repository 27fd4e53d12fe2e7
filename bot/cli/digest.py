"""`sayso digest`."""

import typer

app = typer.Typer()
