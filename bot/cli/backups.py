"""Commands that copy a team's memory out, and back."""

import typer

app = typer.Typer()
