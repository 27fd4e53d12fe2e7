"""`sayso eval`."""

import json
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.extras import needing_extra
from bot.cli.options import JsonOption, JudgeModelOption, JudgeOption, judge_of, settings_of
from bot.cli.terminal import print_json, progress, say
from bot.config import Settings
from bot.evaluation.reply import System
from memory.errors import SaysoError

app = typer.Typer()


@app.command("eval")
def evaluate(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(help="A folder of labelled groups, or one group's folder.")],
    system: Annotated[
        list[System] | None,
        typer.Option(help="A baseline to show beside Sayso; repeat it for more. Default: all that apply."),
    ] = None,
    fast: Annotated[bool, typer.Option("--fast", help="Answer with no language model.")] = False,
    no_write: Annotated[
        bool, typer.Option("--no-write", help="Run neither the annotator nor the Writer.")
    ] = False,
    labels_only: Annotated[
        bool, typer.Option("--labels-only", help="Run the annotator, but no Writer.")
    ] = False,
    no_questions: Annotated[
        bool, typer.Option("--no-questions", help="Score the labels and records only.")
    ] = False,
    validation: Annotated[
        bool, typer.Option("--validation", help="Keep only the groups that training holds out.")
    ] = False,
    sample: Annotated[int | None, typer.Option(min=1, help="Ask only so many of the questions.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the sample and the intervals.")] = 0,
    cache: Annotated[
        Path | None,
        typer.Option(help="Where stores and worded answers are kept. Default: in your cache folder."),
    ] = None,
    judge: JudgeOption = None,
    judge_model: JudgeModelOption = None,
    answers: Annotated[
        Path | None,
        typer.Option("--save-answers", help="Save each question, reference and reply here, as JSON Lines."),
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Save the figures here, as a PNG picture.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Measure Sayso and its baselines on labelled chats. Your team's data is not touched."""
    with needing_extra("eval", "Evaluation"):  # All of it now, and not when an hour's run is to be plotted.
        from bot.evaluation.answering import WatchedModels
        from bot.evaluation.cache import Cache
        from bot.evaluation.plan import Plan, Stage
        from bot.evaluation.run import Evaluation, Scored
        from bot.evaluation.table import report_lines

        if plot:
            from bot.evaluation.plot import save_plot

    if plot and (plot.suffix.lower() != ".png" or not plot.parent.is_dir()):
        raise SaysoError(f"--plot takes a .png file in a folder that exists, and {plot} is not one.")
    if no_write and labels_only:
        raise SaysoError("--labels-only does not go with --no-write. Leave one out.")
    stage = Stage.IMPORTED if no_write else Stage.ANNOTATED if labels_only else Stage.WRITTEN
    judging = judge_of(judge, judge_model)
    plan = Plan(folder, system or (), fast, stage, not no_questions, sample, seed, judging, validation)
    settings = settings_of(context)
    kept = Cache(cache or Settings().models.folder.with_name("eval"), settings)
    with ExitStack() as stack:
        saved = stack.enter_context(answers.open("w", encoding="utf-8", buffering=1)) if answers else None

        def save(scored: Scored) -> None:
            if saved:
                saved.write(json.dumps(scored.to_json(), ensure_ascii=False) + "\n")

        models = stack.enter_context(closing(WatchedModels(settings)))
        report = Evaluation(plan, settings, models, kept, progress).run(save)
    if as_json:
        print_json(asdict(report))
    else:
        say("\n".join(report_lines(report)))
    if plot:
        save_plot(report, plot)
