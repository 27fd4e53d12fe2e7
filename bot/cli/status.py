"""`sayso status`."""

import typer

from bot.cli.options import JsonOption, settings_with_data
from bot.cli.terminal import print_json, say
from bot.service.status import status as count
from bot.service.status import status_lines
from bot.team import Team
from writer.annotator.annotator import TrainedAnnotator
from writer.annotator.screen import TrainedScreen
from writer.encoders.embedder import OnnxEmbedder

app = typer.Typer()


@app.command()
def status(context: typer.Context, as_json: JsonOption = False) -> None:
    """Count what is stored, and say how far back the annotator and the Writer have got."""
    settings = settings_with_data(context)
    with Team(settings, OnnxEmbedder(settings.models.embedder), TrainedScreen(TrainedAnnotator())) as team:
        audience = team.memory.operator_audience()
        if as_json:
            print_json(count(team, audience))
            return
        for label, text in status_lines(team, audience).items():
            say(f"{label:<17}{text}")
