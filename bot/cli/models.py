"""`sayso models`."""

from typing import Annotated

import typer

from bot.cli.options import settings_of
from bot.cli.terminal import print_table, say
from writer.annotator.annotator import TrainedAnnotator
from writer.encoders.advice_judge import AdviceJudge
from writer.encoders.embedder import OnnxEmbedder
from writer.encoders.entailment import Entailment
from writer.encoders.reader import CrossEncoder
from writer.encoders.saliency import SaliencyFilter
from writer.models import files
from writer.models.presets import PRESETS

app = typer.Typer(no_args_is_help=True, help="List and download models.")


@app.command("list")
def list_(context: typer.Context) -> None:
    """Show the presets, and which are on disk."""
    models = settings_of(context).models
    rows = [
        [
            name,
            f"{preset.gigabytes:g} GB",
            preset.licence,
            "yes" if files.on_disk(name, models.folder) else "no",
        ]
        for name, preset in PRESETS.items()
    ]
    print_table(["Preset", "Size", "Licence", "On disk"], rows)
    say(f"\nSayso uses the first of these that it has or can fetch: {', '.join(models.order)}.")


@app.command()
def pull(
    context: typer.Context,
    name: Annotated[
        str | None, typer.Argument(help="A preset. Default: the first configured model that can be had.")
    ] = None,
) -> None:
    """Download a model, with the embedder and the other small encoders, so that Sayso can run offline."""
    settings = settings_of(context)
    file = files.first_available([name] if name else settings.models.order, settings.models.folder)
    OnnxEmbedder(settings.models.embedder).embed(["ready?"])
    SaliencyFilter()
    TrainedAnnotator().encode(["ready?"])
    CrossEncoder().read("ready?", ["yes"])
    AdviceJudge().request("ready?")
    Entailment().judge([("ready?", "yes")])
    say(f"{file.name} is ready: {file.path}")
