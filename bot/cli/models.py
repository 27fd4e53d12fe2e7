"""`sayso models`."""

from contextlib import closing
from typing import Annotated

import typer

from bot.cli.options import JsonOption, settings_of
from bot.cli.terminal import print_json, print_table, say
from bot.config import Settings
from bot.models import Models
from memory.errors import SaysoError
from writer.annotator.annotator import TrainedAnnotator
from writer.annotator.remarks import RemarkEncoder
from writer.encoders.advice_judge import AdviceJudge
from writer.encoders.embedder import OnnxEmbedder
from writer.encoders.entailment import Entailment
from writer.encoders.multilingual import MultilingualEncoder
from writer.encoders.picker import shared_picker
from writer.encoders.reader import CrossEncoder
from writer.encoders.saliency import SaliencyFilter
from writer.exam.results import Result
from writer.models import files
from writer.models.presets import PRESETS
from writer.runtime.trust import Skill

EFFECTS = {
    Skill.LABELLING: ("Decides on every message itself", "The filter picks messages and guides it"),
    Skill.WORDING: (
        "Writes in its own words, from all the evidence",
        "Keeps to its sources' words, or quotes",
    ),
    Skill.READING: ("Reads a survey's discussions itself", "Surveys are read without it"),
    Skill.OVERRULING: ("Can empty a row and overturn a refusal", "Rows and refusals stand"),
}

app = typer.Typer(no_args_is_help=True, help="List, download and test models.")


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
    fast: Annotated[
        bool, typer.Option("--fast", help="Only what fast replies in English need, with no language model.")
    ] = False,
) -> None:
    """Download a model, with the embedder and the other small encoders, so that Sayso can run offline."""
    if name and fast:
        raise SaysoError("--fast fetches no language model. Leave out --fast or the name.")
    settings = settings_of(context)
    wanted = [name] if name else settings.models.order
    is_wanted = name or (not fast and settings.needs_a_local_model)
    file = files.first_available(wanted, settings.models.folder) if is_wanted else None
    OnnxEmbedder(settings.models.embedder).embed(["ready?"])
    TrainedAnnotator().encode(["ready?"])
    RemarkEncoder()
    CrossEncoder().read("ready?", ["yes"])
    shared_picker().read("ready?", ["yes"])
    AdviceJudge().request("ready?")
    Entailment().judge([("ready?", "yes")])
    if not fast:
        SaliencyFilter()
        MultilingualEncoder()
    say(f"{file.name} is ready: {file.path}" if file else "The small models are ready.")


@app.command("test")
def examine(
    context: typer.Context,
    name: Annotated[
        str | None,
        typer.Argument(help="A preset, a GGUF file or an endpoint's model. Default: each that is in use."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Run the exam, and say what the model will be trusted with."""
    settings = settings_of(context)
    with closing(Models(_only(settings, name) if name else settings)) as models:
        examiners = [models.writing_exam]
        if not name and settings.answers.worded and settings.answers.endpoint != settings.writer.endpoint:
            examiners.append(models.answering_exam)
        results = [(one.examine(), one.granted) for one in examiners]
    if as_json:
        print_json(
            [
                result.model_dump(include={"model", "marks"}, mode="json")
                | {"trust": sorted(result.trust if granted is None else granted)}
                for result, granted in results
            ]
        )
        return
    for result, granted in results:
        _print_result(result)
        if granted is not None:
            say(f"The config's `trust` applies in place of this: {', '.join(sorted(granted)) or 'nothing'}.")


def _only(settings: Settings, name: str) -> Settings:
    """The settings with that model as the Writer."""
    endpoints = (
        one for one in (settings.writer.endpoint, settings.answers.endpoint) if one and one.model == name
    )
    models = settings.models.model_copy(update={"order": [name]})
    writer = settings.writer.model_copy(update={"endpoint": next(endpoints, None)})
    return settings.model_copy(update={"models": models, "writer": writer})


def _print_result(result: Result) -> None:
    say(result.model, "bold")
    rows = [
        [
            skill,
            f"{mark.right} of {mark.asked}",
            "yes" if skill in result.trust else "no",
            EFFECTS[skill][skill not in result.trust],
        ]
        for skill, mark in result.marks.items()
    ]
    print_table(["Part", "Right", "Trusted", "So"], rows)
